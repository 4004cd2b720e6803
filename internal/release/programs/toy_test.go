package programs

import (
	"context"
	"strconv"
	"sync/atomic"

	"github.com/agentsmith/agentsmith/bench"
	"github.com/agentsmith/agentsmith/provider"
)

// A toySuite has the tasks 0 to Tasks-1.
type toySuite struct {
	Tasks int
	Hash  string
	// OnPrepare, OnGrade and OnRelease may each be nil.
	OnPrepare func(*bench.Problem)
	OnGrade   func(context.Context, bench.Submission) error
	OnRelease func(id string) error
}

// List implements [bench.Suite].
func (s toySuite) List(context.Context, bench.Query) (bench.Listing, error) {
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
func (s toySuite) Prepare(_ context.Context, setup bench.Setup) (bench.Problem, error) {
	p := bench.Problem{Statement: setup.TaskID, Reference: setup.TaskID}
	if s.OnPrepare != nil {
		s.OnPrepare(&p)
	}
	return p, nil
}

// Grade implements [bench.Suite].
func (s toySuite) Grade(ctx context.Context, sub bench.Submission) (bench.Verdict, error) {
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

// A toyModel repeats the task, which solves it under [bench.OneShot].
type toyModel struct {
	// Dollars is the cost of a call, or nil.
	Dollars *float64
	// Before, if set, can delay a call or make it fail.
	Before func(ctx context.Context, task string) error
	Calls  atomic.Int64
}

// Complete implements [provider.Provider]. A call that fails is paid for too.
func (m *toyModel) Complete(ctx context.Context, req provider.Request) (provider.Reply, error) {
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

// toyExperiment returns one of [bench.OneShot] with models named a, b and so on.
func toyExperiment(suite bench.Suite, models ...provider.Provider) bench.Experiment {
	e := bench.Experiment{Suite: suite, Scaffolds: []bench.Scaffold{bench.OneShot()}}
	for i, p := range models {
		e.Models = append(e.Models, bench.Model{Name: string(rune('a' + i)), Provider: p})
	}
	return e
}
