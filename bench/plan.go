package bench

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/agentsmith/agentsmith/provider"
)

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

func (s Selection) pick(all []Task) ([]Task, error) {
	if s.Sample < 0 || s.Limit < 0 {
		return nil, errors.New("the sample and the limit cannot be negative")
	}
	tasks, seen := slices.Clone(all), make(map[string]bool, len(all))
	for _, t := range all {
		if seen[t.ID] {
			return nil, fmt.Errorf("two tasks have the id %q", t.ID)
		}
		seen[t.ID] = true
	}
	if len(s.IDs) > 0 {
		missing := set(s.IDs)
		tasks = slices.DeleteFunc(tasks, func(t Task) bool {
			defer delete(missing, t.ID)
			return !missing[t.ID]
		})
		if unknown := slices.DeleteFunc(slices.Clone(s.IDs), func(id string) bool { return !missing[id] }); len(unknown) > 0 {
			return nil, fmt.Errorf("no task has the id %s", strings.Join(unknown, ", "))
		}
	}
	if s.Sample > 0 && s.Sample < len(tasks) {
		lots := make([]string, len(tasks))
		for i, t := range tasks {
			lots[i] = digest([]any{s.Seed, t.ID}, 16)
		}
		last := slices.Sorted(slices.Values(lots))[s.Sample-1]
		tasks = slices.DeleteFunc(tasks, func(t Task) bool { return digest([]any{s.Seed, t.ID}, 16) > last })
	}
	if s.Limit > 0 {
		tasks = tasks[:min(s.Limit, len(tasks))]
	}
	if len(tasks) == 0 {
		return nil, errors.New("there are no tasks to run")
	}
	return tasks, nil
}

func set(names []string) map[string]bool {
	m := make(map[string]bool, len(names))
	for _, name := range names {
		m[name] = true
	}
	return m
}

// Plan returns the experiment's jobs, task by task, and runs none.
func (e Experiment) Plan(ctx context.Context) (Plan, error) {
	jobs, _, err := e.plan(ctx)
	return newPlan(jobs), err
}

func newPlan(jobs []Job) Plan {
	sum := sha256.New()
	for _, job := range jobs {
		sum.Write([]byte(job.Key()))
	}
	return Plan{ID: hex.EncodeToString(sum.Sum(nil)[:8]), Jobs: jobs}
}

func (e Experiment) plan(ctx context.Context) ([]Job, []Task, error) {
	if err := e.validate(); err != nil {
		return nil, nil, fmt.Errorf("bench: %w", err)
	}
	list, err := e.Suite.List(ctx, Query{})
	if err != nil {
		return nil, nil, err
	}
	tasks, err := e.Select.pick(list.Tasks)
	if err != nil {
		return nil, nil, fmt.Errorf("%s: %w", strings.TrimSpace(list.Name+" "+list.Variant), err)
	}
	job := Job{Suite: list.Name, Variant: list.Variant, SuiteVersion: list.Version, DataHash: list.DataHash, Settings: e.Settings}
	job.Settings.Limits = e.Settings.Limits.Or(list.Limits)
	job.Settings.Without = slices.Compact(slices.Sorted(slices.Values(e.Settings.Without)))
	var jobs []Job
	for _, task := range tasks {
		job.TaskID, job.TaskHash, job.Group = task.ID, task.Hash, task.Group
		for _, scaffold := range e.scaffolds() {
			job.Scaffold, job.ScaffoldVersion = scaffold.Name, scaffold.Version
			models := e.Models
			if scaffold.NoModel || scaffold.Control {
				models = []Model{{}}
			}
			for _, model := range models {
				job.Endpoint = cmp.Or(model.Endpoint, provider.URL(model.Provider))
				for repeat := range max(e.Repeats, 1) {
					job.Model, job.Repeat = model.Name, repeat
					jobs = append(jobs, job)
				}
			}
		}
	}
	return jobs, tasks, nil
}

func (e Experiment) scaffolds() []Scaffold {
	if len(e.Scaffolds) == 0 {
		return []Scaffold{CodeAct()}
	}
	return e.Scaffolds
}

func (e Experiment) validate() error {
	if e.Suite == nil {
		return errors.New("the experiment has no suite")
	}
	if e.Repeats < 0 || e.Workers < 0 {
		return errors.New("repeats and workers cannot be negative")
	}
	if !(e.MaxDollars >= 0) {
		return errors.New("the cap on total cost cannot be negative")
	}
	if _, err := json.Marshal(e.Settings); err != nil {
		return fmt.Errorf("bad settings: %w", err)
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
