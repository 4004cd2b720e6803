// Package toy is a suite and a model for tests of the machinery around them.
// Task "n" asks for the number n.
package toy

import (
	"context"
	"errors"
	"strconv"
	"sync/atomic"

	"github.com/agentsmith/agentsmith/bench"
	"github.com/agentsmith/agentsmith/provider"
)

// A Suite has the tasks 0 to Tasks-1.
type Suite struct {
	Tasks int
	Hash  string
	// OnPrepare, OnGrade and OnRelease may each be nil.
	OnPrepare func(*bench.Problem)
	OnGrade   func(context.Context, bench.Submission) error
	OnRelease func(id string) error
}

// List implements [bench.Suite].
func (s Suite) List(context.Context, bench.Query) (bench.Listing, error) {
	list := bench.Listing{Name: "toy", DataHash: s.Hash}
	for n := range s.Tasks {
		task := bench.Task{ID: strconv.Itoa(n)}
		if s.OnRelease != nil {
			task.Release = func(context.Context) error { return s.OnRelease(task.ID) }
		}
		list.Tasks = append(list.Tasks, task)
	}
	return list, nil
}

// Prepare implements [bench.Suite].
func (s Suite) Prepare(_ context.Context, setup bench.Setup) (bench.Problem, error) {
	p := bench.Problem{Statement: setup.TaskID, Reference: setup.TaskID}
	if s.OnPrepare != nil {
		s.OnPrepare(&p)
	}
	return p, nil
}

// Grade implements [bench.Suite].
func (s Suite) Grade(ctx context.Context, sub bench.Submission) (bench.Verdict, error) {
	if s.OnGrade != nil {
		if err := s.OnGrade(ctx, sub); err != nil {
			return bench.Verdict{}, err
		}
	}
	if sub.Solution != sub.TaskID {
		return bench.Verdict{Status: bench.Failed, Reason: "wrong number"}, nil
	}
	return bench.Verdict{Status: bench.Resolved}, nil
}

// A Model repeats the task, which solves it under [bench.OneShot].
type Model struct {
	// Dollars is the cost of a call, or nil.
	Dollars *float64
	// Before, if set, can delay a call or make it fail.
	Before func(ctx context.Context, task string) error
	Calls  atomic.Int64
}

// Complete implements [provider.Provider]. A call that fails is paid for too.
func (m *Model) Complete(ctx context.Context, req provider.Request) (provider.Reply, error) {
	m.Calls.Add(1)
	task := req.Messages[1].Text
	reply := provider.Reply{Usage: provider.Usage{Input: 9, Output: 1, Dollars: m.Dollars}, Attempts: 1, Origin: provider.OriginScript}
	if m.Before != nil {
		if err := m.Before(ctx, task); err != nil {
			return reply, err
		}
	}
	reply.Message = provider.Message{Role: provider.RoleAssistant, Text: task}
	return reply, nil
}

// Experiment returns one of [bench.OneShot] with models named a, b and so on.
func Experiment(suite bench.Suite, models ...provider.Provider) bench.Experiment {
	e := bench.Experiment{Suite: suite, Scaffolds: []bench.Scaffold{bench.OneShot()}}
	for i, p := range models {
		e.Models = append(e.Models, bench.Model{Name: string(rune('a' + i)), Provider: p})
	}
	return e
}

// A Trial runs one job, of any suite, that no plan holds.
type Trial struct {
	Suite    bench.Suite
	Scaffold bench.Scaffold
	Provider provider.Provider
}

// Run returns job's result, and an error if the job is not finished.
func (t Trial) Run(ctx context.Context, job bench.Job) (result bench.Result, err error) {
	job.Scaffold = t.Scaffold.Name
	e := bench.Experiment{Suite: t.Suite, Scaffolds: []bench.Scaffold{t.Scaffold}, Models: []bench.Model{{Name: job.Model, Provider: t.Provider}}}
	e.OnResult = func(r bench.Result, _ bench.Summary) error {
		result = r
		if !r.Verdict.Status.Finished() {
			return errors.New(r.Verdict.Reason)
		}
		return nil
	}
	_, err = e.RunJobs(ctx, bench.Plan{Jobs: []bench.Job{job}})
	return result, err
}
