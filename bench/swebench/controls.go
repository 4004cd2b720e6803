package swebench

import (
	"cmp"
	"context"
	"sync"

	"github.com/agentsmith/agentsmith/bench/swebench/internal/harness"
	"github.com/agentsmith/agentsmith/internal/clip"
)

// A control is a run of a task's tests that owes nothing to a model: with the
// gold patch, or with none.
type control struct {
	turn chan struct{} // a lock that a context can give up waiting for
	run  *outcome
}

type controlKey struct {
	task string
	gold bool
}

// controls holds the controls that a suite has run.
type controls struct{ byKey sync.Map }

// get returns the outcome of a control, and calls run if there is none yet. An
// error is not kept, since the next try may go better.
func (cs *controls) get(ctx context.Context, key controlKey, run func() (outcome, error)) (outcome, error) {
	entry, _ := cs.byKey.LoadOrStore(key, &control{turn: make(chan struct{}, 1)})
	c := entry.(*control)
	select {
	case c.turn <- struct{}{}:
		defer func() { <-c.turn }()
	case <-ctx.Done():
		return outcome{}, context.Cause(ctx)
	}
	if c.run == nil {
		o, err := run()
		if err := cmp.Or(err, context.Cause(ctx)); err != nil { // a run that was cut short shows nothing
			return outcome{}, err
		}
		o.Output, o.Read = clip.Middle(o.Output, logKept), ""
		c.run = &o
	}
	return *c.run, nil
}

// control runs the tests on the task's gold patch or on none, once.
func (s *Suite) control(ctx context.Context, t *instance, recipe harness.Recipe, patch string) (outcome, error) {
	return s.controls.get(ctx, controlKey{t.ID, !blank(patch)}, func() (outcome, error) {
		return s.evaluate(ctx, t, recipe, patch)
	})
}
