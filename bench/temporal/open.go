package temporal

import (
	"errors"
	"fmt"
	"regexp"
	"slices"

	"github.com/agentsmith/agentsmith/bench"
	"github.com/agentsmith/agentsmith/provider"
)

// An openExperiment is what [Worker.Open] gave for one experiment.
type openExperiment struct {
	bench.Experiment
	tasks map[string]bench.Task
}

// open returns the experiment of a plan and the task of jobs, which are all the
// jobs of one task. It fails unless the worker has just what the jobs name. Other
// hints, such as prices that were missing, open the experiment again.
func (w *activeWorker) open(plan string, jobs []bench.Job, hints map[string]string) (*openExperiment, bench.Task, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if len(jobs) == 0 {
		return nil, bench.Task{}, errors.New("the database has lost the experiment's jobs")
	}
	key := fmt.Sprintf("%s %q", plan, hints)
	if w.opened[key] == nil {
		e, err := w.load(jobs, hints)
		if err != nil {
			return nil, bench.Task{}, err
		}
		w.opened[key] = e
	}
	job := jobs[0]
	task := w.opened[key].tasks[job.TaskID]
	if job.TaskHash != "" && job.TaskHash != task.Hash {
		return nil, task, fmt.Errorf("this worker has other tasks than the experiment: %s has the hash %q, not %q", job.TaskID, task.Hash, job.TaskHash)
	}
	return w.opened[key], task, nil
}

// load calls [Worker.Open]. Every task has the same models and scaffolds, so the
// jobs of one are enough to check what it gives.
func (w *activeWorker) load(jobs []bench.Job, hints map[string]string) (*openExperiment, error) {
	e, err := w.Open(w.ctx, orderOf(jobs, hints))
	if err != nil {
		return nil, err
	}
	if e.Suite == nil {
		return nil, errors.New("the worker has no suite")
	}
	if len(e.Scaffolds) == 0 {
		e.Scaffolds = []bench.Scaffold{bench.CodeAct()}
	}
	list, err := e.Suite.List(w.ctx, bench.Query{})
	if err != nil {
		return nil, err
	}
	for _, job := range jobs {
		if err := check(e, list, job); err != nil {
			return nil, err
		}
	}
	tasks := map[string]bench.Task{}
	for _, task := range list.Tasks {
		tasks[task.ID] = task
	}
	return &openExperiment{e, tasks}, nil
}

func orderOf(jobs []bench.Job, hints map[string]string) Order {
	o := Order{Suite: jobs[0].Suite, Settings: jobs[0].Settings, Hints: hints}
	for _, job := range jobs {
		if job.Model != "" && !slices.Contains(o.Models, job.Model) {
			o.Models = append(o.Models, job.Model)
		}
		if !slices.Contains(o.Scaffolds, job.Scaffold) {
			o.Scaffolds = append(o.Scaffolds, job.Scaffold)
		}
	}
	return o
}

// check returns an error unless e, whose suite has that listing, is what job names.
func check(e bench.Experiment, list bench.Listing, job bench.Job) error {
	scaffold := slices.IndexFunc(e.Scaffolds, func(s bench.Scaffold) bool { return s.Name == job.Scaffold && s.Solve != nil })
	var model provider.Provider
	if i := slices.IndexFunc(e.Models, func(m bench.Model) bool { return m.Name == job.Model }); i >= 0 {
		model = e.Models[i].Provider
	}
	switch {
	case scaffold < 0:
		return fmt.Errorf("this worker has no scaffold %s", job.Scaffold)
	case job.Model != "" && model == nil:
		return fmt.Errorf("this worker has no model %s", job.Model)
	case job.Suite != list.Name || job.Variant != list.Variant || job.TaskHash == "" && job.DataHash != list.DataHash:
		return fmt.Errorf("this worker has other tasks (%s %s, hash %s) than the experiment (%s %s, hash %s)",
			list.Name, list.Variant, list.DataHash, job.Suite, job.Variant, job.DataHash)
	case !reaches(job.Endpoint, provider.URL(model)):
		return fmt.Errorf("this worker has %s at %s, and the experiment at %s", job.Model, provider.URL(model), job.Endpoint)
	case job.SuiteVersion != list.Version || job.ScaffoldVersion != e.Scaffolds[scaffold].Version:
		return fmt.Errorf("this worker has another version of %s or %s than the experiment: build both from one commit", job.Suite, job.Scaffold)
	}
	return nil
}

// reaches reports whether a worker's URL may stand for an experiment's. A server on
// loopback is each machine's own, and has its port by chance.
func reaches(endpoint, own string) bool {
	return endpoint == own || endpoint == "" || own == "" || local.MatchString(endpoint) && local.MatchString(own)
}

var local = regexp.MustCompile(`^https?://(localhost|127(\.\d+){3}|\[::1\])(:\d+)?(/|$)`)
