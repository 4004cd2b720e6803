package agent

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/agentsmith/agentsmith/provider"
)

// Hooks watch and steer a run. Each may be nil. One run never calls two at once, and
// waits for each.
//
// Every call of a Before hook is followed by one of its After hook, even if it returned
// an error or the work panics. A Before hook that has a context among its results may return a derived one,
// as for a span, or nil. That context is given to the work and to the After hook.
//
// Any hook that has an error among its results may return [Suspend].
type Hooks struct {
	// BeforeRun sees the task. An error stops the run.
	BeforeRun func(ctx context.Context, task Task) (context.Context, error)
	// AfterRun sees what Run is about to return.
	AfterRun func(ctx context.Context, result Result, err error)

	// BeforeStep sees a step with its number and prompt, before the model is asked. One
	// that is resumed has its reply already. An error stops the run.
	BeforeStep func(ctx context.Context, step Step) (context.Context, error)
	// AfterStep sees the step as it is recorded, or with [OutcomeNoReply] if it is not.
	// An error stops the run.
	AfterStep func(ctx context.Context, step Step) error

	// BeforeRequest sees each request that is about to be sent, and must not change it.
	// An error stops the run.
	BeforeRequest func(ctx context.Context, req provider.Request) (context.Context, error)
	// OnWait is called before the provider pauses for a rate limit or a retry.
	OnWait func(ctx context.Context, wait provider.Wait)
	// OnDelta receives the model's reply as it is written. Setting it makes
	// requests stream.
	OnDelta func(ctx context.Context, delta provider.Delta)
	// AfterRequest sees what the provider returned.
	AfterRequest func(ctx context.Context, reply provider.Reply, err error)

	// BeforeAction sees a step with its reply and action, before anything runs.
	// An error vetoes the action: the model reads it and goes on, unless it is
	// made by [Abort].
	BeforeAction func(ctx context.Context, step Step) error
	// OnOutput receives what code prints, in pieces while it runs, and then the value or
	// error of its block. Past 256 KiB of a block it gets only the end. It also receives
	// what tools write to [ToolCall.Output], as the python tool of a Native runner does.
	OnOutput func(ctx context.Context, output string)
	// AfterAction sees the step with its outcome.
	AfterAction func(ctx context.Context, step Step)

	// BeforeTool is called before each tool but final_answer. An error vetoes the call:
	// the model reads it and goes on, unless it is made by [Abort].
	BeforeTool func(ctx context.Context, call ToolCall) (context.Context, error)
	// AfterTool sees how the call ended.
	AfterTool func(ctx context.Context, use ToolUse)

	// decided tells [Runner.Events] of a call that a no or a result has ended, without hooks.
	decided func(ToolUse)
}

// JoinHooks returns hooks that call all of hooks: Before and On hooks in order, and
// After hooks in reverse, each with the context of its own Before hook.
//
// After an error the later Before hooks are left out, with their After hooks. A
// [Suspend] is no such error: a later hook may still veto, and then nobody is asked.
func JoinHooks(hooks ...Hooks) (joined Hooks) {
	for i, h := range hooks {
		if i > 0 {
			h = join(joined, h)
		}
		joined = h
	}
	return joined
}

