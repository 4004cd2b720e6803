package temporal

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"sync"

	"github.com/agentsmith/agentsmith/bench"
	"github.com/agentsmith/agentsmith/provider"
)

// A kit is what a worker has opened for one experiment.
type kit struct {
	experiment bench.Experiment
	tasks      map[string]bench.Task
	pauses     sync.Map // of {workflow run, model}, for tasks that are queued already
}

// kit returns the kit for a plan, given the jobs of one of its tasks. Other
// hints, such as prices that were missing, make another kit.
func (s *shift) kit(plan string, jobs []bench.Job, hints map[string]string) (*kit, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(jobs) == 0 {
		return nil, errors.New("the database has lost the experiment's jobs")
	}
	key := fmt.Sprintf("%s %q", plan, hints)
	if k := s.kits[key]; k != nil {
		return k, k.checkTask(jobs[0])
	}
	e, err := s.Open(s.ctx, orderOf(jobs, hints))
	if err != nil {
		return nil, err
	}
	if e.Suite == nil {
		return nil, errors.New("the worker has no suite")
	}
	list, err := e.Suite.List(s.ctx, bench.Query{})
	if err != nil {
		return nil, err
	}
	k := &kit{experiment: e, tasks: make(map[string]bench.Task, len(list.Tasks))}
	for _, task := range list.Tasks {
		k.tasks[task.ID] = task
	}
	for _, job := range jobs {
		if err := k.check(job, list); err != nil {
			return nil, err
		}
	}
	s.kits[key] = k
	return k, k.checkTask(jobs[0])
}

func (k *kit) checkTask(job bench.Job) error {
	if own := k.tasks[job.TaskID].Hash; job.TaskHash != "" && job.TaskHash != own {
		return fmt.Errorf("this worker has other tasks than the experiment: %s has the hash %q, not %q", job.TaskID, own, job.TaskHash)
	}
	return nil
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

// check returns an error unless the kit is what job names.
func (k *kit) check(job bench.Job, list bench.Listing) error {
	switch t := k.experiment.Trial(job); {
	case t.Scaffold.Solve == nil:
		return fmt.Errorf("this worker has no scaffold %s", job.Scaffold)
	case job.Model != "" && t.Provider == nil:
		return fmt.Errorf("this worker has no model %s", job.Model)
	case job.Suite != list.Name || job.Variant != list.Variant || job.TaskHash == "" && job.DataHash != list.DataHash:
		return fmt.Errorf("this worker has other tasks (%s %s, hash %s) than the experiment (%s %s, hash %s)",
			list.Name, list.Variant, list.DataHash, job.Suite, job.Variant, job.DataHash)
	case !reaches(job.Endpoint, provider.URL(t.Provider)):
		return fmt.Errorf("this worker has %s at %s, and the experiment at %s", job.Model, provider.URL(t.Provider), job.Endpoint)
	case job.SuiteVersion != list.Version || job.ScaffoldVersion != t.Scaffold.Version:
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

func (k *kit) pause(run, model string) { k.pauses.Store([2]string{run, model}, true) }

func (k *kit) paused(run, model string) bool {
	_, ok := k.pauses.Load([2]string{run, model})
	return ok
}
