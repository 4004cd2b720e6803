package bench

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/samber/lo"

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
	// Prompts, if set, are compared like models: each in turn takes the place of
	// [Settings.Prompt].
	Prompts []Prompt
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
	// Endpoint keeps its results apart from those of a model with the same name on another
	// server. It defaults to the [provider.URL] of Provider.
	Endpoint string
}

// A Prompt is a system prompt under the name that reports give it. An empty Text
// stands for the scaffold's own.
type Prompt struct{ Name, Text string }

// Run runs the jobs. A job that breaks is a result with the status [Error], and
// the others go on. When ctx ends, the jobs under way still give results.
//
// A model whose quota is spent, whose key is rejected or whose name its server does
// not know is paused: it starts no more jobs, while the other models go on. The error
// of Run then holds a [Paused]. It matches [ErrBudget] if the cap left a job unfinished.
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
// on a worker of package bench/temporal. The share has only some of the plan's
// jobs and tasks. It has the whole plan's ID, so that with a store of package
// bench/store one cap holds for all shares. With any other store, each share has the
// cap to itself.
//
// The jobs bring their own settings, and e needs the scaffolds and models that
// they name. A job that the store holds finished gives that result.
func (e Experiment) RunJobs(ctx context.Context, share Plan) (Summary, error) {
	before := slices.Repeat([]Summary{{Jobs: 1}}, len(share.Jobs))
	s := &scheduler{Experiment: e, plan: share, store: withCosts(e.Store), before: before}
	return s.run(ctx)
}

// A Selection picks tasks from a suite. The zero value picks all.
type Selection struct {
	// IDs, if set, names the tasks.
	IDs []string
	// Sample picks so many of them at random. With the same Seed, a larger
	// sample contains a smaller one.
	Sample int
	Seed   int64
	// Limit keeps the first so many.
	Limit int
}

// pick returns the selected tasks, in the suite's order.
func (s Selection) pick(all []Task) ([]Task, error) {
	if s.Sample < 0 || s.Limit < 0 {
		return nil, errors.New("the sample and the limit cannot be negative")
	}
	if twice := lo.FindDuplicatesBy(all, Task.id); len(twice) > 0 {
		return nil, fmt.Errorf("two tasks have the id %q", twice[0].ID)
	}
	if unknown := lo.Without(s.IDs, lo.Keys(lo.KeyBy(all, Task.id))...); len(unknown) > 0 {
		return nil, fmt.Errorf("no task has the id %s", strings.Join(unknown, ", "))
	}
	named := lo.Keyify(s.IDs)
	tasks := slices.DeleteFunc(slices.Clone(all), func(t Task) bool { return len(named) > 0 && !lo.HasKey(named, t.ID) })
	if s.Sample > 0 && s.Sample < len(tasks) {
		// A task's lot depends on nothing but the seed, which is what nests the samples.
		lots := lo.SliceToMap(tasks, func(t Task) (id, lot string) { return t.ID, digest([]any{s.Seed, t.ID}, 16) })
		last := slices.Sorted(maps.Values(lots))[s.Sample-1]
		tasks = slices.DeleteFunc(tasks, func(t Task) bool { return lots[t.ID] > last })
	}
	if s.Limit > 0 {
		tasks = tasks[:min(s.Limit, len(tasks))]
	}
	if len(tasks) == 0 {
		return nil, errors.New("there are no tasks to run")
	}
	return tasks, nil
}

// A Plan is the jobs of one experiment, task by task.
type Plan struct {
	// ID is the same for plans with the same jobs.
	ID   string
	Jobs []Job
	// Tasks holds the selected tasks, for their Release.
	Tasks []Task
}

