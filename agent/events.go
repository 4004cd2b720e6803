package agent

import (
	"context"
	"encoding/json"
	"iter"
	"slices"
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
	EventUse    EventKind = "tool_result" // Use, a call that has ended, been refused or is pending
	EventOutput EventKind = "output"      // Output, a piece of what code prints
	EventStep   EventKind = "step"        // Step, as it is recorded
	EventEnd    EventKind = "end"         // Result and Err; the last event
)

// MarshalJSON encodes e, with a summary in place of its Result. It leaves out the results
// of sub-agents, which have their prompts and state, and whose steps are events too.
func (e Event) MarshalJSON() ([]byte, error) {
	if e.Use != nil {
		e.Use = new(*e.Use)
		e.Use.Run = nil
	}
	if e.Step != nil {
		e.Step = new(*e.Step)
		e.Step.Tools = slices.Clone(e.Step.Tools)
		for i := range e.Step.Tools {
			e.Step.Tools[i].Run = nil
		}
	}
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
		feed := &feed{ready: make(chan struct{}, 1), left: make(chan struct{})}
		runner := r
		runner.Hooks = JoinHooks(feed.hooks("", ""), r.Hooks)

		var result Result
		var err error
		var panicked any
		done := make(chan struct{})
		go func() {
			defer close(done)
			defer func() { panicked = recover() }() // for the caller, who may want to recover
			result, err = runner.Run(context.WithValue(ctx, feedKey{}, feed), task)
		}()
		defer func() {
			cancel()
			close(feed.left)
			<-done
			if panicked != nil {
				panic(panicked)
			}
		}()
		for running := true; running; {
			select {
			case <-feed.ready:
			case <-done:
				running = false
			}
			for _, e := range feed.take() {
				if !yield(e.Event) {
					return
				}
				close(e.seen)
			}
		}
		if panicked == nil {
			yield(Event{Kind: EventEnd, Result: &result, Err: err})
		}
	}
}

// A feed carries the events of a run and its sub-agents to the loop.
type feed struct {
	mu    sync.Mutex
	queue []queued
	ready chan struct{} // signalled when the queue has grown
	left  chan struct{} // closed when the loop has been left
}

type queued struct {
	Event
	seen chan struct{}
}

type feedKey struct{}

// send waits until the loop's body is done with e, and fails if the loop has been left. A
// delta does not wait, since the body may make a request that waits for the one in flight.
func (f *feed) send(e Event) error {
	seen := make(chan struct{})
	f.mu.Lock()
	f.queue = append(f.queue, queued{e, seen})
	f.mu.Unlock()
	select {
	case f.ready <- struct{}{}:
	default:
	}
	if e.Kind == EventDelta {
		return nil
	}
	select {
	case <-seen:
		return nil
	case <-f.left:
		return context.Canceled
	}
}

func (f *feed) take() (all []queued) {
	f.mu.Lock()
	defer f.mu.Unlock()
	all, f.queue = f.queue, nil
	return all
}

// hooks returns hooks that emit the events of a run. Where nothing is about to happen they
// drop the error, since the run's context has ended too.
func (f *feed) hooks(agent, parent string) Hooks {
	send := func(e Event) error {
		e.Agent, e.Parent = agent, parent
		return f.send(e)
	}
	return Hooks{
		OnDelta:      func(_ context.Context, d provider.Delta) { _ = send(Event{Kind: EventDelta, Delta: &d}) },
		BeforeAction: func(_ context.Context, step Step) error { return send(Event{Kind: EventAction, Step: &step}) },
		BeforeTool: func(_ context.Context, call ToolCall) (context.Context, error) {
			return nil, send(Event{Kind: EventCall, Call: &call})
		},
		AfterTool: func(_ context.Context, use ToolUse) { _ = send(Event{Kind: EventUse, Use: &use}) },
		decided:   func(use ToolUse) { _ = send(Event{Kind: EventUse, Use: &use}) },
		OnOutput:  func(_ context.Context, output string) { _ = send(Event{Kind: EventOutput, Output: output}) },
		AfterStep: func(_ context.Context, step Step) error {
			if step.Outcome != OutcomeNoReply {
				_ = send(Event{Kind: EventStep, Step: &step})
			}
			return nil
		},
	}
}
