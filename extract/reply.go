package extract

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/agentsmith/agentsmith/provider"
)

// A reply is a model's text, cut into the parts that may be actions.
type reply struct {
	text     string
	tools    toolbox
	parts    []part
	edits    []edit // in order, without overlap
	cut      bool   // the model did not end the reply itself
	withheld bool
	reasoned bool
	refusal  string // the note for a reply that is past a limit
	overran  bool   // the text is longer than the message's
}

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
	if !p.open || p.isCalls() {
		return false
	}
	if !p.shell() {
		return p.form != 0 && endsInString(p.body)
	}
	var state shellState
	for line := range strings.SplitSeq(p.body, "\n") {
		state.read(line)
	}
	return state.quoted()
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

// observations returns where the first n certain observations start.
func (r *reply) observations(n int) (starts []int) {
	for _, p := range r.parts {
		if p.observed == certain && len(starts) < n {
			starts = append(starts, p.start)
		}
	}
	return starts
}

// action joins parts, which are all code or all calls. The reply counts up to end.
// If the blocks are to be run, those before one that broke off are kept.
func (r *reply) action(parts []part, end int, run bool) Action {
	a := Action{Thought: r.thought(parts[0].start), Text: r.rewritten(end)}
	var blocks []string
	if end < len(r.text) {
		a.Notes = append(a.Notes, noteInvented)
	}
	for _, p := range parts {
		if p.open && r.cut || p.endsInQuote() {
			why := noteOpenString
			if r.cut {
				why = r.cutNote()
			}
			if a.Unfinished = true; !run {
				blocks = nil
			} else if len(blocks) > 0 {
				why += " " + noteEarlier
			}
			a.Notes = append([]string{why}, a.Notes...)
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
	a.setBlocks(blocks)
	a.Notes = unique(a.Notes)
	return a
}

// nothing is the action of a reply that has none.
func (r *reply) nothing() Action {
	a := Action{Thought: r.thought(len(r.text)), Text: r.rewritten(len(r.text))}
	switch {
	case r.refusal != "":
		a.Notes = []string{r.refusal}
	case r.withheld:
		a.Notes = []string{noteWithheld}
	case r.cut:
		a.Notes = []string{noteCutEmpty}
	case r.reasoned && a.Thought == "":
		a.Notes = []string{noteReasoning}
	}
	a.Unfinished = a.Notes != nil
	return a
}

func (r *reply) cutNote() string {
	if r.withheld {
		return noteWithheld
	}
	return noteCut
}

// native returns the provider's own calls. If the reply was cut, so was the last.
func (r *reply) native(calls []provider.Call) Action {
	a := Action{Thought: r.thought(len(r.text)), Text: r.rewritten(len(r.text))}
	if r.cut {
		calls, a.Notes, a.Unfinished = calls[:len(calls)-1], []string{r.cutNote()}, true
	}
	for _, c := range calls {
		p := new(part)
		if err := r.tools.addCall(p, c.Name, c.Args); err == nil {
			c.Name, c.Args = p.calls[0].Name, p.calls[0].Args
			a.Notes = append(a.Notes, p.notes...)
		} // otherwise the tool says what is wrong with the arguments
		a.Calls = append(a.Calls, c)
	}
	if !r.cut && slices.ContainsFunc(r.parts, func(p part) bool { return p.form != 0 && p.rank == marked && r.tools.usedIn(p.body) }) {
		a.Notes = append(a.Notes, noteMixed)
	}
	a.Notes = unique(a.Notes)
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

func (r *reply) thought(end int) string {
	text := strings.TrimSpace(r.visible(end))
	text = text[len(thoughtLabel.FindString(head(text, 16))):]
	last := max(strings.LastIndexByte(text, '\n'), 0)
	if len(text)-last < 16 && actionLabel.MatchString(text[last:]) {
		text = text[:last]
	}
	return strings.TrimSpace(text)
}
