package agent

import (
	"context"
	"errors"
	"fmt"

	"github.com/agentsmith/agentsmith/internal/clip"
	"github.com/agentsmith/agentsmith/internal/loop"
)

// A Stop names the reason why a run ended.
type Stop string

// The model finished, or failed to within its limits. All of these but
// StopAnswer come with an error that matches [ErrNoAnswer].
const (
	StopAnswer       Stop = "answer"
	StopSteps        Stop = "step_limit"
	StopInputTokens  Stop = "input_limit"
	StopOutputTokens Stop = "output_limit"
	StopCost         Stop = "cost_limit"
	StopTime         Stop = "time_limit"    // Limits.Time or the context's deadline
	StopContext      Stop = "context_limit" // even the shortened history is too long for the model
	StopRepeating    Stop = "repeating"     // the same action failed again and again
	StopUnusable     Stop = "unusable"      // reply after reply held no action
	StopExit         Stop = "agent_exit"    // an agent that is a program of its own ended without its answer
)

// Something other than the model ended the run.
const (
	StopCanceled  Stop = "canceled"
	StopAborted   Stop = "aborted" // by a hook, with Abort, or by an experiment, as at its cap on cost
	StopProvider  Stop = "provider_error"
	StopSandbox   Stop = "sandbox_error"
	StopInvalid   Stop = "invalid"   // the Runner or the Task is at fault
	StopSuspended Stop = "suspended" // with Suspend; the error matches ErrSuspended
)

// ErrNoAnswer matches the error of a run in which nothing failed, but the model
// reached a limit or got stuck before it answered.
var ErrNoAnswer = loop.ErrNoAnswer

// ErrUnpriced matches the error of a request that a limit on dollars forbids,
// because the cost of those before it is unknown.
var ErrUnpriced = errors.New("there is a limit on cost, but the provider reports none: give it prices")

// Abort marks err as one that ends the run. Without it, the error of a tool,
// of [Task.Check] or of a veto is shown to the model, which goes on.
func Abort(err error) error { return &abortion{StopAborted, err} }

// An abortion ends the run whose tool or hook returns it, under the name of its stop.
type abortion struct {
	stop Stop
	err  error
}

func (e *abortion) Error() string { return fmt.Sprint(e.err) }
func (e *abortion) Unwrap() error { return e.err }

// errPanicked is what After hooks see while a panic passes, as of a provider or an executor.
var errPanicked = loop.Stop(StopAborted, errors.New("a panic ended the run"))

// aborts reports whether err was made by Abort. Other stops, as of a run that
// a tool made for itself, are ordinary errors.
func aborts(err error) bool {
	_, ok := errors.AsType[*abortion](err)
	return ok
}

// stopFor is [loop.StopFor] for a Runner. With StopAborted, err is that of a hook or a
// tool, which may suspend the run or name another stop.
func stopFor(ctx context.Context, stop Stop, err error) error {
	if s, ok := errors.AsType[*suspension](err); ok && stop == StopAborted && suspends(err) {
		return loop.Stop(StopSuspended, fmt.Errorf("%w: %s", ErrSuspended, s.reason))
	}
	if a, ok := errors.AsType[*abortion](err); ok && stop == StopAborted {
		stop = a.stop
	}
	return loop.StopFor(ctx, stop, err)
}

// reasonFor words the error that ends a run, for [Step.Error].
func reasonFor(err error) string {
	if stop := Stop(loop.StopOf(err)); stop == "" || stop == StopSuspended {
		return ""
	}
	return clip.Middle(err.Error(), 4000)
}
