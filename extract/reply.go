package extract

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/agentsmith/agentsmith/internal/clip"
	"github.com/agentsmith/agentsmith/internal/textfile"
	"github.com/agentsmith/agentsmith/provider"
)

// A reply is a model's text, cut into the parts that may be actions.
type reply struct {
	text     string
	tools    toolbox
	parts    []part
	edits    []edit          // in order, without overlap
	native   []provider.Call // the provider's own calls
	cutNote  string          // why the model did not end the reply itself, if it did not
	reasoned bool            // it held reasoning
	refusal  string          // the note for a reply that is past a limit
	calling  bool            // the provider has read calls in it, or failed to
	chat     bool            // it may be meant for a person
	overran  bool            // the text is longer than the message's
}

// cut reports whether something other than the model ended the reply.
func (r *reply) cut() bool { return r.cutNote != "" }

// A part is a block, a call or an observation. The prose between parts has none.
type part struct {
	start, end int
	form       form // 0 for what is no action in any form
	rank       rank
	observed   certainty
	fenced     bool
	lang, body string
	calls      []provider.Call
	notes      []string
	open       bool  // the text ended before the part did
	err        error // why a call could not be read
}

// A rank says how clearly a part is meant as an action.
type rank int

const (
	marked  rank = iota // in a tagged fence or in call markup
	plain               // JSON in the shape of a call
	guessed             // taken only for want of anything else
	lastResort
)

// A certainty says how clearly a label starts an observation.
type certainty int

const (
	likely  certainty = iota + 1 // "Output:"
	certain                      // "Observation:"
)

// An edit replaces reasoning or control tokens.
type edit struct {
	start, end int
	with       string
}

func (p part) isCalls() bool { return len(p.calls) > 0 || p.err != nil }

func (p part) shell() bool { return p.fenced && p.lang == "bash" }

// endsInQuote reports whether the text ended inside one of p's Python strings,
// or inside a script's quotes or here-document, which a shell would run as it is.
func (p part) endsInQuote() bool {
	var state shellState
	if p.open && p.shell() {
		for line := range strings.SplitSeq(p.body, "\n") {
			state.read(line)
		}
	}
	return state.quoted() || p.open && !p.isCalls() && p.form != 0 && endsInString(p.body)
}

// before returns the wanted parts up to the first observation that follows an
// attempt to act, and where that observation starts. One that comes before any
// such attempt only echoes the last turn.
func (r *reply) before(wanted func(part) bool, strict bool) (parts []part, end int) {
	acted, clearly := false, false
	for _, p := range r.parts {
		if p.observed == certain && acted || p.observed == likely && clearly && strict {
			return parts, p.start
		}
		if wanted(p) {
			parts = append(parts, p)
		}
		acted = acted || wanted(p) || p.form != 0 || p.shell()
		clearly = clearly || wanted(p) && p.rank <= plain
	}
	return parts, len(r.text)
}

// action joins parts, which are all code or all calls. The reply counts up to end.
// If the blocks are to be run, those before an unfinished one are kept.
func (r *reply) action(parts []part, end int, run bool) Action {
	a := Action{Thought: r.thought(parts[0].start), Text: r.rewritten(end)}
	var blocks []string
	if end < len(r.text) {
		a.Notes = append(a.Notes, noteInvented)
	}
	for _, p := range parts {
		if p.open && r.cut() || p.endsInQuote() {
			why := cmp.Or(r.cutNote, noteOpenString)
			if !run {
				blocks = nil
			} else if len(blocks) > 0 {
				why += " " + noteEarlier
			}
			a.Notes, a.Unfinished = append([]string{why}, a.Notes...), true
			break
		}
		a.Calls = append(a.Calls, p.calls...)
		if p.err != nil {
			a.Notes, a.Unfinished = append([]string{fmt.Sprintf(noteBadJSON, p.err)}, a.Notes...), p.open
			break
		}
		a.Notes = append(a.Notes, p.notes...)
		if !p.isCalls() && (len(blocks) == 0 || blocks[len(blocks)-1] != p.body) {
			blocks = append(blocks, p.body)
		}
	}
	if len(parts) > 1 && len(blocks) > 0 && !a.Unfinished {
		a.Notes = append([]string{fmt.Sprintf(noteJoined, len(parts))}, a.Notes...)
	}
	a.Code = strings.Join(blocks, blockGap)
	for i, at := 0, 0; i < len(blocks)-1; i++ {
		at += len(blocks[i]) + len(blockGap)
		a.Breaks = append(a.Breaks, at)
	}
	a.Notes = clip.Notes(nil, a.Notes...)
	return a
}

// nothing is the action of a reply that has none.
func (r *reply) nothing() Action {
	a := Action{Thought: r.thought(len(r.text)), Text: r.rewritten(len(r.text))}
	switch {
	case r.refusal != "":
		a.Notes = []string{r.refusal}
	case r.cutNote == noteWithheld:
		a.Notes = []string{noteWithheld}
	case r.cut():
		a.Notes = []string{noteCutEmpty}
	case r.reasoned && a.Thought == "":
		a.Notes = []string{noteReasoning}
	}
	a.Unfinished = a.Notes != nil
	return a
}

// prose is the action of a reply that is itself the answer.
func (r *reply) prose() Action {
	a := r.nothing()
	if a.Unfinished || a.Thought == "" || r.calling {
		return a
	}
	if thoughtLabel.MatchString(head(strings.TrimSpace(r.visible(len(r.text))), 16)) { // a plan is not meant for the user
		a.Notes = []string{noteOnlyThought}
		return a
	}
	a.Answer, _ = textfile.Marshal(a.Thought) // a string always encodes
	a.Thought = ""
	return a
}

