package bench

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/samber/lo"
	"golang.org/x/sync/errgroup"

	"github.com/agentsmith/agentsmith/bench/internal/schedule"
	"github.com/agentsmith/agentsmith/internal/loop"
)

// A scheduler decides which jobs of a plan run, in what order, and when to stop.
// It serves a whole experiment on one machine, and a worker's share of one on many.
type scheduler struct {
	Experiment
	plan  Plan
	store costStore
	// before holds what each job had come to at the start.
	before []Summary
	tasks  map[string]Task // by id
	// private is this machine's, so it is no part of the plan.
	private privatePaths

	mu      sync.Mutex
	summary Summary
	paused  Paused
	working map[string]bool // the models that have finished a job
	capped  error
	leased  []int // the jobs that other processes held in the first pass
}

// run first does the jobs that no other process holds, so that two share the
// work, and then waits for the rest.
func (s *scheduler) run(ctx context.Context) (Summary, error) {
	// Limits from outside are no part of a job's identity, and a task that they cut
	// short would be stored as the model's failure.
	if loop.Limited(ctx) {
		return Summary{}, errors.New("an experiment cannot run within an agent.Budget that has limits: set MaxDollars, or give the context a deadline")
	}
	list, err := s.Suite.List(ctx, Query{})
	if err != nil {
		return Summary{}, err
	}
	s.private = resolvePrivate(list.Private)
	var open []int
	for i, job := range s.before {
		if job.Unfinished() > 0 {
			open = append(open, i)
			// An error is about to be run again, so only its cost stays in the totals.
			job = Summary{Calls: job.Calls, Usage: job.Usage, Requests: job.Requests, JudgeCalls: job.JudgeCalls, JudgeUsage: job.JudgeUsage}
		}
		s.summary = s.summary.Add(job)
	}
	s.summary.Jobs = len(s.plan.Jobs)
	s.summary.Reused = s.summary.Done
	if s.OnStart != nil {
		s.OnStart(s.summary)
	}
	s.paused, s.working, s.tasks = Paused{}, map[string]bool{}, lo.KeyBy(s.plan.Tasks, Task.id)
	pool := &pool{workers: s.Workers, tasks: s.tasks, taskOf: func(i int) string { return s.plan.Jobs[i].TaskID }}
	err = pool.run(ctx, open, func(ctx context.Context, i int) error { return s.job(ctx, i, trial.try) })
	if err == nil {
		slices.Sort(s.leased)
		err = pool.run(ctx, s.leased, func(ctx context.Context, i int) error { return s.job(ctx, i, trial.run) })
	}
	if len(s.paused) > 0 {
		err = errors.Join(err, s.paused)
	}
	return s.summary, errors.Join(err, s.capped, pool.unreleased)
}

// job runs one job. It returns an error only to stop the experiment.
func (s *scheduler) job(ctx context.Context, i int, run func(trial, context.Context, Job) (Result, error)) error {
	job := s.plan.Jobs[i]
	s.mu.Lock()
	paused := s.paused[job.Model] != nil
	s.mu.Unlock()
	if paused {
		return nil
	}
	result, err := run(s.trial(job), ctx, job)

	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case errors.Is(err, errLeased):
		s.leased = append(s.leased, i)
	case errors.Is(err, ErrBudget):
		s.capped = err // the other jobs go on, since some need no model
	case err == nil && result.Verdict.Status != Error:
		s.working[job.Model] = true
	case errors.Is(schedule.PauseReason(err), schedule.ErrNoModel) && s.working[job.Model]: // a gateway's stray 404
	case schedule.PauseReason(err) != nil && job.Model != "" && s.paused[job.Model] == nil:
		s.paused[job.Model] = err
	}
	if result.Verdict.Status != "" {
		added := result // less its earlier calls, which the totals have
		added.SetCalls(result.Calls[min(s.before[i].Calls, len(result.Calls)):])
		added.Judging = result.Judging[min(s.before[i].JudgeCalls, len(result.Judging)):]
		s.summary = s.summary.with(added)
		if s.OnResult != nil {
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

// trial looks up the names in job.
func (s *scheduler) trial(job Job) trial {
	scaffolds := s.scaffolds()
	scaffold, _ := lo.Find(scaffolds, func(s Scaffold) bool { return s.Name == job.Scaffold })
	// An ablation may name a tool that only another scaffold has.
	scaffold.Tools = lo.FlatMap(scaffolds, func(s Scaffold, _ int) []string { return s.Tools })
	model, _ := lo.Find(s.Models, func(m Model) bool { return m.Name == job.Model })
	return trial{
		Experiment: s.Experiment, Scaffold: scaffold, Provider: model.Provider,
		created: s.tasks[job.TaskID].Created, private: s.private, plan: s.plan.ID, store: s.store,
	}
}

// Paused is the error of an experiment that stopped giving jobs to some models.
// It holds the reason for each, by the model's name, and matches those reasons.
type Paused map[string]error

// Error has a line for each model.
func (p Paused) Error() string { return errors.Join(p.Unwrap()...).Error() }

// Unwrap returns an error for each model, in the order of their names.
func (p Paused) Unwrap() (all []error) {
	for _, model := range slices.Sorted(maps.Keys(p)) {
		all = append(all, fmt.Errorf("%s is paused: %w", model, p[model]))
	}
	return all
}

// A pool works on numbered items, each of which belongs to a task. It releases a
// task after the last of its items, so that few tasks hold an image at once.
type pool struct {
	workers int
	tasks   map[string]Task // by id
	taskOf  func(item int) string

	mu sync.Mutex
	// unreleased is the error of the last Release that failed. It stops no work.
	unreleased error
}

// run starts the items in order, until ctx ends or one of them fails.
func (p *pool) run(ctx context.Context, items []int, work func(context.Context, int) error) error {
	total := lo.CountValuesBy(items, p.taskOf)
	group, running := errgroup.WithContext(ctx)
	group.SetLimit(max(p.workers, 1))
	begun := map[string]*atomic.Int64{} // the number of each task's items that have ended
	for _, item := range items {
		task := p.taskOf(item)
		if begun[task] == nil && running.Err() != nil {
			continue // a task that has begun goes on, if only to be released
		}
		ended := cmp.Or(begun[task], new(atomic.Int64))
		begun[task] = ended
		group.Go(func() (err error) {
			if running.Err() == nil {
				err = work(running, item)
			}
			if int(ended.Add(1)) == total[task] { // while it holds its worker, which bounds the tasks on disk
				lost := p.tasks[task].release(ctx)
				p.mu.Lock()
				defer p.mu.Unlock()
				p.unreleased = cmp.Or(lost, p.unreleased)
			}
			return err
		})
	}
	return cmp.Or(group.Wait(), context.Cause(ctx))
}

// releaseTime bounds a task's Release.
const releaseTime = 5 * time.Minute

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