func join(a, b Hooks) Hooks {
	run, step, request, tool := new(pair), new(pair), new(pair), new(pair)
	return Hooks{
		BeforeRun: before(run, a.BeforeRun, b.BeforeRun),
		AfterRun: func(ctx context.Context, result Result, err error) {
			run.after(ctx, func(ctx context.Context) { notifyEnd(ctx, a.AfterRun, result, err) },
				func(ctx context.Context) { notifyEnd(ctx, b.AfterRun, result, err) })
		},
		BeforeStep: before(step, a.BeforeStep, b.BeforeStep),
		AfterStep: func(ctx context.Context, s Step) error {
			var first, second error
			step.after(ctx, func(ctx context.Context) { first = consult(ctx, a.AfterStep, s) },
				func(ctx context.Context) { second = consult(ctx, b.AfterStep, s) })
			return graver(first, second)
		},
		BeforeRequest: before(request, a.BeforeRequest, b.BeforeRequest),
		OnWait:        both(a.OnWait, b.OnWait),
		OnDelta:       both(a.OnDelta, b.OnDelta),
		AfterRequest: func(ctx context.Context, reply provider.Reply, err error) {
			request.after(ctx, func(ctx context.Context) { notifyEnd(ctx, a.AfterRequest, reply, err) },
				func(ctx context.Context) { notifyEnd(ctx, b.AfterRequest, reply, err) })
		},
		// BeforeAction returns no context, so the step's own remembers its veto.
		BeforeAction: func(ctx context.Context, s Step) error {
			err := consult(ctx, a.BeforeAction, s)
			if vetoes(err) {
				step.in(ctx).actionVetoed = b.BeforeAction != nil
				return err
			}
			return graver(err, consult(ctx, b.BeforeAction, s))
		},
		OnOutput: both(a.OnOutput, b.OnOutput),
		AfterAction: func(ctx context.Context, s Step) {
			if !step.in(ctx).actionVetoed {
				notify(ctx, b.AfterAction, s)
			}
			notify(ctx, a.AfterAction, s)
		},
		BeforeTool: before(tool, a.BeforeTool, b.BeforeTool),
		AfterTool: func(ctx context.Context, use ToolUse) {
			tool.after(ctx, func(ctx context.Context) { notify(ctx, a.AfterTool, use) },
				func(ctx context.Context) { notify(ctx, b.AfterTool, use) })
		},
		decided: a.decided, // those of events are joined first
	}
}

// A pair is the key under which two joined Before hooks leave a handover for their
// After hooks. It has a size, so that each one has an address of its own.
type pair byte

type handover struct {
	first        context.Context // that which the first hook returned
	vetoed       bool            // the second was left out
	actionVetoed bool            // likewise, for the step's action
}

func before[T any](p *pair, first, second func(context.Context, T) (context.Context, error)) func(context.Context, T) (context.Context, error) {
	return func(ctx context.Context, arg T) (context.Context, error) {
		ctx, err := derive(ctx, first, arg)
		h := &handover{first: ctx, vetoed: vetoes(err) && second != nil}
		if !vetoes(err) {
			next, nextErr := derive(ctx, second, arg)
			ctx, err = next, graver(err, nextErr)
		}
		return context.WithValue(ctx, p, h), err
	}
}

// in returns the handover in ctx. There is none if the user has replaced a joined
// Before hook.
func (p *pair) in(ctx context.Context) *handover {
	h, _ := ctx.Value(p).(*handover)
	return cmp.Or(h, &handover{first: ctx})
}

func (p *pair) after(ctx context.Context, first, second func(context.Context)) {
	h := p.in(ctx)
	if !h.vetoed {
		second(ctx)
	}
	first(h.first)
}

// both is nil if both hooks are, since an OnDelta would make requests stream.
func both[T any](first, second func(context.Context, T)) func(context.Context, T) {
	if first == nil && second == nil {
		return nil
	}
	return func(ctx context.Context, arg T) {
		notify(ctx, first, arg)
		notify(ctx, second, arg)
	}
}

func vetoes(err error) bool { return err != nil && !suspends(err) }

// graver returns the error that counts. A suspension gives way to any other. Of two, one
// yes answers both, so whoever gives it reads both reasons.
func graver(first, second error) error {
	if suspends(first) && suspends(second) {
		a, _ := errors.AsType[*suspension](first)
		b, _ := errors.AsType[*suspension](second)
		return Suspend(strings.Trim(a.reason+"; "+b.reason, "; "))
	}
	if first == nil || suspends(first) && vetoes(second) {
		return second
	}
	return first
}

// The functions below call a hook of each shape, if it is set.

func derive[T any](ctx context.Context, hook func(context.Context, T) (context.Context, error), arg T) (context.Context, error) {
	if hook == nil {
		return ctx, nil
	}
	derived, err := hook(ctx, arg)
	return cmp.Or(derived, ctx), err
}

func consult[T any](ctx context.Context, hook func(context.Context, T) error, arg T) error {
	if hook == nil {
		return nil
	}
	return hook(ctx, arg)
}

func notify[T any](ctx context.Context, hook func(context.Context, T), arg T) {
	if hook != nil {
		hook(ctx, arg)
	}
}

func notifyEnd[T any](ctx context.Context, hook func(context.Context, T, error), arg T, err error) {
	if hook != nil {
		hook(ctx, arg, err)
	}
}
