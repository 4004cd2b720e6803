package bench_test

import (
	"cmp"
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/bench"
	"github.com/agentsmith/agentsmith/bench/internal/toy"
)

func TestSetUpIsOffTheClockAndNeverTheModelsFailure(t *testing.T) {
	slow := bench.Scaffold{Name: "slow", Solve: func(ctx context.Context, a bench.Attempt) (bench.Outcome, error) {
		err := a.SetUp(ctx, time.Hour, func(ctx context.Context) error {
			time.Sleep(10 * time.Minute)
			return ctx.Err()
		})
		time.Sleep(time.Second)
		return bench.Outcome{Solution: a.Problem.Reference}, cmp.Or(err, ctx.Err())
	}}
	for countWaits, want := range map[bool]bench.Status{false: bench.Resolved, true: bench.Error} {
		synctest.Test(t, func(t *testing.T) {
			job := bench.Job{TaskID: "0", Model: "m", Settings: bench.Settings{Limits: agent.Limits{Time: time.Minute}, CountWaits: countWaits}}
			r, _ := toy.Trial{Suite: toy.Suite{Tasks: 1}, Scaffold: slow, Provider: new(toy.Model)}.Run(t.Context(), job)
			if r.Verdict.Status != want || r.Duration != time.Second {
				t.Errorf("with CountWaits %t: %s after %v: %s", countWaits, r.Verdict.Status, r.Duration, r.Error)
			}
		})
	}
}
