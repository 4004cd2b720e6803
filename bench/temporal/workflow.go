package temporal

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/samber/lo"
	sdk "go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/agentsmith/agentsmith/bench"
	"github.com/agentsmith/agentsmith/bench/internal/schedule"
)

// The names carry the version of what passes through the history.
const (
	workflowName = "agentsmith.experiment.v1"
	listName     = "agentsmith.list.v1"
	taskName     = "agentsmith.task.v1"
)

const (
	// segment is the most tasks in one history. Each adds at most six events,
	// and Temporal warns at 10,240 of them and at 2,000 pending activities.
	segment = 1000
	// attempts is how often a task is given out before it is given up.
	attempts = 10
	// forever stands for no time limit: jobs have their own.
	forever = 365 * 24 * time.Hour
)

// A workflowState is the input of the workflow, which it hands on to the next.
type workflowState struct {
	Plan string
	// Next is the number of the first task that has not been given out.
	Next      int
	Window    int
	Heartbeat time.Duration
	Outcome   outcome
}

// An assignment is the input of an activity: one task, or the tasks from it on.
type assignment struct {
	Plan   string
	Task   int
	Paused []string `json:",omitempty"`
}

// An outcome says why jobs were left undone.
type outcome struct {
	// Paused holds the text of one of [schedule.PauseReasons] for each paused model. A provider's
	// own words stay out of the history.
	Paused map[string]string `json:",omitempty"`
	Capped bool              `json:",omitempty"`
	// Lost counts the tasks that were given up, and Cause tells of the last.
	Lost  int    `json:",omitempty"`
	Cause string `json:",omitempty"`
}

// newOutcome returns the outcome that the scheduler's error tells of.
func newOutcome(err error) outcome {
	o := outcome{Paused: map[string]string{}, Capped: errors.Is(err, bench.ErrBudget)}
	paused, _ := errors.AsType[bench.Paused](err)
	for model, cause := range paused {
		o.Paused[model] = schedule.PauseReason(cause).Error()
	}
	return o
}

// err is the reverse of [newOutcome].
func (o outcome) err() error {
	var all []error
	paused := bench.Paused{}
	for model, text := range o.Paused {
		if reason, found := lo.Find(schedule.PauseReasons(), func(reason error) bool { return reason.Error() == text }); found {
			paused[model] = reason
		}
	}
	if len(paused) > 0 {
		all = append(all, paused)
	}
	if o.Capped {
		all = append(all, bench.ErrBudget)
	}
	if o.Lost > 0 {
		all = append(all, fmt.Errorf("temporal: %d tasks were given up after %d attempts: %s", o.Lost, attempts, o.Cause))
	}
	return errors.Join(all...)
}

// experiment is the workflow. It gives out one segment of the unfinished tasks,
// and continues as a new workflow with the next.
func experiment(ctx workflow.Context, c workflowState) (outcome, error) {
	retry := &sdk.RetryPolicy{MaximumAttempts: attempts, MaximumInterval: time.Minute}
	var tasks []int
	listing := workflow.WithActivityOptions(ctx, workflow.ActivityOptions{
		StartToCloseTimeout: forever, HeartbeatTimeout: c.Heartbeat, RetryPolicy: retry,
	})
	if err := workflow.ExecuteActivity(listing, listName, assignment{Plan: c.Plan, Task: c.Next}).Get(ctx, &tasks); err != nil {
		return c.Outcome, err
	}
	c.giveOut(workflow.WithWaitForCancellation(listing, true), tasks)
	if ctx.Err() != nil || c.Outcome.Capped || len(tasks) < segment {
		return c.Outcome, ctx.Err()
	}
	c.Next = tasks[len(tasks)-1] + 1
	return outcome{}, workflow.NewContinueAsNewError(ctx, workflowName, c)
}

// giveOut keeps up to c.Window tasks under way, and waits for them all.
func (c *workflowState) giveOut(ctx workflow.Context, tasks []int) {
	if c.Outcome.Paused == nil {
		c.Outcome.Paused = map[string]string{}
	}
	ends, open := workflow.NewSelector(ctx), 0
	for _, task := range tasks {
		if open == c.Window {
			ends.Select(ctx)
		}
		if ctx.Err() != nil || c.Outcome.Capped {
			break
		}
		open++
		paused := slices.Sorted(maps.Keys(c.Outcome.Paused)) // sorted, since a workflow must be deterministic
		ends.AddFuture(workflow.ExecuteActivity(ctx, taskName, assignment{c.Plan, task, paused}), func(f workflow.Future) {
			open--
			var ended outcome
			if err := f.Get(ctx, &ended); err != nil {
				c.Outcome.Lost++
				c.Outcome.Cause = err.Error()
			}
			maps.Copy(c.Outcome.Paused, ended.Paused)
			c.Outcome.Capped = c.Outcome.Capped || ended.Capped
		})
	}
	for open > 0 {
		ends.Select(ctx)
	}
}
