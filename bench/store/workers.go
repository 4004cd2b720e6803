package store

import (
	"context"

	"github.com/agentsmith/agentsmith/bench"
)

// This file holds what processes need in order to share a plan: its configuration, its
// jobs by position, and leases. The configuration's table is called terms, since a
// schema that has been released never changes.

// SetConfig stores config, as JSON, with the plan of that ID. It is whatever those
// who work on the plan elsewhere need to know besides its jobs.
func (db *DB) SetConfig(ctx context.Context, plan string, config any) error {
	return db.write(ctx, func(t *tx) {
		t.exec("INSERT INTO terms (plan, data) VALUES ($1, $2) ON CONFLICT (plan) DO UPDATE SET data = excluded.data", plan, t.encode(config))
	})
}

// Config decodes what [DB.SetConfig] has stored into the variable at config.
func (db *DB) Config(ctx context.Context, plan string, config any) (found bool, err error) {
	err = db.read(ctx, func(t *tx) {
		var data []byte
		found = t.row("SELECT data FROM terms WHERE plan = $1", args{plan}, &data)
		if found {
			t.decode(data, config, "the experiment "+plan)
		}
	})
	return found, err
}

// Jobs returns the jobs [from:to] of the plan of that ID.
func (db *DB) Jobs(ctx context.Context, plan string, from, to int) (jobs []bench.Job, err error) {
	const query = `SELECT r.task_id, r.task_group, r.repeat, r.task_hash, r.data_hash, u.data
		FROM plans p JOIN results r ON r.id = p.result JOIN runs u ON u.id = r.run
		WHERE p.plan = $1 AND p.position >= $2 AND p.position < $3 ORDER BY p.position`
	err = db.read(ctx, func(t *tx) {
		jobs = nil
		var task bench.Job
		var run []byte
		for range t.rows(query, args{plan, from, to}, &task.TaskID, &task.Group, &task.Repeat, &task.TaskHash, &task.DataHash, &run) {
			jobs = append(jobs, t.inRun(task, run))
		}
	})
	return jobs, err
}

// Lease takes, renews or ends the lease on a job.
func (db *DB) Lease(ctx context.Context, l bench.Lease) (granted bool, err error) {
	// The clocks of the machines that share a server may differ.
	now := "unixepoch('subsec')"
	if db.postgres {
		now = "EXTRACT(EPOCH FROM clock_timestamp())::float8"
	}
	if l.For <= 0 {
		return true, db.write(ctx, func(t *tx) { t.exec("DELETE FROM leases WHERE job = $1 AND holder = $2", l.Job.Key(), l.Holder) })
	}
	err = db.write(ctx, func(t *tx) {
		granted = t.exec(`INSERT INTO leases (job, holder, expires) VALUES ($1, $2, `+now+` + $3)
			ON CONFLICT (job) DO UPDATE SET holder = excluded.holder, expires = excluded.expires
			WHERE leases.holder = excluded.holder OR leases.expires < `+now, l.Job.Key(), l.Holder, l.For.Seconds())
	})
	return granted, err
}
