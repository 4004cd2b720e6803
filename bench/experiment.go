package bench

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/bench/internal/schedule"
	"github.com/agentsmith/agentsmith/provider"
)

// ErrBudget reports that an experiment has reached its cap on dollars.
var ErrBudget = errors.New("the cap on total cost is reached")

// ErrUnpriced reports a model whose cost is unknown, under a cap on the dollars
// of the experiment or of a task.
var ErrUnpriced = schedule.ErrUnpriced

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
// more jobs, while the other models go on. The error of Run then holds a
// [Paused]. It matches [ErrBudget] if the cap left a job unfinished.
func (e Experiment) Run(ctx context.Context) (Summary, error) {
	plan, err := e.Plan(ctx)
	if err != nil {
		return Summary{}, err
	}
	s := &scheduler{Experiment: e, plan: plan, store: withCosts(e.Store)}
	s.before, err = s.store.Begin(ctx, plan)
	if err != nil {
		return Summary{}, fmt.Errorf("%w: %w", ErrStore, err)
	}
	return s.run(ctx)
}

// RunJobs is [Experiment.Run] for a share of a plan that was made elsewhere, as
// on a worker of package bench/temporal. The share has the whole plan's ID, so
// that one cap holds for all, and only some of its jobs and tasks.
//
// The jobs bring their own settings, and e needs the scaffolds and models that
// they name. A job that the store holds finished gives that result.
func (e Experiment) RunJobs(ctx context.Context, share Plan) (Summary, error) {
	before := slices.Repeat([]Summary{{Jobs: 1}}, len(share.Jobs))
	s := &scheduler{Experiment: e, plan: share, store: withCosts(e.Store), before: before}
	return s.run(ctx)
}
