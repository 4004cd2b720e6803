package store_test

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/agentsmith/agentsmith/bench"
	"github.com/agentsmith/agentsmith/bench/internal/toy"
	"github.com/agentsmith/agentsmith/bench/store"
	"github.com/agentsmith/agentsmith/internal/test/testdb"
)

func lease(t *testing.T, db *store.DB, job bench.Job, holder string, d time.Duration) (granted bool) {
	t.Helper()
	granted, err := db.Lease(t.Context(), bench.Lease{Job: job, Holder: holder, For: d})
	if err != nil {
		t.Fatal(err)
	}
	return granted
}

func TestALeaseHasOneHolder(t *testing.T) {
	each(t, func(t *testing.T, db *store.DB) {
		for i, c := range []struct {
			holder string
			d      time.Duration
			want   bool
		}{
			{"a", time.Hour, true}, {"a", time.Hour, true}, {"b", time.Hour, false},
			{"b", 0, true}, {"b", time.Hour, false}, {"a", 0, true}, {"b", time.Hour, true},
		} {
			if lease(t, db, bench.Job{}, c.holder, c.d) != c.want {
				t.Errorf("step %d: %+v", i, c)
			}
		}
	})
}

func TestTwoExperimentsShareTheirJobs(t *testing.T) {
	testdb.Each(t, func(t *testing.T, source string) {
		// The first call waits for a second, which only the other experiment can make.
		var calls atomic.Int64
		second := make(chan bool)
		model := &toy.Model{Dollars: new(1.0), Before: func(context.Context, string) error {
			if calls.Add(1) == 2 {
				close(second)
			}
			<-second
			return nil
		}}
		var both sync.WaitGroup
		for range 2 {
			e := toy.Experiment(toy.Suite{Tasks: 12}, model)
			e.Store = open(t, source)
			both.Go(func() {
				if s, err := e.Run(t.Context()); err != nil || s.Resolved != 12 || *s.Usage.Dollars != 12 {
					t.Errorf("%+v, %v", s, err)
				}
			})
		}
		if both.Wait(); model.Calls.Load() != 12 {
			t.Errorf("%d calls for 12 jobs", model.Calls.Load())
		}
	})
}

func TestADeadHoldersLeaseEnds(t *testing.T) {
	each(t, func(t *testing.T, db *store.DB) {
		e := toy.Experiment(toy.Suite{Tasks: 2}, new(toy.Model))
		plan, _ := e.Plan(t.Context())
		lease(t, db, plan.Jobs[0], "dead", time.Second)
		if s := run(t, db, e, nil); s.Resolved != 2 {
			t.Errorf("%+v", s)
		}
	})
}

// suspended lets its leases end at once, as a process does that is not running.
type suspended struct{ *store.DB }

func (s suspended) Lease(ctx context.Context, l bench.Lease) (bool, error) {
	l.For = min(l.For, time.Nanosecond)
	return s.DB.Lease(ctx, l)
}

func TestAHolderThatLostItsLeaseStopsPaying(t *testing.T) {
	db, ctx := open(t, testdb.SQLite(t)), t.Context()
	var job bench.Job
	model := &toy.Model{Before: func(held context.Context, _ string) error {
		for !lease(t, db, job, "other", time.Hour) {
		}
		<-held.Done()
		_, err := db.Save(ctx, bench.Result{Job: job, Solution: "the other's", Verdict: bench.Verdict{Status: bench.Error, Kind: bench.KindUngraded}})
		lease(t, db, job, "other", 0)
		return errors.Join(err, held.Err())
	}}
	e := toy.Experiment(toy.Suite{Tasks: 1}, model)
	e.Store = suspended{db}
	plan, _ := e.Plan(ctx)
	job = plan.Jobs[0]
	var r bench.Result
	e.OnResult = func(result bench.Result, _ bench.Summary) error { r = result; return nil }
	if _, err := e.Run(ctx); err != nil || r.Solution != "the other's" || model.Calls.Load() != 1 {
		t.Errorf("%+v, %v after %d calls", r, err, model.Calls.Load())
	}
}
