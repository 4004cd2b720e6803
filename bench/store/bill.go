package store

import (
	"context"
	"encoding/json"

	"github.com/agentsmith/agentsmith/bench"
)

// Charge records a model call and adds it to its plan's bill, once.
func (db *DB) Charge(ctx context.Context, c bench.Charge) (receipt bench.Receipt, err error) {
	err = db.write(ctx, func(t tx) error {
		id, err := t.resultID(c.Job)
		if err != nil {
			return err
		}
		added, err := t.addCall(id, nanos(c.Attempt), c.Number, c.Call)
		if receipt.Duplicate = !added; err != nil || !added {
			return err
		}
		s := bench.Spending{}.Add(c.Call.Usage)
		_, err = t.exec(`INSERT INTO bills (plan, model, dollars, priced, unpriced) VALUES ($1, $2, $3, $4, $5)
			ON CONFLICT (plan, model) DO UPDATE SET dollars = bills.dollars + excluded.dollars,
				priced = bills.priced + excluded.priced, unpriced = bills.unpriced + excluded.unpriced`,
			c.Plan, c.Job.Model, s.Dollars, s.Priced, s.Unpriced)
		return err
	})
	return receipt, err
}

func (t tx) addCall(result, attempt int64, number int, call bench.Call) (added bool, err error) {
	data, err := json.Marshal(call)
	if err != nil {
		return false, err
	}
	u := call.Usage
	n, err := t.exec(`INSERT INTO calls (result, attempt, number, requests, input_tokens, output_tokens, cached_tokens,
			reasoning_tokens, estimated, dollars, data)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11) ON CONFLICT DO NOTHING`,
		result, attempt, number, call.Attempts, u.Input, u.Output, u.Cached, u.Reasoning, u.Estimated, u.Dollars, string(data))
	return n > 0, err
}

// openBill sets a plan's bill to what its jobs have cost, under any plan.
func (t tx) openBill(plan string) error {
	if _, err := t.exec("DELETE FROM bills WHERE plan = $1", plan); err != nil {
		return err
	}
	_, err := t.exec(`INSERT INTO bills (plan, model, dollars, priced, unpriced)
		SELECT p.plan, u.model, COALESCE(SUM(c.dollars), 0),
			SUM(CASE WHEN c.dollars IS NULL THEN 0 ELSE c.input_tokens + c.output_tokens END),
			SUM(CASE WHEN c.dollars IS NULL THEN c.input_tokens + c.output_tokens ELSE 0 END)
		FROM plans p JOIN results r ON r.id = p.result JOIN runs u ON u.id = r.run JOIN calls c ON c.result = r.id
		WHERE p.plan = $1 GROUP BY p.plan, u.model`, plan)
	return err
}

// Bill returns what a plan has cost, in every process that works on it.
func (db *DB) Bill(ctx context.Context, plan bench.Plan) (bench.Bill, error) {
	bill := bench.Bill{Models: map[string]bench.Spending{}}
	var model string
	var s bench.Spending
	err := db.read(ctx, func(t tx) error {
		return t.each("SELECT model, dollars, priced, unpriced FROM bills WHERE plan = $1", args{plan.ID},
			[]any{&model, &s.Dollars, &s.Priced, &s.Unpriced}, func() error { bill.Models[model] = s; return nil })
	})
	return bill, err
}
