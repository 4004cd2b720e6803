package bench

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"sync"

	"github.com/agentsmith/agentsmith/provider"
)

var (
	// ErrBudget reports that an experiment has reached its cap on dollars.
	ErrBudget = errors.New("the cap on total cost is reached")
	// ErrUnpriced reports a model whose cost is unknown, under a cap on the
	// dollars of the experiment or of a task.
	ErrUnpriced = errors.New("there is a cap on cost, but the model reports no cost: give it prices")
)

// pauses reports whether a job's error would meet every other job of its model
// too: a spent quota, a rejected key or an unknown cost under a cap.
func pauses(err error) bool {
	return errors.Is(err, provider.ErrQuota) || errors.Is(err, provider.ErrAuth) || errors.Is(err, ErrUnpriced)
}

// A Bill is what a plan has cost.
type Bill struct {
	Models map[string]Spending
}

// Spending is what one model has cost.
type Spending struct {
	Dollars float64
	// Priced counts the tokens that Dollars paid for, and Unpriced those whose
	// cost is unknown.
	Priced, Unpriced int
}

// Add returns s with the usage of one more call.
func (s Spending) Add(u provider.Usage) Spending {
	if u.Dollars == nil {
		s.Unpriced += u.Input + u.Output
	} else {
		s.Dollars, s.Priced = s.Dollars+*u.Dollars, s.Priced+u.Input+u.Output
	}
	return s
}

// dollars returns the total to hold against a cap. Tokens of unknown cost count
// at their model's average price as soon as it has one. A model that goes on
// without one is paused.
func (b Bill) dollars() (total float64) {
	for _, s := range b.Models {
		if total += s.Dollars; s.Priced > 0 {
			total += s.Dollars / float64(s.Priced) * float64(s.Unpriced)
		}
	}
	return total
}

// A tally is the [Store] of an experiment without one: it keeps only the bill.
type tally struct {
	mu     sync.Mutex
	models map[string]Spending
}

func (t *tally) Begin(_ context.Context, p Plan) (Progress, error) {
	return Progress{Jobs: make([]Standing, len(p.Jobs))}, nil
}

func (t *tally) Load(_ context.Context, job Job) (Result, error) { return Result{Job: job}, nil }
func (t *tally) Save(context.Context, Result) (Receipt, error)   { return Receipt{}, nil }

func (t *tally) Charge(_ context.Context, c Charge) (Receipt, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.models == nil {
		t.models = map[string]Spending{}
	}
	t.models[c.Job.Model] = t.models[c.Job.Model].Add(c.Call.Usage)
	return Receipt{}, nil
}

func (t *tally) Bill(context.Context, Plan) (Bill, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return Bill{Models: maps.Clone(t.models)}, nil
}

// afford returns an error if the trial's plan may spend no more.
func (t Trial) afford(ctx context.Context) error {
	if t.MaxDollars == 0 {
		return nil
	}
	bill, err := keep(ctx, t.Store.Bill, Plan{ID: t.Plan})
	if spent := bill.dollars(); err == nil && spent >= t.MaxDollars {
		return fmt.Errorf("%w: $%.4f is spent of $%.4f", ErrBudget, spent, t.MaxDollars)
	}
	return err
}
