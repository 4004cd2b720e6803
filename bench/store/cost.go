package store

import (
	"context"
	"time"

	"github.com/agentsmith/agentsmith/bench"
	"github.com/agentsmith/agentsmith/bench/internal/schedule"
)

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