// nativeCalls returns the provider's own calls. If the reply was cut, so was the last.
func (r *reply) nativeCalls() Action {
	calls := r.native
	a := Action{Thought: r.thought(len(r.text)), Text: r.rewritten(len(r.text))}
	if r.cut() {
		calls, a.Notes, a.Unfinished = calls[:len(calls)-1], []string{r.cutNote}, true
	}
	for _, c := range calls {
		p := new(part)
		if r.tools.addCall(p, c.Name, c.Args) == nil {
			c.Name, c.Args = p.calls[0].Name, p.calls[0].Args
			a.Notes = append(a.Notes, p.notes...)
		} // otherwise the tool says what is wrong with the arguments
		a.Calls = append(a.Calls, c)
	}
	if !r.cut() && slices.ContainsFunc(r.parts, func(p part) bool { return p.form != 0 && p.rank == marked && r.tools.usedIn(p.body) }) {
		a.Notes = append(a.Notes, noteMixed)
	}
	a.Notes = clip.Notes(nil, a.Notes...)
	return a
}

// visible returns the text up to end, without reasoning and control tokens.
func (r *reply) visible(end int) string {
	var b strings.Builder
	at := 0
	for _, e := range r.edits {
		if e.start >= end {
			break
		}
		b.WriteString(r.text[at:e.start])
		b.WriteString(e.with)
		at = min(e.end, end)
	}
	b.WriteString(r.text[at:end])
	return b.String()
}

// rewritten is the value of [Action.Text] for a reply that counts up to end.
func (r *reply) rewritten(end int) string {
	if len(r.edits) == 0 && end == len(r.text) && !r.overran {
		return ""
	}
	return cmp.Or(strings.TrimSpace(r.visible(end)), "(no text)")
}

var (
	thoughtLabel = regexp.MustCompile(`^(?i)\**thoughts?\**:\**`)
	actionLabel  = regexp.MustCompile(`(?i)(?:^|\n)\**(?:code|action)\**:\**$`)
)

// thought returns the prose up to end, without the labels that prompts teach around it.
func (r *reply) thought(end int) string {
	text := strings.TrimSpace(r.visible(end))
	text = text[len(thoughtLabel.FindString(head(text, 16))):]
	last := max(strings.LastIndexByte(text, '\n'), 0)
	if len(text)-last < 16 && actionLabel.MatchString(text[last:]) {
		text = text[:last]
	}
	return strings.TrimSpace(text)
}

// What the model is told.
const (
	noteInvented     = "You wrote an observation yourself. It and everything after it were ignored; the real one is here."
	noteCut          = "Your reply reached the output limit before its action was complete, so that action was not run. Write less, or split the work into steps."
	noteCutEmpty     = "Your reply reached the output limit before it held an action. Think more briefly."
	noteTooLong      = "Your reply was longer than the limit of %d MiB, so nothing in it was run."
	noteTooMany      = "Your reply held more than the limit of %d calls and blocks, so nothing in it was run. Make a few calls, and read their results."
	noteWithheld     = "The provider withheld the rest of your reply, so its unfinished action was not run."
	noteReasoning    = "Your reply held only reasoning, and nothing in reasoning is run. End it, then write the action."
	noteOnlyThought  = "Your reply was a thought without an action, so the user has not seen it. Do not begin a reply to the user with \"Thought:\"."
	noteMixed        = "Your reply held actions in several formats, and only one kind was run."
	noteJoined       = "Your %d code blocks were taken together, in order."
	noteFirstOnly    = "Only the first of your %d blocks was used."
	noteUntagged     = "A block without a language was taken as %s."
	noteUnclosed     = "Your code block was not closed properly; it was taken to end where the code does."
	noteOpenString   = "Your reply ended inside a string, so its code was not run. Write it again, whole."
	noteEarlier      = "The blocks before it were taken."
	noteClosedString = "You did not close the string in %s; it was taken to end before %q."
	noteGlued        = "The call at the end of your sentence was taken as your action. Put an action on lines of its own."
	noteInTag        = "The Python in your tool call was taken as code. Write code in a code block."
	noteCommand      = "Your shell block was passed to %s."
	noteSameLine     = "Put the opening and the closing fence on lines of their own."
	notePrompts      = "The >>> prompts and the output lines were removed from your code."
	noteBare         = "Your text was taken as code although it was not in a code block."
	noteShell        = "A shell block is not run. Write Python."
	noteRepaired     = "Your call was not valid JSON and was repaired."
	noteBadJSON      = "A tool call could not be read, so it and any after it were not run: %v."
	noteTags         = "A tag of your tool call was missing and was assumed."
	noteName         = "The tool name %q was read as %q."
	noteByOrder      = "The arguments of %s had no names and were matched to its parameters in order."
	noteShape        = "Your JSON was taken as a call of %s. Write a call as {\"name\": ..., \"arguments\": {...}}."
	notePythonTool   = "There is no tool %s; its argument was taken as your code. Write code in a code block."
	noteInline       = "JSON inside a sentence was taken as a tool call."
	noteFinal        = "The text after \"Final Answer:\" was passed to final_answer."
)

// cutNotes holds the ways in which a reply ends that are not the model's choice.
var cutNotes = map[provider.Finish]string{provider.FinishLength: noteCut, provider.FinishFilter: noteWithheld}
