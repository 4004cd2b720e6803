package store

import (
	"context"
	"slices"
	"time"

	"github.com/agentsmith/agentsmith/bench"
)

// Save records a result in place of the job's last one, and reports false if that
// is finished and stays. The result's calls are recorded either way.
func (db *DB) Save(ctx context.Context, r bench.Result) (saved bool, err error) {
	rest := r // what has no column or table of its own
	rest.Job, rest.Solution, rest.Calls, rest.Trajectory.Steps, rest.Outdated = bench.Job{}, "", nil, nil, false
	own := slices.DeleteFunc(slices.Clone(r.Calls), func(c bench.Call) bool { return c.Discarded })
	err = db.write(ctx, func(t *tx) {
		id := t.resultID(r.Job)
		for i, call := range own {
			t.addCall(id, r.Started, i, call)
		}
		saved = t.exec(`UPDATE results SET status = $2, claimed = $3, origin = $4, attempt = $5, solution = $6, data = $7
			WHERE id = $1 AND status IN ('', 'error')`,
			id, string(r.Verdict.Status), r.Claimed, string(r.Origin), nanos(r.Started), []byte(r.Solution), t.encode(rest))
		if !saved {
			return
		}
		t.exec("DELETE FROM steps WHERE result = $1", id)
		for i, step := range r.Trajectory.Steps {
			t.exec("INSERT INTO steps (result, number, outcome, data) VALUES ($1, $2, $3, $4)", id, i+1, string(step.Outcome), t.encode(step))
		}
	})
	return saved && err == nil, err
}

// resultID returns the row of a job, which it makes if no plan has.
func (t *tx) resultID(job bench.Job) (id int64) {
	const query = "SELECT id FROM results WHERE job = $1"
	if !t.row(query, args{job.Key()}, &id) {
		t.addJobs(job)
		t.row(query, args{job.Key()}, &id)
	}
	return id
}

// nanos returns the key of the attempt that started at t. UnixNano is undefined for
// the zero time.
func nanos(t time.Time) int64 {
	if t.IsZero() {
		return 0
	}
	return t.UnixNano()
}
