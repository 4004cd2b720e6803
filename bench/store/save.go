package store

import (
	"context"
	"slices"
	"time"

	"github.com/agentsmith/agentsmith/bench"
	"github.com/agentsmith/agentsmith/bench/internal/schedule"
)

// Save records a result in place of the job's last one, and reports false if that
// is finished and stays. The result's calls are recorded either way.
func (db *DB) Save(ctx context.Context, r bench.Result) (saved bool, err error) {
	run, images := takeImages(r.Trajectory)
	r.Trajectory = run
	rest := r // what has no column or table of its own
	rest.Job, rest.Solution, rest.Calls, rest.Judging, rest.Trajectory.Steps, rest.Outdated = bench.Job{}, "", nil, nil, nil, false
	own := slices.DeleteFunc(slices.Clone(r.Calls), func(c bench.Call) bool { return c.Discarded })
	err = db.write(ctx, func(t *tx) {
		id := t.resultID(r.Job)
		for i, call := range own {
			t.addCall(id, r.Started, i, call)
		}
		for _, call := range r.Judging {
			call.Judge = true
			t.addCall(id, call.Started, 0, call)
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
		t.saveImages(id, images)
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

// Charge records a model call and adds it to its plan's cost. It reports false for
// one that it has recorded before.
func (db *DB) Charge(ctx context.Context, c schedule.Charge[bench.Job, bench.Call]) (added bool, err error) {
	err = db.write(ctx, func(t *tx) {
		added = t.addCall(t.resultID(c.Job), c.Attempt, c.Number, c.Call)
		if added {
			cost := schedule.Cost{}.Add(c.Call.Usage)
			t.exec(`INSERT INTO bills (plan, model, dollars, priced, unpriced) VALUES ($1, $2, $3, $4, $5)
				ON CONFLICT (plan, model) DO UPDATE SET dollars = bills.dollars + excluded.dollars,
					priced = bills.priced + excluded.priced, unpriced = bills.unpriced + excluded.unpriced`,
				c.Plan, c.Job.Model, cost.Dollars, cost.Priced, cost.Unpriced)
		}
	})
	return added, err
}

// addCall reports whether the call was new.
func (t *tx) addCall(result int64, attempt time.Time, number int, call bench.Call) bool {
	u := call.Usage
	return t.exec(`INSERT INTO calls (result, attempt, number, requests, input_tokens, output_tokens, cached_tokens,
			reasoning_tokens, estimated, dollars, data)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11) ON CONFLICT DO NOTHING`,
		result, nanos(attempt), number, call.Attempts, u.Input, u.Output, u.Cached, u.Reasoning, u.Estimated, u.Dollars, t.encode(call))
}

// resetCost sets a plan's running totals to what its jobs have cost, under any
// plan. The totals spare each model call a sum over all the calls before it.
func (t *tx) resetCost(plan string) {
	t.exec("DELETE FROM bills WHERE plan = $1", plan)
	t.exec(`INSERT INTO bills (plan, model, dollars, priced, unpriced)
		SELECT p.plan, u.model, COALESCE(SUM(c.dollars), 0),
			SUM(CASE WHEN c.dollars IS NULL THEN 0 ELSE c.input_tokens + c.output_tokens END),
			SUM(CASE WHEN c.dollars IS NULL THEN c.input_tokens + c.output_tokens ELSE 0 END)
		FROM plans p JOIN results r ON r.id = p.result JOIN runs u ON u.id = r.run JOIN calls c ON c.result = r.id
		WHERE p.plan = $1 GROUP BY p.plan, u.model`, plan)
}

// Spent returns the dollars to hold against the cap of the plan of that ID: what it
// has cost in every process that works on it.
func (db *DB) Spent(ctx context.Context, plan string) (dollars float64, err error) {
	err = db.read(ctx, func(t *tx) {
		dollars = 0
		var c schedule.Cost
		for range t.rows("SELECT dollars, priced, unpriced FROM bills WHERE plan = $1", args{plan}, &c.Dollars, &c.Priced, &c.Unpriced) {
			dollars += c.Estimate()
		}
	})
	return dollars, err
}
