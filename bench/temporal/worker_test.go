package temporal

import (
	"context"
	"slices"
	"testing"

	"github.com/agentsmith/agentsmith/bench"
	"github.com/agentsmith/agentsmith/bench/internal/toy"
)

func TestAWorkerOpensAnExperimentAgainWhenItsHintsChange(t *testing.T) {
	e := toy.Experiment(toy.Suite{Tasks: 1}, new(toy.Model))
	plan, err := e.Plan(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	var opened []string
	s := &activeWorker{ctx: t.Context(), opened: map[string]*openExperiment{}}
	s.Open = func(_ context.Context, o Order) (bench.Experiment, error) {
		opened = append(opened, o.Hints["prices"])
		return e, nil
	}
	for _, prices := range []string{"none", "none", "some", "some"} {
		if _, err := s.open(plan.ID, plan.Jobs, map[string]string{"prices": prices, "tasks": "all"}); err != nil {
			t.Fatal(err)
		}
	}
	if !slices.Equal(opened, []string{"none", "some"}) {
		t.Errorf("opened with %v", opened)
	}
}

func TestOnlyAServerOnLoopbackStandsForAnother(t *testing.T) {
	for urls, want := range map[[2]string]bool{
		{"http://127.0.0.1:8080/v1", "http://localhost:9000/v1"}:   true,
		{"http://a.example/v1", "http://a.example/v1"}:             true,
		{"http://a.example/v1", "http://b.example/v1"}:             false,
		{"http://a.example/v1", "http://localhost/v1"}:             false,
		{"http://localhost/v1", "http://localhost.example.com/v1"}: false,
	} {
		if reaches(urls[0], urls[1]) != want {
			t.Errorf("%v: want %v", urls, want)
		}
	}
}
