package bench

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/internal/picture"
	"github.com/agentsmith/agentsmith/provider"
)

// A Replayed is a stored result that has been run again.
type Replayed struct {
	Result Result
	// Differences lists the steps whose observations changed.
	Differences []Difference
	// Warnings say what has changed since the stored run that may explain them.
	Warnings []string
}

// A Difference is a step that was observed differently in a replay.
type Difference struct {
	// Step counts from 1.
	Step int
	// Source is the step's action.
	Source           string
	Stored, Replayed string
	// Unreached reports that the replay ended before this step.
	Unreached bool
}

// Replay runs the replies of a stored result through a new sandbox and grades
// what comes of them. It calls no model, so what needs a [Judge] is [Skipped], and it
// stores nothing. An error means that the replay broke, not that it differs.
func Replay(ctx context.Context, suite Suite, scaffold Scaffold, stored Result) (Replayed, error) {
	steps, answered := stored.Trajectory.Steps, 0
	for _, call := range stored.Calls {
		if !call.Discarded && call.Error == "" {
			answered++
		}
	}
	if answered > len(steps) {
		return Replayed{}, fmt.Errorf("the result has %d model calls but the replies of %d steps", answered, len(steps))
	}
	list, err := suite.List(ctx, Query{})
	if err != nil {
		return Replayed{}, err
	}
	tasks, err := Selection{IDs: []string{stored.Job.TaskID}}.pick(list.Tasks)
	if err != nil {
		return Replayed{}, err
	}
	out := Replayed{Warnings: changes(stored.Job, list, tasks[0], scaffold)}
	scaffold.Tools = stored.Job.Settings.Without // they may be another scaffold's in the same experiment
	if len(steps) > 0 {
		scaffold = withStoredImages(scaffold, steps[0].PromptImages)
	}
	t := newTrial(suite, scaffold, recite(steps))
	t.noJudge = true
	out.Result, err = t.run(ctx, stored.Job)
	again := out.Result.Trajectory.Steps
	for i, step := range steps {
		d := Difference{Step: i + 1, Source: step.Source(), Stored: observed(step), Unreached: i >= len(again)}
		if !d.Unreached {
			d.Replayed = observed(again[i])
		}
		if d.Unreached || d.Replayed != d.Stored {
			out.Differences = append(out.Differences, d)
		}
	}
	return out, errors.Join(err, tasks[0].release(ctx))
}

// withStoredImages gives a problem without images those that its stored attempt was
// shown. They were attached to the run, so the suite does not have them.
func withStoredImages(s Scaffold, images []provider.Image) Scaffold {
	solve := s.Solve
	s.Solve = func(ctx context.Context, a Attempt) (Outcome, error) {
		if len(a.Problem.Images) == 0 {
			a.Problem.Images = images
		}
		return solve(ctx, a)
	}
	return s
}

// observed returns a step's observation with a line for each image, which differs if
// the image does.
func observed(step agent.Step) string {
	text := step.Observation()
	for _, image := range step.Images {
		text += "\n" + picture.Mark(image.Name+", "+picture.Hash(image.Data)[:16])
	}
	return text
}

// recite returns a provider that gives the replies of steps in order.
func recite(steps []agent.Step) provider.Provider {
	var given atomic.Int64
	return provider.Func(func(context.Context, provider.Request) (provider.Reply, error) {
		i := int(given.Add(1)) - 1
		if i >= len(steps) {
			return provider.Reply{Origin: provider.OriginReplay}, fmt.Errorf("%w: the stored replies are used up", agent.ErrNoAnswer)
		}
		reply := steps[i].Reply
		reply.Origin, reply.Waited = provider.OriginReplay, 0
		return reply, nil
	})
}

// changes words how a suite and a scaffold differ from those that a job names.
func changes(job Job, list Listing, task Task, scaffold Scaffold) (all []string) {
	hash := [3]string{"the task's hash", job.TaskHash, task.Hash}
	if job.TaskHash == "" {
		hash = [3]string{"the hash of the tasks", job.DataHash, list.DataHash}
	}
	for _, field := range [][3]string{
		{"the suite", job.Suite, list.Name},
		{"the suite's variant", job.Variant, list.Variant},
		{"the suite's version", job.SuiteVersion, list.Version},
		hash,
		{"the scaffold", job.Scaffold, scaffold.Name},
		{"the scaffold's version", job.ScaffoldVersion, scaffold.Version},
	} {
		if field[1] != field[2] {
			all = append(all, fmt.Sprintf("%s is %q, and the job has %q", field[0], field[2], field[1]))
		}
	}
	return all
}
