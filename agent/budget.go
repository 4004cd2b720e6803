package agent

import (
	"cmp"
	"context"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/agentsmith/agentsmith/internal/loop"
	"github.com/agentsmith/agentsmith/internal/tokens"
	"github.com/agentsmith/agentsmith/provider"
)

// A Budget holds limits on tokens, dollars and time, and counts what is spent
// against them. It travels in a context, and binds every [Runner] and every call
// of [Complete] that is given that context.
//
// Each run starts a budget of its own, which its tools, checks and hooks share.
// Start one yourself to bound several runs together. Budgets nest: a request must
// fit all those around it, and counts once in each.
//
// Once started, a Budget is safe for concurrent use. A request that might not fit
// beside those in flight waits for them, so that together they keep the limits.
type Budget struct {
	// Limits gives the bounds on tokens, dollars and time. Its fields for steps, the
	// context and observations concern a single run, and are ignored here. A negative
	// limit forbids every request.
	Limits Limits
	// ExcludeWaits stops the clock during waits on rate limits, and lets [Budget.Extend]
	// move the deadline. The context's Deadline method does not report a deadline that can
	// move.
	ExcludeWaits bool

	chain []*Budget // this budget, then those around it
	// settled is signalled when a request ends. Nested budgets share it, and its
	// lock guards the fields below in all of them.
	settled  *sync.Cond
	spent    spending
	flying   []*reservation      // the requests in flight
	rates    map[*subAgent]*rate // only in the outermost budget
	elapsed  time.Duration       // before the run was suspended
	timer    *time.Timer         // nil if the context has the deadline
	movable  bool                // by Extend
	deadline time.Time
	ended    chan struct{} // closed when the timer has fired, or the work is done
}

// spending is what a budget's requests have cost.
type spending struct {
	provider.Reply // only its usage, attempts and waits
	// priced is the part of the usage whose cost is known. One call without a price
	// makes the whole cost unknown, and must not lift the limit from the others.
	priced   provider.Usage
	unpriced string // the model of the latest call without a price
}

func (s spending) add(reply provider.Reply) spending {
	s.Reply = addCost(s.Reply, reply)
	if reply.Usage.Dollars != nil {
		s.priced = s.priced.Add(reply.Usage)
	} else {
		s.unpriced = cmp.Or(reply.Model, s.unpriced)
	}
	return s
}

type budgetKey struct{}

// Start starts the clock, and returns a context that carries b and ends when the
// time is up. Call it once, and call cancel when the work is done.
func (b *Budget) Start(ctx context.Context) (_ context.Context, cancel context.CancelFunc) {
	b.chain = []*Budget{b}
	b.settled = sync.NewCond(new(sync.Mutex))
	if outer, ok := ctx.Value(budgetKey{}).(*Budget); ok {
		b.chain = append(b.chain, outer.chain...)
		b.settled = outer.settled
	}
	ctx = context.WithValue(ctx, budgetKey{}, b)
	if l := b.Limits; l.InputTokens != 0 || l.OutputTokens != 0 || l.Dollars != 0 || l.Time != 0 {
		ctx = loop.WithLimited(ctx, true)
	}
	limit := b.Limits.Time
	if limit <= 0 {
		return ctx, func() {}
	}
	left := limit - b.elapsed
	outer := slices.IndexFunc(b.chain, func(o *Budget) bool { return o.timer != nil && o.Limits.Time <= limit })
	if outer < 0 && !b.ExcludeWaits && (b.elapsed == 0 || left <= 0) { // a resumed run may pause
		return context.WithTimeout(ctx, left)
	}
	b.movable = outer >= 0 && b.chain[outer].movable || b.ExcludeWaits
	ctx, cancelCause := context.WithCancelCause(ctx)
	b.ended = make(chan struct{})
	closeEnded := sync.OnceFunc(func() { close(b.ended) })
	b.deadline = time.Now().Add(left)
	b.timer = time.AfterFunc(left, func() {
		// This clock must not run out while an outer one that is as tight stands. It is
		// still needed, since context.WithoutCancel may have cut ctx loose from that one.
		if outer >= 0 {
			<-b.chain[outer].ended
		}
		cancelCause(context.DeadlineExceeded)
		closeEnded()
	})
	return ctx, func() {
		b.timer.Stop()
		cancelCause(nil)
		closeEnded()
	}
}

// Extend moves the deadline of b, and of the budgets around it, by d, which may be
// negative. It affects only those that exclude waits and still have time.
func (b *Budget) Extend(d time.Duration) {
	b.settled.L.Lock()
	defer b.settled.L.Unlock()
	for _, each := range b.chain {
		if each.movable && each.timer.Stop() {
			each.restart(d)
		}
	}
}

