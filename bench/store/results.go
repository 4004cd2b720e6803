package store

import (
	"context"
	"encoding/json"
	"fmt"
	"iter"
	"slices"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/bench"
)

// A Filter picks results. A result must match each field that is set, and one
// entry of each list. The zero Filter picks every result, whole.
type Filter struct {
	Suites, Models, Scaffolds, TaskIDs []string
	// Runs holds values of [bench.Job.RunID], and Keys those of [bench.Job.Key].
	Runs, Keys []string
	Statuses   []bench.Status
	Repeats    []int
	// Plan is the ID of a [bench.Plan].
	Plan string
	// Planned adds the jobs that have not run. Their results have an empty
	// status and hold only the job, and the calls of attempts that were killed.
	Planned bool
	// NoTrajectories leaves out the steps and the system prompt. The stop reason
	// and the calls remain.
	NoTrajectories bool
}

// Results returns the results that f picks, in the order in which their jobs
// were first planned. It reads a few at a time and holds no lock in between.
// An error ends the sequence.
func (db *DB) Results(ctx context.Context, f Filter) iter.Seq2[bench.Result, error] {
	return func(yield func(bench.Result, error) bool) {
		for after := int64(0); ; {
			var p page
			if err := db.read(ctx, func(t tx) (err error) { p, err = t.page(f, after, db.unmigrated); return err }); err != nil {
				yield(bench.Result{}, err)
				return
			}
			for _, row := range p {
				if !yield(row.Result, nil) {
					return
				}
				after = row.id
			}
			if len(p) < batch {
				return
			}
		}
	}
}

// Load returns a job's result. The status is empty if there is none yet.
func (db *DB) Load(ctx context.Context, job bench.Job) (bench.Result, error) {
	for r, err := range db.Results(ctx, Filter{Keys: []string{job.Key()}, Planned: true}) {
		r.Job = job
		return r, err
	}
	var id int64
	var form bench.Job
	err := db.read(ctx, func(t tx) (err error) { id, form, err = t.forerunner(job); return err })
	if id == 0 || err != nil {
		return bench.Result{Job: job}, err
	}
	r, err := db.Load(ctx, form)
	if r.Job = job; form.SuiteVersion != job.SuiteVersion {
		r.Verdict = ungraded(r.Verdict)
	}
	return r, err
}

// A page holds some results, by ascending id.
type page []row

type row struct {
	id, attempt int64
	bench.Result
}

func (t tx) page(f Filter, after int64, unmigrated bool) (p page, err error) {
	var (
		r                   row
		job                 bench.Job
		run, data, solution []byte
	)
	a, outdated, added := args{after}, false, "r.task_hash, r.data_hash, r.outdated"
	if unmigrated {
		added = "'', '', FALSE"
	}
	query := `SELECT r.id, r.attempt, r.task_id, r.task_group, r.repeat, u.data, r.data, r.solution, ` + added + `
		FROM results r JOIN runs u ON u.id = r.run WHERE r.id > $1` + f.where(&a) + fmt.Sprintf(" ORDER BY r.id LIMIT %d", batch)
	dest := []any{&r.id, &r.attempt, &job.TaskID, &job.Group, &job.Repeat, &run, &data, &solution, &job.TaskHash, &job.DataHash, &outdated}
	err = t.each(query, a, dest, func() (err error) {
		r.Result = bench.Result{}
		if len(data) > 0 {
			if err := json.Unmarshal(data, &r.Result); err != nil {
				return fmt.Errorf("the result of task %s: %w", job.TaskID, err)
			}
		}
		if r.Job, err = inRun(job, run); err != nil {
			return err
		}
		r.Solution, r.Outdated = string(solution), outdated
		if r.Trajectory.Steps = nil; f.NoTrajectories {
			r.Trajectory.System, r.Trajectory.Earlier = "", nil
		}
		p = append(p, r)
		return nil
	})
	if err == nil && len(p) > 0 {
		if err = t.readCalls(p); err == nil && !f.NoTrajectories {
			err = t.readSteps(p)
		}
	}
	return p, err
}

// where returns the filter's conditions, each after an AND.
func (f Filter) where(a *args) string {
	text := in(a, "u.suite", f.Suites) + in(a, "u.model", f.Models) + in(a, "u.scaffold", f.Scaffolds) +
		in(a, "r.task_id", f.TaskIDs) + in(a, "r.run", f.Runs) + in(a, "r.job", f.Keys) + in(a, "r.status", f.Statuses)
	text += in(a, "r.repeat", f.Repeats)
	if f.Plan != "" {
		text += " AND EXISTS (SELECT 1 FROM plans WHERE result = r.id AND plan = " + a.add(f.Plan) + ")"
	}
	if !f.Planned {
		text += " AND r.status <> ''"
	}
	return text
}

func in[T ~string | int](a *args, column string, values []T) string {
	if len(values) == 0 {
		return ""
	}
	list := make([]any, len(values))
	for i, v := range values {
		list[i] = v
	}
	return " AND " + column + " IN (" + a.add(list...) + ")"
}

// children calls f with each row of a query for the page's results. The query
// selects the result and then dest, and has a verb for the list of ids.
func (t tx) children(p page, query string, dest []any, f func(*row) error) error {
	var a args
	var id int64
	ids := make([]any, len(p))
	for i := range p {
		ids[i] = p[i].id
	}
	query = fmt.Sprintf(query, a.add(ids...))
	return t.each(query, a, append([]any{&id}, dest...), func() error { return f(&p[slices.Index(ids, any(id))]) })
}

func (t tx) readCalls(p page) error {
	var attempt int64
	var data []byte
	const query = "SELECT result, attempt, data FROM calls WHERE result IN (%s) ORDER BY result, attempt, number"
	err := t.children(p, query, []any{&attempt, &data}, func(r *row) error {
		r.Calls = append(r.Calls, bench.Call{Discarded: attempt != r.attempt})
		return json.Unmarshal(data, &r.Calls[len(r.Calls)-1])
	})
	for i, r := range p {
		if slices.ContainsFunc(r.Calls, func(c bench.Call) bool { return c.Discarded }) {
			p[i].SetCalls(r.Calls)
		}
	}
	return err
}

func (t tx) readSteps(p page) error {
	var data []byte
	const query = "SELECT result, data FROM steps WHERE result IN (%s) ORDER BY result, number"
	return t.children(p, query, []any{&data}, func(r *row) error {
		r.Trajectory.Steps = append(r.Trajectory.Steps, agent.Step{})
		return json.Unmarshal(data, &r.Trajectory.Steps[len(r.Trajectory.Steps)-1])
	})
}
