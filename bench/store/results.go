package store

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"maps"
	"slices"

	"github.com/samber/lo"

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
	// NoTrajectories leaves out the steps, their images and the system prompt. The
	// stop reason and the calls remain.
	NoTrajectories bool
}

// Results returns the results that f picks, in the order in which their jobs
// were first planned. It reads a few at a time and holds no lock in between.
// An error ends the sequence.
func (db *DB) Results(ctx context.Context, f Filter) iter.Seq2[bench.Result, error] {
	return func(yield func(bench.Result, error) bool) {
		f, wanted := f.withoutManyTasks()
		for after, more := int64(0), true; more; {
			var page map[int64]*bench.Result
			var next int64
			var images map[int64][]imageUse
			err := db.read(ctx, func(t *tx) {
				page, next = t.page(f, wanted, after, db.schema)
				if len(page) > 0 && !f.NoTrajectories && db.schema >= 4 {
					images = t.imageUses(page)
				}
			})
			if err != nil {
				yield(bench.Result{}, err)
				return
			}
			after, more = next, next != 0
			for _, id := range slices.Sorted(maps.Keys(page)) {
				r := *page[id]
				delete(page, id) // so that its images go when the caller is done with them
				if err := db.loadImages(ctx, &r.Trajectory, images[id]); err != nil {
					yield(bench.Result{}, err)
					return
				}
				if !yield(r, nil) {
					return
				}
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
	err := db.read(ctx, func(t *tx) { id, form = t.findEarlier(job) })
	if id == 0 || err != nil {
		return bench.Result{Job: job}, err
	}
	r, err := db.Load(ctx, form)
	r.Job = job
	if form.SuiteVersion != job.SuiteVersion {
		r.Verdict = ungraded(r.Verdict)
	}
	return r, err
}

// withoutManyTasks takes a long list of tasks out of f, and returns a test in its place.
// In the query, the whole list would be sent and parsed again for each page.
func (f Filter) withoutManyTasks() (_ Filter, wanted func(task string) bool) {
	if len(f.TaskIDs) <= batch {
		return f, func(string) bool { return true }
	}
	tasks := lo.Keyify(f.TaskIDs)
	f.TaskIDs = nil
	return f, func(task string) bool { return lo.HasKey(tasks, task) }
}

// page reads the next few results that f picks, and returns those of wanted tasks by the
// ids of their rows. The next page comes after the row next, which is 0 if there is none.
func (t *tx) page(f Filter, wanted func(task string) bool, after int64, schema int) (page map[int64]*bench.Result, next int64) {
	a := args{after}
	added := "r.task_hash, r.data_hash, r.outdated"
	if schema < 3 {
		added = "'', '', FALSE"
	}
	query := `SELECT r.id, r.task_id, r.task_group, r.repeat, u.data, r.data, r.solution, ` + added + `
		FROM results r JOIN runs u ON u.id = r.run WHERE r.id > $1` + f.where(&a) + fmt.Sprintf(" ORDER BY r.id LIMIT %d", batch)
	var id int64
	var task bench.Job
	var run, data, solution []byte
	var outdated bool
	page, read := map[int64]*bench.Result{}, 0
	for range t.rows(query, a, &id, &task.TaskID, &task.Group, &task.Repeat, &run, &data, &solution, &task.TaskHash, &task.DataHash, &outdated) {
		read++
		if read == batch {
			next = id
		}
		if !wanted(task.TaskID) {
			continue
		}
		r := new(bench.Result)
		if len(data) > 0 {
			t.decode(data, r, "the result of task "+task.TaskID)
		}
		r.Job = t.inRun(task, run)
		r.Solution, r.Outdated = string(solution), outdated
		r.Trajectory.Steps = nil
		if f.NoTrajectories {
			r.Trajectory.System, r.Trajectory.Earlier = "", nil
		}
		page[id] = r
	}
	if len(page) > 0 {
		t.readChildren(page, !f.NoTrajectories)
	}
	return page, next
}

// readChildren gives results their calls and, if wanted, their steps.
func (t *tx) readChildren(results map[int64]*bench.Result, steps bool) {
	var a args
	where := " WHERE TRUE" + in(&a, "result", slices.Collect(maps.Keys(results)))
	var id int64
	var discarded bool
	var data []byte
	const calls = "SELECT result, c.attempt <> r.attempt, c.data FROM calls c JOIN results r ON r.id = c.result"
	for range t.rows(calls+where+" ORDER BY result, c.attempt, number", a, &id, &discarded, &data) {
		t.appendCall(results[id], data, discarded)
	}
	for _, r := range results {
		// The sums that were saved lack the calls of attempts that were killed.
		if slices.ContainsFunc(r.Calls, func(c bench.Call) bool { return c.Discarded }) {
			r.SetCalls(r.Calls)
		}
	}
	if !steps {
		return
	}
	for range t.rows("SELECT result, data FROM steps"+where+" ORDER BY result, number", a, &id, &data) {
		var step agent.Step
		t.decode(data, &step, "a step")
		results[id].Trajectory.Steps = append(results[id].Trajectory.Steps, step)
	}
}

// appendCall gives r a stored call, which may be of another attempt than r's own.
func (t *tx) appendCall(r *bench.Result, data []byte, otherAttempt bool) {
	var call bench.Call
	t.decode(data, &call, "a call")
	if call.Judge {
		r.Judging = append(r.Judging, call)
		return
	}
	call.Discarded = call.Discarded || otherAttempt
	r.Calls = append(r.Calls, call)
}

// inRun returns the job that has the task and the repeat of task, and the rest
// of a stored run.
func (t *tx) inRun(task bench.Job, run []byte) (job bench.Job) {
	t.decode(run, &job, "the run of task "+task.TaskID)
	job.TaskID, job.Group, job.Repeat = task.TaskID, task.Group, task.Repeat
	job.TaskHash, job.DataHash = task.TaskHash, cmp.Or(task.DataHash, job.DataHash)
	return job
}

// where returns the filter's conditions, each after an AND.
func (f Filter) where(a *args) string {
	text := in(a, "u.suite", f.Suites) + in(a, "u.model", f.Models) + in(a, "u.scaffold", f.Scaffolds) +
		in(a, "r.task_id", f.TaskIDs) + in(a, "r.run", f.Runs) + in(a, "r.job", f.Keys) + in(a, "r.status", f.Statuses)
	text += in(a, "r.repeat", f.Repeats)
	if f.Plan != "" {
		text += " AND EXISTS (SELECT 1 FROM plans WHERE result = r.id AND plan = " + bind(a, f.Plan) + ")"
	}
	if !f.Planned {
		text += " AND r.status <> ''"
	}
	return text
}

// in returns the condition that column is one of values, or nothing without values.
func in[T any](a *args, column string, values []T) string {
	if len(values) == 0 {
		return ""
	}
	return " AND " + column + " IN (" + bind(a, values...) + ")"
}
