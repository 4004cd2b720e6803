package extract

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"

	"github.com/agentsmith/agentsmith/internal/clip"
	"github.com/agentsmith/agentsmith/provider"
)

// An Extractor finds the action in a reply. A reply without one is an empty
// [Action], whose notes may say why; an error means that the extractor failed.
type Extractor interface {
	Extract(context.Context, Input) (Action, error)
}

// Func adapts an ordinary function to [Extractor].
type Func func(context.Context, Input) (Action, error)

// Extract calls f.
func (f Func) Extract(ctx context.Context, in Input) (Action, error) { return f(ctx, in) }

// Input is a reply and the tools that it may call.
type Input struct {
	Reply provider.Reply
	Tools []provider.ToolSpec
	// Chat reports that the reply may be meant for a person. What only looks like an
	// action, such as a shell block or code without a fence, is then none, unless it
	// calls a tool.
	Chat bool
}

// An Action is what a reply asks for: code, calls, an answer or nothing.
type Action struct {
	// Thought is the prose before the action.
	Thought string `json:"thought,omitempty"`
	// Code is Python for the executor, or the text that [Block] found.
	Code string `json:"code,omitempty"`
	// Breaks holds the offsets in Code at which the reply's later blocks start.
	Breaks []int `json:"breaks,omitempty"`
	// Calls go straight to the tools. Native calls keep their IDs.
	Calls []provider.Call `json:"calls,omitempty"`
	// Answer, if set, is a JSON value to hand in once the code and the calls have
	// run, unless they gave an answer themselves. It is for a reply that answers
	// without calling final_answer.
	Answer json.RawMessage `json:"answer,omitempty"`
	// Notes tell the model what was assumed or ignored.
	Notes []string `json:"notes,omitempty"`
	// Text is the reply as the model should see it again: without its
	// reasoning or an observation that it invented. Empty means unchanged.
	Text string `json:"text,omitempty"`
	// Unfinished reports that the reply ended inside an action, which was left
	// out, or before it came to one, as when the output limit or a stop text
	// cuts it. The notes say so.
	Unfinished bool `json:"unfinished,omitempty"`
}

// Empty reports whether a asks for nothing.
func (a Action) Empty() bool { return a.Code == "" && len(a.Calls) == 0 && len(a.Answer) == 0 }

// Blocks returns Code in the blocks that the model wrote. Breaks that do not
// follow a blank line, as when Code has been changed, are ignored.
func (a Action) Blocks() (blocks []string) {
	start := 0
	for _, next := range a.Breaks {
		if start >= next || next > len(a.Code) || !strings.HasSuffix(a.Code[start:next], blockGap) {
			return []string{a.Code}
		}
		blocks, start = append(blocks, a.Code[start:next-len(blockGap)]), next
	}
	return append(blocks, a.Code[start:])
}

const blockGap = "\n\n"

// First returns an extractor that tries each of extractors in turn and gives the
// first action that is not empty. If all are empty, it keeps their notes.
func First(extractors ...Extractor) Extractor {
	return Func(func(ctx context.Context, in Input) (Action, error) {
		var none Action
		for _, e := range extractors {
			action, err := e.Extract(ctx, in)
			if err != nil || !action.Empty() {
				return action, err
			}
			action.Notes = clip.Notes(none.Notes, action.Notes...)
			action.Unfinished = action.Unfinished || none.Unfinished
			none = action
		}
		return none, nil
	})
}

// Guard gives e, an extractor for a format of your own, the care that those of
// this package take. e sees the reply's text without its reasoning, and only up
// to the first observation that follows an action. Since Guard cannot tell
// whether e's action is whole, it refuses a reply that the length limit cut.
func Guard(e Extractor) Extractor {
	return Func(func(ctx context.Context, in Input) (Action, error) {
		r := scan(in)
		if r.refusal != "" {
			return r.nothing(), nil
		}
		see := func(end int) (Action, error) {
			seen := in
			seen.Reply.Message.Text, seen.Reply.Message.Reasoning, seen.Reply.Overrun = r.visible(end), "", ""
			return e.Extract(ctx, seen)
		}
		_, end := r.before(func(part) bool { return false }, false)
		observations := slices.DeleteFunc(r.parts, func(p part) bool { return p.observed != certain || p.start > end })
		for i, p := range observations {
			// If e finds nothing before an observation, that one only echoes the last turn.
			if action, err := see(p.start); err != nil || !action.Empty() || i == maxEchoes || p.start == end {
				action.Notes, action.Text = append(action.Notes, noteInvented), r.rewritten(p.start)
				return action, err
			}
		}
		if r.cut() {
			return r.nothing(), nil
		}
		action, err := see(end)
		action.Text = cmp.Or(action.Text, r.rewritten(end))
		return action, err
	})
}

// maxEchoes is the number of observations that [Guard] lets a reply quote
// before its action. It keeps the time linear.
const maxEchoes = 8