// pause stops the clock of a resumed run until unpause is called, which says for how long.
func (b *Budget) pause() (unpause func() time.Duration) {
	b.settled.L.Lock()
	defer b.settled.L.Unlock()
	start, stopped := time.Now(), b.timer != nil && b.timer.Stop()
	return func() time.Duration {
		b.settled.L.Lock()
		defer b.settled.L.Unlock()
		paused := time.Since(start)
		if stopped {
			b.restart(paused)
		}
		return paused
	}
}

// restart moves the deadline by d, and starts the stopped timer again. The lock is held.
func (b *Budget) restart(d time.Duration) {
	b.deadline = b.deadline.Add(d)
	b.timer.Reset(time.Until(b.deadline))
}

// Usage returns what has been spent of b, which must have been started.
func (b *Budget) Usage() provider.Usage {
	_, spent := b.status()
	return spent.Usage
}

// status returns what b has spent, and its limits as they stand: each is lowered to
// what the budgets around b leave for it. It serves to plan and to tell the model,
// while reserve does the enforcing.
func (b *Budget) status() (Limits, spending) {
	b.settled.L.Lock()
	defer b.settled.L.Unlock()
	l, own := b.Limits, b.spent.Usage
	for _, outer := range b.chain[1:] {
		all := outer.spent.Usage
		l.InputTokens = tighter(l.InputTokens, outer.Limits.InputTokens, all.Input-own.Input)
		l.OutputTokens = tighter(l.OutputTokens, outer.Limits.OutputTokens, all.Output-own.Output)
		// The time that is left would differ in a replay, whose prompts must be those recorded.
		l.Time = tighter(l.Time, outer.Limits.Time, 0)
		l.ReplyTokens = cmp.Or(l.ReplyTokens, outer.Limits.ReplyTokens)
		elsewhere := *cmp.Or(outer.spent.priced.Dollars, new(0.0)) - *cmp.Or(b.spent.priced.Dollars, new(0.0))
		if dollars := tighter(l.Dollars, outer.Limits.Dollars, elsewhere); dollars != l.Dollars {
			l.Dollars = math.Round(dollars*1e12) / 1e12 // the model is not to read a subtraction's rounding error
			l.WaiveUnpriced = outer.Limits.WaiveUnpriced
		}
	}
	return l, b.spent
}

// tighter returns the lower of own and of what others have left of outer, where
// zero is no limit.
func tighter[T int | float64 | time.Duration](own, outer, spentByOthers T) T {
	if outer == 0 || own != 0 && own < outer-spentByOthers {
		return own
	}
	return outer - spentByOthers
}

// Complete asks p for a reply within the budget that ctx carries, if any. It is for
// model calls beside a [Runner]'s own, as in a tool or a judge.
//
// A request that does not fit by an estimate of its input is not sent: the error
// matches [ErrNoAnswer] or [ErrUnpriced]. Under a limit on output or cost, MaxTokens
// defaults to [Limits.ReplyTokens] and is lowered to what is left. If p reports no
// usage, the reply gets an estimate, so that limits bind whatever the provider.
//
// The context that p is given carries no budget, since p's reply reports all that it
// spent. So a call counts once even if p itself uses Complete or a Runner. The
// callbacks of req must make no request with ctx: it might wait for req to end, while
// req waits for the callback.
func Complete(ctx context.Context, p provider.Provider, req provider.Request) (provider.Reply, error) {
	if b, ok := ctx.Value(budgetKey{}).(*Budget); ok {
		if l, _ := b.status(); l.OutputTokens > 0 || l.Dollars > 0 {
			req.MaxTokens = cmp.Or(req.MaxTokens, l.ReplyTokens, loop.SafeReplyTokens)
		}
		reserved, err := b.reserve(ctx, nil, tokens.Input(req), req.MaxTokens)
		if err != nil {
			return provider.Reply{}, err
		}
		return b.send(ctx, p, req, reserved)
	}
	reply, err := p.Complete(ctx, req)
	if err != nil {
		return reply, err
	}
	reply.Attempts = max(reply.Attempts, 1)
	if reply.Usage.Input+reply.Usage.Output == 0 {
		reply.Usage.Input = tokens.Input(req)
		reply.Usage.Output = tokens.PerMessage + tokens.Output(reply.Message)
		reply.Usage.Estimated = true
	}
	return reply, nil
}

// addCost returns reply with the usage, attempts and waits of other added.
func addCost(reply, other provider.Reply) provider.Reply {
	reply.Usage = reply.Usage.Add(other.Usage)
	reply.Attempts += other.Attempts
	reply.Waited += other.Waited
	return reply
}
