package bench

import (
	"context"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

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
	// Hooks watch every agent, from several goroutines if there are several
	// workers.
	Hooks agent.Hooks
	// OnResult receives each result as it ends, one at a time, with the totals
	// so far. An error from it stops the experiment.
	OnResult func(Result, Summary) error
}

// A Model is a provider under the name that its results carry.
type Model struct {
	Name     string
	Provider provider.Provider
}

// A Summary totals an experiment's results.
type Summary struct {
	// Jobs counts all jobs, and Done those with a result.
	Jobs, Done                        int
	Resolved, Failed, Errors, Skipped int
	// Claimed counts the answers that agents gave, right or wrong.
	Claimed  int
	Usage    provider.Usage
	Requests int
	// Origin is set if any result is not a live model's.
	Origin provider.Origin
}

func (s *Summary) add(r Result) {
	s.Done++
	switch r.Verdict.Status {
	case Resolved:
		s.Resolved++
	case Failed:
		s.Failed++
	case Skipped:
		s.Skipped++
	default:
		s.Errors++
	}
	if r.Claimed {
		s.Claimed++
	}
	if r.Origin != "" {
		s.Origin = r.Origin
	}
	s.Usage, s.Requests = s.Usage.Add(r.Usage), s.Requests+r.Requests
}

// Run runs the jobs. A job that breaks is a result with the status [Error], and
// the others go on. When ctx ends, the jobs under way still give results.
func (e Experiment) Run(ctx context.Context) (Summary, error) {
	jobs, _, err := e.plan(ctx)
	if err != nil {
		return Summary{}, err
	}
	var mu sync.Mutex
	summary := Summary{Jobs: len(jobs)}
	group, running := errgroup.WithContext(ctx)
	group.SetLimit(max(e.Workers, 1))
	for _, job := range jobs {
		group.Go(func() error {
			if running.Err() != nil {
				return nil
			}
			result, _ := e.trial(job).Run(running, job) // the error is in the result
			mu.Lock()
			defer mu.Unlock()
			if summary.add(result); e.OnResult == nil {
				return nil
			}
			return e.OnResult(result, summary)
		})
	}
	if err := group.Wait(); err != nil {
		return summary, err
	}
	return summary, context.Cause(ctx)
}

func (e Experiment) trial(job Job) Trial {
	t, scaffolds := Trial{Suite: e.Suite, Hooks: e.Hooks}, e.scaffolds()
	t.Scaffold = scaffolds[slices.IndexFunc(scaffolds, func(s Scaffold) bool { return s.Name == job.Scaffold })]
	if i := slices.IndexFunc(e.Models, func(m Model) bool { return m.Name == job.Model }); i >= 0 {
		t.Provider = e.Models[i].Provider
	}
	return t
}
