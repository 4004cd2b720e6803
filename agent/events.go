package agent

import (
	"context"
	"encoding/json"
	"iter"
	"sync"

	"github.com/agentsmith/agentsmith/provider"
)

// An Event is something that happens in a run. Its Kind says which other field is set.
// Its JSON form is one line, as server-sent events need.
type Event struct {
	Kind EventKind `json:"event"`
	// Agent is the name of the sub-agent that the event belongs to, if it is one, and
	// Parent is the ID of the call which started that.
	Agent  string `json:"agent,omitempty"`
	Parent string `json:"parent,omitempty"`

	Delta  *provider.Delta `json:"delta,omitempty"`
	Call   *ToolCall       `json:"call,omitempty"`
	Use    *ToolUse        `json:"use,omitempty"`
	Output string          `json:"output,omitempty"`
	Step   *Step           `json:"step,omitempty"`
	// Result and Err are what [Runner.Run] returns. JSON has only the result's stop,
	// answer, pending calls and usage, since the rest is for the server to keep.
	Result *Result `json:"-"`
	Err    error   `json:"-"`
}

// An EventKind says what an [Event] reports.
type EventKind string

// The kinds of events, and their fields.
const (
	EventDelta  EventKind = "delta"       // Delta, a piece of the model's reply
	EventAction EventKind = "action"      // Step, whose action is about to run
	EventCall   EventKind = "tool_call"   // Call, which is about to be made
	EventUse    EventKind = "tool_result" // Use, a call that has ended, been vetoed or is pending
	EventOutput EventKind = "output"      // Output, of a block of code
	EventStep   EventKind = "step"        // Step, as it is recorded
	EventEnd    EventKind = "end"         // Result and Err; the last event
)

// MarshalJSON encodes e, with a summary in place of its Result.
func (e Event) MarshalJSON() ([]byte, error) {
	type plain Event
	out := struct {
		plain
		Stop    Stop            `json:"stop,omitempty"`
		Answer  Value           `json:"answer,omitempty"`
		Pending []Pending       `json:"pending,omitempty"`
		Usage   *provider.Usage `json:"usage,omitempty"`
		Error   string          `json:"error,omitempty"`
	}{plain: plain(e)}
	if r := e.Result; r != nil {
		out.Stop, out.Answer, out.Pending, out.Usage = r.Stop, r.Answer, r.Pending, &r.Usage
	}
	if e.Err != nil {
		out.Error = e.Err.Error()
	}
	return json.Marshal(out)
}

// Events is [Runner.Run] as a sequence of events, those of sub-agents included. Each
// range over it is a run, whose requests stream.
//
// The loop's body runs on the caller's goroutine, and what an event announces waits for
// it. Leaving the loop cancels the run and waits for it to stop. Only [Hooks.AfterRun]
// then sees its result.
func (r Runner) Events(ctx context.Context, task Task) iter.Seq[Event] {
	return func(yield func(Event) bool) {
		ctx, cancel := context.WithCancel(ctx)
		events, taken, left := make(chan Event), make(chan struct{}), make(chan struct{})
		var one sync.Mutex // sub-agents may run side by side
		emit := emitter(func(e Event) error {
			one.Lock()
			defer one.Unlock()
			select {
			case events <- e:
			case <-left:
				return context.Canceled
			}
			select {
			case <-taken:
				return nil
			case <-left:
				return context.Canceled
			}
		})
		runner := r
		runner.Hooks = JoinHooks(emit.hooks("", ""), r.Hooks)

		var result Result
		var err error
		var panicked any
		done := make(chan struct{})
		go func() {
			defer close(done)
			defer func() { panicked = recover() }() // for the caller, who may want to recover
			result, err = runner.Run(context.WithValue(ctx, emitKey{}, emit), task)
		}()
		defer func() {
			cancel()
			close(left)
			<-done
			if panicked != nil {
				panic(panicked)
			}
		}()
		for {
			select {
			case e := <-events:
				if !yield(e) {
					return
				}
				taken <- struct{}{}
			case <-done:
				if panicked == nil {
					yield(Event{Kind: EventEnd, Result: &result, Err: err})
				}
				return
			}
		}
	}
}

// An emitter hands an event to the loop, and fails if that has been left.
type emitter func(Event) error

type emitKey struct{}

// hooks returns hooks that emit the events of a run. Where nothing is about to happen they
// drop the error, since the run's context has ended too.
func (emit emitter) hooks(agent, parent string) Hooks {
	send := func(e Event) error {
		e.Agent, e.Parent = agent, parent
		return emit(e)
	}
	return Hooks{
		OnDelta:      func(_ context.Context, d provider.Delta) { _ = send(Event{Kind: EventDelta, Delta: &d}) },
		BeforeAction: func(_ context.Context, step Step) error { return send(Event{Kind: EventAction, Step: &step}) },
		BeforeTool: func(_ context.Context, call ToolCall) (context.Context, error) {
			return nil, send(Event{Kind: EventCall, Call: &call})
		},
		AfterTool: func(_ context.Context, use ToolUse) { _ = send(Event{Kind: EventUse, Use: &use}) },
		OnOutput:  func(_ context.Context, output string) { _ = send(Event{Kind: EventOutput, Output: output}) },
		AfterStep: func(_ context.Context, step Step) error {
			if step.Outcome != OutcomeNoReply {
				_ = send(Event{Kind: EventStep, Step: &step})
			}
			return nil
		},
	}
}
