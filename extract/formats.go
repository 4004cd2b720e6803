package extract

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// A form is a way to write an action. Forms are bits, so that an extractor can take several.
type form uint

const (
	formFence form = 1 << iota
	formCodeTag
	formBare
	formInvoke
	formHermes
	formQwen
	formMistral
	formLlama
	formHarmony
	formJSON
	formReAct
	formTemplate
	formNative

	allForms = formNative<<1 - 1
)

// Default returns the extractor for every format that this package knows.
// Native calls come first, then marked actions in the order of the reply, then
// JSON calls, and last what has to be guessed, such as code without a fence.
// Failing all that, a shell block becomes a call of run_command or bash, if one
// of them is among the tools.
func Default() Extractor { return chooser(allForms.find) }

// Native returns the extractor for the provider's own tool calls. It cleans
// control tokens from their names and repairs their arguments.
func Native() Extractor { return chooser(formNative.find) }

// Python returns the extractor for Python in Markdown fences. It joins several
// blocks, and takes an untagged one only if it reads as Python.
func Python() Extractor { return chooser(formFence.find) }

// CodeTags returns the extractor for Python between <code> and </code>.
func CodeTags() Extractor { return chooser(formCodeTag.find) }

// Bare returns the extractor for Python without any marker around it.
func Bare() Extractor { return chooser(formBare.find) }

// XMLInvoke returns the extractor for <invoke name="f"><parameter name="x">.
// The tool's schema gives each value its type.
func XMLInvoke() Extractor { return chooser(formInvoke.find) }

// Hermes returns the extractor for JSON calls between <tool_call> tags.
func Hermes() Extractor { return chooser(formHermes.find) }

// Qwen returns the extractor for <function=f><parameter=x>. The tool's schema
// gives each value its type.
func Qwen() Extractor { return chooser(formQwen.find) }

// Mistral returns the extractor for calls after [TOOL_CALLS].
func Mistral() Extractor { return chooser(formMistral.find) }

// Llama returns the extractor for calls and code after <|python_tag|>, for
// <function=f>{...}</function> and for [f(x=1)].
func Llama() Extractor { return chooser(formLlama.find) }

// Harmony returns the extractor for calls in the channels of gpt-oss.
func Harmony() Extractor { return chooser(formHarmony.find) }

// Templates returns the extractor for the markup of other open models' chat
// templates: DeepSeek, Gemma, GLM, Hunyuan, Kimi, MiniMax and more.
func Templates() Extractor { return chooser(formTemplate.find) }

// JSON returns the extractor for calls written as JSON, bare or in a fence.
func JSON() Extractor { return chooser(formJSON.find) }

// ReAct returns the extractor for "Action:" with "Action Input:", and for
// "Final Answer:", which becomes a call of final_answer.
func ReAct() Extractor { return chooser(formReAct.find) }

// Prose returns the extractor that hands in the whole reply, without its reasoning, as the
// answer. A reply is none if it is cut or blank, has the provider's own calls, or is
// labelled as a thought.
func Prose() Extractor { return chooser((*reply).prose) }

// A chooser is an extractor that picks its action from a scanned reply.
type chooser func(*reply) Action

func (choose chooser) Extract(ctx context.Context, in Input) (Action, error) {
	if err := ctx.Err(); err != nil {
		return Action{}, err
	}
	return choose(scan(in)), nil
}

// find returns the action that is written in one of the forms of f.
func (f form) find(r *reply) Action {
	switch {
	case r.refusal != "":
		return r.nothing()
	case f&formNative != 0 && len(r.native) > 0:
		return r.nativeCalls()
	case f&formBare != 0:
		r.findBare()
	}
	parts, end := r.before(func(p part) bool { return p.form&f != 0 && !r.isTalk(p) }, true)
	if len(parts) > 0 {
		return r.choose(parts, end)
	}
	action := r.nothing()
	if i := slices.IndexFunc(r.parts, part.shell); i >= 0 && f&formFence != 0 && !r.cut() && !r.chat {
		for _, tool := range []string{"run_command", "bash"} {
			if r.tools[tool].takes("command") && f == allForms && r.meansToRun(r.parts[i], end) {
				return r.command(tool, "command", fmt.Sprintf(noteCommand, tool))
			}
		}
		action.Notes, action.Text = append(action.Notes, noteShell), r.rewritten(end)
	}
	return action
}

// isTalk reports whether p, which might be an action, is rather part of what is said to a person.
func (r *reply) isTalk(p part) bool {
	if !r.chat || p.rank == marked {
		return false
	}
	if p.isCalls() {
		return p.rank > plain && p.form != formBare || p.err == nil && r.tools[p.calls[0].Name] == nil
	}
	return !r.tools.calledIn(p.body)
}

var addressesUser = regexp.MustCompile(`(?i)\byour?\b`)

// meansToRun reports whether the shell block p is the reply's action: it is whole
// and comes last, and is neither a transcript nor advice for the user.
func (r *reply) meansToRun(p part, end int) bool {
	return !p.open && isBlank(trimEndMarker(r.text[p.end:max(end, p.end)], "")) && !strings.HasPrefix(p.body, "$ ") &&
		!addressesUser.MatchString(lastLine(r.thought(p.start)))
}

// choose makes the action of all the code or all the calls of the best rank. If
// it passes over a clear action, it says so.
func (r *reply) choose(parts []part, end int) Action {
	best := slices.MinFunc(parts, byRank)
	if i := slices.IndexFunc(parts, func(p part) bool { return p.rank <= plain && p.isCalls() }); i >= 0 && r.onlyShows(parts, parts[i]) {
		best = parts[i]
	}
	var chosen []part
	passed := false
	for _, p := range parts {
		if p.rank == best.rank && p.isCalls() == best.isCalls() {
			chosen = append(chosen, p)
		} else if p.rank <= plain && len(p.calls)+len(p.body) > 0 || p.rank == lastResort && p.start > best.start {
			passed = true
		}
	}
	action := r.action(chosen, end, true)
	if passed && !action.Empty() {
		action.Notes = append(action.Notes, noteMixed)
	}
	return action
}

func byRank(a, b part) int { return int(a.rank - b.rank) }

// onlyShows reports whether the code in parts is there to be read and call is
// the action: the code comes first, and neither prints nor uses a tool.
func (r *reply) onlyShows(parts []part, call part) bool {
	return len(call.calls) > 0 && call.calls[0].Name != finalAnswer && !slices.ContainsFunc(parts, func(p part) bool {
		return !p.isCalls() && (p.start > call.start && p.rank == marked || r.tools.usedIn(p.body))
	})
}
