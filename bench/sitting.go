package bench

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
)

// releaseTime bounds a task's Release.
const releaseTime = 5 * time.Minute

// A sitting is one call of [Experiment.Run].
type sitting struct {
	Experiment
	plan   Plan
	before []Standing

	mu         sync.Mutex
	summary    Summary
	paused     map[string]bool // by model
	leased     map[int]bool    // the jobs that others held in the first pass
	reasons    []error
	capped     error
	unreleased error
}

// run first does the jobs that no other process holds, so that two share the
// work, and then waits for the rest.
func (s *sitting) run(ctx context.Context, tasks []Task) error {
	err := s.pass(ctx, tasks, func(i int) bool { return !s.before[i].Status.Finished() }, Trial.try)
	if err == nil && len(s.leased) > 0 {
		err = s.pass(ctx, tasks, func(i int) bool { return s.leased[i] }, Trial.Run)
	}
	if err == nil {
		err = context.Cause(ctx)
	}
	return errors.Join(err, errors.Join(s.reasons...), s.capped, s.unreleased)
}

type runFunc = func(Trial, context.Context, Job) (Result, error)

// pass goes through the wanted jobs task by task, so that few tasks hold an image
// at once.
func (s *sitting) pass(ctx context.Context, tasks []Task, wanted func(job int) bool, run runFunc) error {
	group, running := errgroup.WithContext(ctx)
	group.SetLimit(max(s.Workers, 1))
	each := len(s.plan.Jobs) / len(tasks)
	for t, task := range tasks {
		if running.Err() != nil {
			break
		}
		var open []int
		for i := t * each; i < (t+1)*each; i++ {
			if wanted(i) {
				open = append(open, i)
			}
		}
		var ended atomic.Int64
		for _, i := range open {
			group.Go(func() error {
				err := s.job(running, i, run)
				if ended.Add(1) == int64(len(open)) {
					s.release(ctx, task)
				}
				return err
			})
		}
	}
	return group.Wait()
}

// job runs one job. It returns an error only to stop the experiment.
func (s *sitting) job(ctx context.Context, i int, run runFunc) error {
	job := s.plan.Jobs[i]
	s.mu.Lock()
	paused := s.paused[job.Model]
	s.mu.Unlock()
	if paused || ctx.Err() != nil {
		return nil
	}
	trial := s.Trial(job)
	trial.Plan = s.plan.ID
	result, err := run(trial, ctx, job)

	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case errors.Is(err, errLeased):
		s.leased[i] = true
	case errors.Is(err, ErrBudget):
		s.capped = err
	case pauses(err) && job.Model != "" && !s.paused[job.Model]:
		s.paused[job.Model] = true
		s.reasons = append(s.reasons, fmt.Errorf("%s is paused: %w", job.Model, err))
	}
	if result.Verdict.Status != "" {
		if s.summary.add(result.since(s.before[i])); s.OnResult != nil {
			if err := s.OnResult(result, s.summary); err != nil {
				return err
			}
		}
	}
	if errors.Is(err, ErrStore) {
		return err
	}
	return nil
}

func (s *sitting) release(ctx context.Context, task Task) {
	if err := task.release(ctx); err != nil {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.unreleased = err
	}
}

// release calls the task's Release, even after ctx has ended.
func (t Task) release(ctx context.Context) error {
	if t.Release == nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), releaseTime)
	defer cancel()
	if err := t.Release(ctx); err != nil {
		return fmt.Errorf("releasing %s: %w", t.ID, err)
	}
	return nil
}
