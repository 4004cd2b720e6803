package agent

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strings"

	"github.com/agentsmith/agentsmith/internal/clip"
	"github.com/agentsmith/agentsmith/internal/loop"
	"github.com/agentsmith/agentsmith/internal/tokens"
	"github.com/agentsmith/agentsmith/provider"
)

// maxOverflows bounds the retries of a request that the model finds too long.
const maxOverflows = 8

// A refusal is a request that the model found too large.
type refusal struct {
	req provider.Request
	err error
}

// covers reports whether req would be refused too, since it is smaller in no way.
func (r refusal) covers(req provider.Request) bool {
	return r.err != nil && req.MaxTokens >= r.req.MaxTokens && imagesIn(req) >= imagesIn(r.req) && tokens.Input(req) >= tokens.Input(r.req)
}

// A past is the history that requests are made from. It grows with the run, so that
// no step has to copy or read all those before it.
type past struct {
	steps      []Step
	stopMayCut bool // as any of them shows
}

// extend adds the steps of r that p lacks. No step changes once a request has followed it.
func (p *past) extend(r Result) {
	known := len(p.steps)
	p.steps = append(p.steps, r.Earlier[min(known, len(r.Earlier)):]...)
	p.steps = append(p.steps, r.Steps[len(p.steps)-len(r.Earlier):]...)
	p.stopMayCut = p.stopMayCut || slices.ContainsFunc(p.steps[known:], stopMayCut)
}

// ask gets the model's reply for the next step, within the limits.
func (c *conversation) ask(ctx context.Context, next Step) (provider.Reply, error) {
	c.past.extend(c.result)
	w := &c.window
	hidden := w.hiddenGiven
	var failed provider.Reply // what this step's overflowing calls cost
	var refused refusal
	for overflows := 0; ; overflows++ {
		req := c.newRequest()
		input, err := c.fit(&req, next, refused)
		if err != nil {
			return failed, err
		}
		reserved, err := c.budget.reserve(ctx, c.sub, input, req.MaxTokens)
		if err != nil {
			return failed, err
		}
		reply, veto, err := c.send(ctx, req, reserved)
		if veto != nil {
			return failed, stopFor(ctx, StopAborted, veto)
		}
		if err == nil {
			w.learn(req, reply)
			if n := w.hiddenGiven - hidden; n > 0 { // the user is not to think that the model has them
				reply.Warnings = append(slices.Clip(reply.Warnings), "to fit the request, it leaves out "+clip.Count(n, "image")+" of the user's")
			}
			return addCost(reply, failed), nil
		}
		if !w.retreat(req, reserved.Usage, reply, err) {
			return failed, stopFor(ctx, StopProvider, err)
		}
		if overflows == maxOverflows {
			return failed, loop.NoAnswer(StopContext, "%w", err)
		}
		failed, refused = addCost(reply, failed), refusal{req, err}
	}
}

// fit fills in the messages of req and bounds its reply, and returns the input tokens
// to expect. It shortens the history only if the request would otherwise overflow the
// context, hold too many images, or take more input tokens than the run has left.
func (c *conversation) fit(req *provider.Request, next Step, refused refusal) (int, error) {
	w, history := &c.window, c.past.steps
	steps := append(history, next) // into room that extend will write over
	limit := cmp.Or(c.Limits.ContextTokens, math.MaxInt)
	room := min(limit, w.room())
	if limits, spent := c.budget.status(); limits.InputTokens > 0 {
		room = min(room, limits.InputTokens-spent.Usage.Input)
	}
	for thinned := false; ; {
		req.Messages = w.messages(c.result.System, history, next)
		input := w.predict(*req)
		req.MaxTokens = w.replyTokens(input, c.Limits.ReplyTokens)
		switch {
		case w.crowded(*req, 1) && w.hideImages(steps):
			thinned = true
		case thinned && w.crowded(*req, 2) && w.hideOldImages(steps): // or the next step would break the cache again
		case w.squeezes(input, c.Limits.ReplyTokens) && w.shortenOld(steps):
		case (input > room || refused.covers(*req)) && w.shorten(steps):
		case refused.covers(*req) && !w.shared: // only the bound on the reply is left to lower
			w.shared = true
		case refused.covers(*req):
			return 0, loop.NoAnswer(StopContext, "%w", refused.err)
		case input > limit:
			return 0, loop.NoAnswer(StopContext, "the request needs about %d tokens and the context holds %d", input, limit)
		default:
			return input, nil // the budget may still refuse it
		}
	}
}

// newRequest returns the next request without what fit fills in.
func (c *conversation) newRequest() provider.Request {
	req := provider.Request{Sampling: c.Sampling}
	if c.Native {
		req.Tools = c.offered()
	} else if !c.Chat && !c.past.stopMayCut { // an answer in prose may have such a line
		req.Stop = []string{"\n" + observationLabel}
	}
	return req
}

// send makes a request between its hooks, unless the first of them has a veto.
func (c *conversation) send(ctx context.Context, req provider.Request, reserved *reservation) (reply provider.Reply, veto, err error) {
	ctx = context.WithValue(ctx, inRequestKey{}, true)
	if c.Hooks.OnDelta != nil {
		req.OnDelta = func(d provider.Delta) { c.Hooks.OnDelta(ctx, d) }
	}
	req.OnWait = func(w provider.Wait) { notify(ctx, c.Hooks.OnWait, w) }
	err = errPanicked
	defer func() { notifyEnd(ctx, c.Hooks.AfterRequest, reply, err) }()
	reply, err = c.budget.send(ctx, provider.Func(func(_ context.Context, req provider.Request) (provider.Reply, error) {
		ctx, veto = derive(ctx, c.Hooks.BeforeRequest, req)
		if veto != nil {
			return provider.Reply{}, veto
		}
		return c.Provider.Complete(withoutBudget(ctx), req)
	}), req, reserved)
	return reply, veto, err
}

// stopMayCut reports whether step shows that the stop text does harm: servers
// honour it inside strings and reasoning too. It only saves tokens, since the
// extractor ignores an invented observation anyway.
func stopMayCut(step Step) bool {
	m := step.Reply.Message
	unfinished := step.Action.Unfinished || strings.Count(m.Text, "```")%2 == 1 // not every extractor says so
	return unfinished && step.Reply.Finish == provider.FinishStop || m.Reasoning != "" || step.Reply.Usage.Reasoning > 0
}
