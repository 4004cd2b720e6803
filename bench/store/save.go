package store

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"slices"
	"time"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/bench"
)

// Save records a result in place of the job's last one, unless that is
// finished. Its calls join the bill either way.
func (db *DB) Save(ctx context.Context, r bench.Result) (receipt bench.Receipt, err error) {
	rest := r
	rest.Job, rest.Solution, rest.Calls, rest.Trajectory.Steps, rest.Outdated = bench.Job{}, "", nil, nil, false
	data, err := json.Marshal(rest)
	if err != nil {
		return receipt, db.wrap(err)
	}
	own := slices.DeleteFunc(slices.Clone(r.Calls), func(c bench.Call) bool { return c.Discarded })
	err = db.write(ctx, func(t tx) error {
		id, err := t.resultID(r.Job)
		if err != nil {
			return err
		}
		for i, call := range own {
			if _, err := t.addCall(id, nanos(r.Started), i, call); err != nil {
				return err
			}
		}
		n, err := t.exec(`UPDATE results SET status = $2, claimed = $3, origin = $4, attempt = $5, solution = $6, data = $7
			WHERE id = $1 AND status IN ('', 'error')`,
			id, string(r.Verdict.Status), r.Claimed, string(r.Origin), nanos(r.Started), []byte(r.Solution), string(data))
		if receipt.Duplicate = n == 0; err != nil || n == 0 {
			return err
		}
		return t.setSteps(id, r.Trajectory.Steps)
	})
	return receipt, err
}

func (t tx) setSteps(result int64, steps []agent.Step) error {
	if _, err := t.exec("DELETE FROM steps WHERE result = $1", result); err != nil {
		return err
	}
	for i, step := range steps {
		data, err := json.Marshal(step)
		if err != nil {
			return err
		}
		if _, err := t.exec("INSERT INTO steps (result, number, outcome, data) VALUES ($1, $2, $3, $4)",
			result, i+1, string(step.Outcome), string(data)); err != nil {
			return err
		}
	}
	return nil
}

// resultID returns the row of a job, which it makes if no plan has.
func (t tx) resultID(job bench.Job) (id int64, err error) {
	find := func() error {
		return t.sql.QueryRowContext(t.ctx, "SELECT id FROM results WHERE job = $1", job.Key()).Scan(&id)
	}
	if err = find(); errors.Is(err, sql.ErrNoRows) {
		if _, err = t.addJobs(job); err == nil {
			err = find()
		}
	}
	return id, err
}

func nanos(t time.Time) int64 {
	if t.IsZero() {
		return 0
	}
	return t.UnixNano()
}
