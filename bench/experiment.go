package bench

import (
	"context"
	"fmt"
	"slices"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/provider"
)

// An Experiment runs every scaffold with every model on the tasks of a suite.
type Experiment struct {
	Suite  Suite
	Select Selection
	Models []Model
	// Scaffolds defaults to [CodeAct].
	Scaffolds []Scaffold
	Settings  Settings
	// Repeats and Workers default to 1.
	Repeats int
	Workers int
	// Store, if set, keeps each result as it ends. Only the jobs that it holds
	// no finished result for are run. Experiments that share a [Leaser] share
	// the jobs that they have in common, and each gets all the results.
	Store Store
	// MaxDollars, if set, caps the cost of all the jobs together, with what the
	// store says that they have cost before. No model call starts once it is
	// reached, so it can be passed by one call for each worker. A model that
	// reports no cost is paused.
	MaxDollars float64
	// Hooks watch every agent, from several goroutines if there are several
	// workers.
	Hooks agent.Hooks
	// OnStart receives the totals of the stored results before any job starts.
	OnStart func(Summary)
	// OnResult receives each new result as it ends, one at a time, with the
	// totals so far. An error from it stops the experiment.
	OnResult func(Result, Summary) error
}

// A Model is a provider under the name that its results carry.
type Model struct {
	Name     string
	Provider provider.Provider
	// Endpoint tells it from a model of the same name elsewhere, whose results are
	// not its own. It defaults to the [provider.URL] of Provider.
	Endpoint string
}

// Run runs the jobs. A job that breaks is a result with the status [Error], and
// the others go on. When ctx ends, the jobs under way still give results.
//
// A model whose quota is spent or whose key is rejected is paused: it starts no
// more jobs, while the other models go on. The error of Run then joins those of
// the paused models. It matches [ErrBudget] if the cap left a job unfinished.
func (e Experiment) Run(ctx context.Context) (Summary, error) {
	jobs, tasks, err := e.plan(ctx)
	if err != nil {
		return Summary{}, err
	}
	if e.Store == nil {
		e.Store = new(tally)
	}
	plan := newPlan(jobs)
	progress, err := e.Store.Begin(ctx, plan)
	if err != nil {
		return Summary{}, fmt.Errorf("%w: %w", ErrStore, err)
	}
	s := &sitting{Experiment: e, plan: plan, before: progress.Jobs, summary: progress.resumed(), paused: map[string]bool{}, leased: map[int]bool{}}
	if e.OnStart != nil {
		e.OnStart(s.summary)
	}
	err = s.run(ctx, tasks)
	return s.summary, err
}

// Trial returns what the names in job stand for. A scaffold or a model that e
// lacks is left zero.
func (e Experiment) Trial(job Job) Trial {
	t, scaffolds := Trial{Suite: e.Suite, Hooks: e.Hooks, Store: e.Store, MaxDollars: e.MaxDollars}, e.scaffolds()
	if i := slices.IndexFunc(scaffolds, func(s Scaffold) bool { return s.Name == job.Scaffold }); i >= 0 {
		t.Scaffold = scaffolds[i]
		t.Scaffold.Tools = nil
	}
	for _, s := range scaffolds { // an ablation may concern only one of them
		t.Scaffold.Tools = append(t.Scaffold.Tools, s.Tools...)
	}
	if i := slices.IndexFunc(e.Models, func(m Model) bool { return m.Name == job.Model }); i >= 0 {
		t.Provider = e.Models[i].Provider
	}
	return t
}