// Plan returns the experiment's jobs, and runs none.
func (e Experiment) Plan(ctx context.Context) (Plan, error) {
	if err := e.validate(); err != nil {
		return Plan{}, fmt.Errorf("bench: %w", err)
	}
	list, err := e.Suite.List(ctx, Query{})
	if err != nil {
		return Plan{}, err
	}
	tasks, err := e.Select.pick(list.Tasks)
	if err := cmp.Or(err, e.checkScaffolds(list)); err != nil {
		return Plan{}, fmt.Errorf("%s: %w", strings.TrimSpace(list.Name+" "+list.Variant), err)
	}
	job := Job{Suite: list.Name, Variant: list.Variant, SuiteVersion: list.Version, DataHash: list.DataHash, Settings: e.Settings}
	job.Settings.Limits = e.Settings.Limits.Or(list.Limits)
	// The same tools in another order must give the same key.
	job.Settings.Without = slices.Compact(slices.Sorted(slices.Values(e.Settings.Without)))
	if len(list.Labels) > 0 {
		job.Settings.Labels = lo.Assign(list.Labels, e.Settings.Labels)
	}
	var jobs []Job
	runs, keys := e.runs(job), sha256.New()
	for _, task := range tasks {
		for _, job := range runs {
			job.TaskID, job.TaskHash, job.Group = task.ID, task.Hash, task.Group
			for job.Repeat = range max(e.Repeats, 1) {
				jobs = append(jobs, job)
				keys.Write([]byte(job.Key()))
			}
		}
	}
	return Plan{ID: hex.EncodeToString(keys.Sum(nil)[:8]), Jobs: jobs, Tasks: tasks}, nil
}

// runs returns a copy of job for each scaffold, with each model and each prompt that it heeds.
func (e Experiment) runs(job Job) (runs []Job) {
	fixed := []Prompt{{job.Settings.PromptName, job.Settings.Prompt}}
	for _, scaffold := range e.scaffolds() {
		job.Scaffold, job.ScaffoldVersion = scaffold.Name, scaffold.Version
		models, prompts := e.Models, e.Prompts
		if scaffold.NoModel || scaffold.Control {
			models, prompts = []Model{{}}, fixed
		}
		switch {
		case scaffold.OwnPrompt:
			prompts = []Prompt{{}}
		case len(prompts) == 0:
			prompts = fixed
		}
		for _, model := range models {
			job.Model, job.Endpoint = model.Name, cmp.Or(model.Endpoint, provider.URL(model.Provider))
			for _, prompt := range prompts {
				job.Settings.PromptName, job.Settings.Prompt = prompt.Name, prompt.Text
				runs = append(runs, job)
			}
		}
	}
	return runs
}

func (e Experiment) scaffolds() []Scaffold {
	if len(e.Scaffolds) == 0 {
		return []Scaffold{CodeAct()}
	}
	return e.Scaffolds
}

// checkScaffolds returns an error if a scaffold cannot work on the suite.
func (e Experiment) checkScaffolds(list Listing) error {
	for _, s := range e.Scaffolds {
		if s.Check == nil {
			continue
		}
		if err := s.Check(list); err != nil {
			return fmt.Errorf("the scaffold %s cannot run: %w", s.Name, err)
		}
	}
	return nil
}

// validate finds what can be known to be wrong before anything is paid for.
func (e Experiment) validate() error {
	switch {
	case e.Suite == nil:
		return errors.New("the experiment has no suite")
	case e.Repeats < 0 || e.Workers < 0:
		return errors.New("repeats and workers cannot be negative")
	case !(e.MaxDollars >= 0): // so as to refuse NaN too
		return errors.New("the cap on total cost cannot be negative")
	}
	if _, err := json.Marshal(e.Settings); err != nil {
		return fmt.Errorf("bad settings: %w", err)
	}
	for i, p := range e.Prompts {
		if twin, found := lo.Find(e.Prompts[:i], func(q Prompt) bool { return q.Text == p.Text }); found {
			return fmt.Errorf("the prompts %s and %s are the same", twin.Name, p.Name)
		}
	}
	models, scaffolds := map[string]bool{}, map[string]bool{}
	for _, m := range e.Models {
		if m.Name == "" || models[m.Name] {
			return fmt.Errorf("each model needs a name of its own, not %q", m.Name)
		}
		models[m.Name] = true
	}
	for _, s := range e.scaffolds() {
		switch {
		case s.Name == "" || scaffolds[s.Name]:
			return fmt.Errorf("each scaffold needs a name of its own, not %q", s.Name)
		case s.Solve == nil:
			return fmt.Errorf("the scaffold %s has no Solve", s.Name)
		case len(e.Models) == 0 && !s.NoModel && !s.Control:
			return fmt.Errorf("the scaffold %s needs a model", s.Name)
		}
		scaffolds[s.Name] = true
	}
	return nil
}
