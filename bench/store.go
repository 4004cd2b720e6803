package bench

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/samber/lo"

	"github.com/agentsmith/agentsmith/bench/internal/schedule"
)

// A Store holds an experiment's results, so that the experiment can be resumed.
// Implementations are safe for concurrent use, and every method can be repeated
// without harm.
//
// Package bench/store has one for SQLite and PostgreSQL. That one also records
// each model call as it ends, so that no crash hides a cost and one cap holds
// across processes. With any other, calls are stored only as part of their result.
type Store interface {
	// Load returns a job's result, with the calls of all its attempts. The
	// status is empty if there is none yet.
	Load(context.Context, Job) (Result, error)
	// Save records a result in place of the job's last one. If that one is
	// finished it stays, and Save reports false.
	Save(context.Context, Result) (saved bool, err error)
}

// ErrStore matches the error of a job or an experiment whose [Store] failed.
var ErrStore = errors.New("the store failed")

// storeTime bounds one use of a store.
const storeTime = 2 * time.Minute

// useStore calls a method of a store. The end of ctx does not stop it, since what
// it records is paid for.
func useStore[In, Out any](ctx context.Context, method func(context.Context, In) (Out, error), in In) (Out, error) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), storeTime)
	defer cancel()
	out, err := method(ctx, in)
	if err != nil {
		err = fmt.Errorf("%w: %v", ErrStore, err) //nolint:errorlint // a store's timeout is not the task's
	}
	return out, err
}

// A costStore is a [Store] that also knows what each plan has cost.
type costStore interface {
	Store
	// Begin returns the summary of each job of a plan. The plan's cost starts at
	// what its jobs have cost so far.
	Begin(context.Context, Plan) ([]Summary, error)
	// Charge adds a model call to its plan's cost, unless it has done so before.
	Charge(context.Context, schedule.Charge[Job, Call]) (added bool, err error)
	// Spent returns the dollars to hold against the cap of the plan of that ID.
	Spent(ctx context.Context, plan string) (float64, error)
}

// withCosts returns s, which may be nil, as a costStore.
func withCosts(s Store) costStore {
	switch s := s.(type) {
	case nil:
		return withCosts(noStore{})
	case costStore:
		return s
	}
	return &memoryCosts{Store: s, models: map[string]schedule.Cost{}}
}

// noStore is the store of an experiment that has none.
type noStore struct{}

func (noStore) Load(_ context.Context, job Job) (Result, error) { return Result{Job: job}, nil }
func (noStore) Save(context.Context, Result) (bool, error)      { return true, nil }

// memoryCosts counts the cost of one plan for a store that does not.
type memoryCosts struct {
	Store
	mu     sync.Mutex
	models map[string]schedule.Cost
}

func (m *memoryCosts) Begin(ctx context.Context, plan Plan) (progress []Summary, err error) {
	for _, job := range plan.Jobs {
		r, err := m.Load(ctx, job)
		if err != nil {
			return nil, err
		}
		progress = append(progress, r.Summary())
		for _, call := range r.Calls { // no job has started, so this needs no lock
			m.models[job.Model] = m.models[job.Model].Add(call.Usage)
		}
	}
	return progress, nil
}

func (m *memoryCosts) Charge(_ context.Context, c schedule.Charge[Job, Call]) (bool, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.models[c.Job.Model] = m.models[c.Job.Model].Add(c.Call.Usage)
	return true, nil
}

func (m *memoryCosts) Spent(context.Context, string) (float64, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	return lo.SumBy(lo.Values(m.models), schedule.Cost.Estimate), nil
}
