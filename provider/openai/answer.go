package openai

import (
	"cmp"
	"encoding/json"
	"errors"
	"slices"
	"time"

	"github.com/agentsmith/agentsmith/provider"
	"github.com/agentsmith/agentsmith/provider/internal/chat"
)

// maxCalls bounds the calls in one reply.
const maxCalls = 1024

// An answer gathers one attempt's response, whole or piece by piece.
type answer struct {
	content chat.Splitter
	calls   []*partialCall
	finish  string
	overrun string
	usage   provider.Usage

	details          []json.RawMessage
	extra            json.RawMessage
	reasoningContent bool

	start      time.Time
	firstToken time.Duration
	chosen     bool // a choice has arrived
	shown      bool // the caller has seen a piece
}

type partialCall struct {
	index    int
	id, name string
	args     []byte
	extra    json.RawMessage
}

// An errorBody is an error that came with a status of success.
type errorBody []byte

func (e errorBody) Error() string { return string(e) }

func newAnswer(req provider.Request) *answer {
	a := &answer{start: time.Now(), content: chat.Splitter{Stop: req.Stop}}
	if req.OnDelta != nil {
		a.content.OnDelta = func(d provider.Delta) {
			a.shown = true
			req.OnDelta(d)
		}
	}
	return a
}

// add takes a whole response or one event.
func (a *answer) add(data []byte) error {
	var c completion
	err := json.Unmarshal(data, &c)
	if mistyped, ok := errors.AsType[*json.UnmarshalTypeError](err); err != nil && (!ok || mistyped.Field == "") {
		return errorBody(data) // a field of an odd type is skipped, but this is no completion
	}
	if w := cmp.Or(c.Usage, c.Groq.Usage); w != nil && w.usage() != (provider.Usage{}) {
		a.usage = w.usage()
	}
	switch {
	case present(c.Error), c.Object == "error":
		return errorBody(data)
	case present(c.Groq.Error):
		return errorBody(c.Groq.Error)
	case len(c.Choices) == 0 || c.Choices[0] == nil:
		return nil
	}
	choice := c.Choices[0]
	if present(choice.Error) {
		return errorBody(choice.Error)
	}
	if choice.Finish == "error" {
		return errors.New("the model failed part of the way through its reply")
	}
	a.finish = cmp.Or(choice.Finish, a.finish)
	m := cmp.Or(choice.Delta, choice.Message)
	a.chosen = a.chosen || m != nil || chat.Finish(a.finish, false) != provider.FinishStop
	if m == nil {
		return nil
	}
	return a.addMessage(m, m == choice.Delta)
}

func (a *answer) addMessage(m *wireMessage, streamed bool) error {
	noticed := func(pass func(string)) func(string) {
		return func(piece string) {
			a.notice(streamed && piece != "")
			pass(piece)
		}
	}
	write, think := noticed(a.content.Write), noticed(a.content.Think)
	if m.ReasoningContent != nil && m.ReasoningContent != "" {
		a.reasoningContent, m.Reasoning = true, m.ReasoningContent
	}
	walkContent(m.Reasoning, think, think)
	walkContent(m.Content, write, think)
	write(m.Refusal)
	a.details = append(a.details, m.ReasoningDetails...)
	if present(m.ExtraContent) {
		a.extra = m.ExtraContent
	}
	if m.FunctionCall != nil && len(m.ToolCalls) == 0 {
		m.ToolCalls = []wireCall{{Function: *m.FunctionCall}}
	}
	for _, piece := range m.ToolCalls {
		a.notice(streamed)
		if a.addCall(piece, streamed); len(a.calls) > maxCalls {
			return errors.New("the reply holds too many tool calls")
		}
	}
	return nil
}

func (a *answer) notice(token bool) {
	if token && a.firstToken == 0 {
		a.firstToken = max(time.Since(a.start), 1)
	}
}

func (a *answer) addCall(piece wireCall, streamed bool) {
	var call *partialCall
	if streamed {
		call = a.continued(piece)
	}
	if call == nil {
		call = &partialCall{index: len(a.calls)}
		if piece.Index != nil {
			call.index = *piece.Index
		}
		a.calls = append(a.calls, call)
	}
	call.id, call.name = cmp.Or(call.id, piece.ID), cmp.Or(call.name, piece.Function.Name)
	call.args = append(call.args, piece.Function.arguments()...)
	if present(piece.ExtraContent) {
		call.extra = piece.ExtraContent
	}
}

// continued finds the call that a streamed piece belongs to, or nil for a new
// one. Some servers send no index, or the same index for every call, and some
// repeat the id and the name in every piece.
func (a *answer) continued(piece wireCall) *partialCall {
	for _, call := range slices.Backward(a.calls) {
		if piece.Index != nil && *piece.Index != call.index {
			continue
		}
		name := piece.Function.Name
		renamed := name != "" && call.name != "" && name != call.name
		restarted := name != "" && piece.Function.arguments() != "" && json.Valid(call.args)
		otherID := name != "" && piece.ID != "" && call.id != "" && piece.ID != call.id
		if renamed || restarted || otherID {
			return nil
		}
		return call
	}
	return nil
}

// end closes the answer, and gives each call an id of its own.
func (a *answer) end() {
	a.content.Flush()
	if chat.Finish(a.finish, false) == provider.FinishStop {
		a.overrun = a.content.Overrun()
	} else if a.content.Stopped() && len(a.calls) == 0 {
		a.finish = "stop"
	}
	a.calls = slices.DeleteFunc(a.calls, func(c *partialCall) bool { return c.name == "" })
	seen := map[string]bool{"": true, "null": true}
	for _, call := range a.calls {
		if seen[call.id] {
			call.id = chat.NewID()
		}
		seen[call.id] = true
	}
}

// begun reports whether the model wrote anything, which the provider may bill.
func (a *answer) begun() bool { return chat.OutputTokens(a.message()) > 0 }

// message returns all that the model wrote, past a stop too.
func (a *answer) message() provider.Message {
	m := provider.Message{Text: a.content.Text() + a.content.Overrun(), Reasoning: a.content.Reasoning()}
	for _, c := range a.calls {
		m.Calls = append(m.Calls, provider.Call{ID: c.id, Name: c.name, Args: c.args})
	}
	return m
}

// canonical writes the answer as OpenAI itself would.
func (a *answer) canonical() []byte {
	type fields = map[string]any
	var calls []fields
	for _, c := range a.calls {
		calls = append(calls, fields{"id": c.id, "type": "function", "function": fields{"name": c.name, "arguments": string(c.args)}})
	}
	message := fields{"role": "assistant", "content": a.content.Text(), "reasoning_content": a.content.Reasoning(), "tool_calls": calls}
	return encoded(fields{"choices": []fields{{"message": message, "finish_reason": chat.Finish(a.finish, len(calls) > 0)}}})
}

// state returns what the endpoint at url will need back, or nil.
func (a *answer) state(url string) json.RawMessage {
	s := state{URL: url, Fields: object{}, Calls: object{}, Reasoning: a.reasoningContent && len(a.calls) > 0}
	if len(a.details) > 0 {
		s.Fields["reasoning_details"] = encoded(a.details)
	}
	if a.extra != nil {
		s.Fields["extra_content"] = a.extra
	}
	for _, c := range a.calls {
		if c.extra != nil {
			s.Calls[c.id] = c.extra
		}
	}
	if len(s.Fields)+len(s.Calls) == 0 && !s.Reasoning {
		return nil
	}
	return encoded(s)
}
