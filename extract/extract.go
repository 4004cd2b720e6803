// Package extract turns a model's reply into code or tool calls.
package extract

import (
	"context"
	"regexp"
	"strings"

	"github.com/agentsmith/agentsmith/provider"
)

// An Extractor finds the action in a reply. A reply without one is an empty
// [Action], whose notes may say why; an error means that the extractor broke.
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
}

// An Action is what a reply asks for: code, calls or nothing.
type Action struct {
	// Thought is the prose before the action.
	Thought string `json:"thought,omitempty"`
	// Code is Python for the executor.
	Code string `json:"code,omitempty"`
	// Calls go straight to the tools. Native calls keep their IDs.
	Calls []provider.Call `json:"calls,omitempty"`
	// Notes tell the model what was assumed or ignored.
	Notes []string `json:"notes,omitempty"`
	// Text is the reply as the model should see it again: without its
	// reasoning or an observation that it invented. Empty means unchanged.
	Text string `json:"text,omitempty"`
}

// Empty reports whether a asks for nothing.
func (a Action) Empty() bool { return a.Code == "" && len(a.Calls) == 0 }

var fence = regexp.MustCompile("(?s)```(?:python|py)\n(.*?)\n```")

// Default returns the extractor for every format that this package knows.
func Default() Extractor {
	return Func(func(_ context.Context, in Input) (Action, error) {
		text := in.Reply.Message.Text
		if len(in.Reply.Message.Calls) > 0 {
			return Action{Thought: text, Calls: in.Reply.Message.Calls}, nil
		}
		m := fence.FindStringSubmatchIndex(text)
		if m == nil {
			return Action{Thought: text}, nil
		}
		return Action{Thought: strings.TrimSpace(text[:m[0]]), Code: text[m[2]:m[3]]}, nil
	})
}
