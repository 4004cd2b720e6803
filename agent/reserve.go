package agent

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/agentsmith/agentsmith/internal/loop"
	"github.com/agentsmith/agentsmith/provider"
)

// A reservation is the most that a request in flight may use. Its Dollars are nil if
// its model has not replied yet, since providers report costs and not their prices.
type reservation struct {
	provider.Usage
	rate *rate
}

// A rate is what one model's replies have cost, at their dearest. The budgets' lock guards it.
type rate struct {
	known   bool
	request float64
	token   [len(outputWeights)]float64 // the price of input, by each weight
}

// outputWeights are the least and the most times that a model's output is dearer than its input.
var outputWeights = [...]int{1, 8}

func (r *rate) foresee(input, output int) *float64 {
	if !r.known {
		return nil
	}
	most := r.request
	for i, weight := range outputWeights {
		most = max(most, r.token[i]*float64(input+weight*output))
	}
	return &most
}

func (r *rate) learn(used provider.Usage) {
	if used.Input+used.Output == 0 {
		return
	}
	dollars := *cmp.Or(used.Dollars, new(0.0))
	r.known, r.request = true, max(r.request, dollars)
	for i, weight := range outputWeights {
		r.token[i] = max(r.token[i], dollars/float64(used.Input+weight*used.Output))
	}
}

// rateOf returns the rate of a sub-agent, which is likely to have a model of its own. All
// else within the outermost budget shares the rate of nil. The lock is held.
func (b *Budget) rateOf(sub *subAgent) *rate {
	root := b.chain[len(b.chain)-1]
	if root.rates == nil {
		root.rates = map[*subAgent]*rate{}
	}
	root.rates[sub] = cmp.Or(root.rates[sub], new(rate))
	return root.rates[sub]
}

// inRequestKey marks the context of a hook that a request in flight waits for.
type inRequestKey struct{}

// withoutBudget returns the context for a provider, whose reply reports all that it spent.
func withoutBudget(ctx context.Context) context.Context {
	ctx = context.WithValue(ctx, budgetKey{}, nil)
	ctx = context.WithValue(ctx, inRequestKey{}, nil)
	return loop.WithLimited(ctx, false)
}

// reserve sets tokens aside for a request in b and in all budgets around it. It
// grants less output than is asked for if no more is left. Unless there is an
// error, send must follow.
func (b *Budget) reserve(ctx context.Context, sub *subAgent, input, output int) (*reservation, error) {
	// Settling nothing wakes the loop below, which then sees that ctx has ended.
	stop := context.AfterFunc(ctx, func() { b.settle(nil, provider.Reply{}) })
	defer stop()
	b.settled.L.Lock()
	defer b.settled.L.Unlock()
	rate := b.rateOf(sub)
	for {
		for _, each := range b.chain {
			if err := each.Limits.validate(); err != nil {
				return nil, loop.Stop(StopInvalid, err)
			}
			affordable, err := each.Limits.afford(each.spent, input, output)
			if err != nil {
				return nil, err
			}
			output = affordable
		}
		r := &reservation{provider.Usage{Input: input, Output: output, Dollars: rate.foresee(input, output)}, rate}
		crowded := slices.ContainsFunc(b.chain, func(each *Budget) bool { return !each.hasRoom(r) })
		if !crowded || ctx.Value(inRequestKey{}) != nil { // a hook would wait for the request that waits for it
			for _, each := range b.chain {
				each.flying = append(each.flying, r)
			}
			return r, nil
		}
		if ctx.Err() != nil {
			return nil, stopFor(ctx, StopCanceled, ctx.Err())
		}
		// Most replies use little of what was reserved, so to refuse now would waste the budget.
		b.settled.Wait()
	}
}

// hasRoom reports whether b keeps its limits if r and the requests in flight use all that
// they reserve. At most one of them may have an unknown cost, so that a limit on dollars
// is passed by no more than one request.
func (b *Budget) hasRoom(r *reservation) bool {
	if len(b.flying) == 0 {
		return true
	}
	input, output, dollars, unknown := b.spent.Usage.Input, b.spent.Usage.Output, *cmp.Or(b.spent.priced.Dollars, new(0.0)), 0
	for _, each := range append(slices.Clip(b.flying), r) {
		input, output = input+each.Input, output+each.Output
		if each.Dollars == nil {
			unknown++
		} else {
			dollars += *each.Dollars
		}
	}
	l := b.Limits
	return (l.InputTokens == 0 || input <= l.InputTokens) && (l.OutputTokens == 0 || output <= l.OutputTokens) &&
		(l.Dollars == 0 || dollars < l.Dollars && unknown <= 1)
}

// send makes the request for which tokens are reserved, and counts its cost.
func (b *Budget) send(ctx context.Context, p provider.Provider, req provider.Request, reserved *reservation) (reply provider.Reply, err error) {
	// The deadline moves before a wait, or it could pass during the wait.
	var extended time.Duration
	onWait := req.OnWait
	req.OnWait = func(w provider.Wait) {
		if errors.Is(w.Cause, provider.ErrRateLimit) {
			extended += w.Duration
			b.Extend(w.Duration)
		}
		if onWait != nil {
			onWait(w)
		}
	}
	req.MaxTokens = reserved.Output
	defer func() { b.settle(reserved, reply) }() // after a panic too, since others may be waiting
	reply, err = Complete(withoutBudget(ctx), p, req)
	b.Extend(reply.Waited - extended) // a wait can end early
	return reply, err
}

// settle replaces a reservation, which may be nil, with what the request really cost.
func (b *Budget) settle(reserved *reservation, reply provider.Reply) {
	b.settled.L.Lock()
	defer b.settled.L.Unlock()
	if reserved != nil {
		reserved.rate.learn(reply.Usage)
	}
	for _, each := range b.chain {
		each.flying = slices.DeleteFunc(each.flying, func(r *reservation) bool { return r == reserved })
		each.spent = each.spent.add(reply)
	}
	b.settled.Broadcast()
}
