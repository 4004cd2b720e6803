package store

import (
	"context"

	"github.com/agentsmith/agentsmith/bench"
)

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
