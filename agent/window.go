package agent

import (
	"github.com/agentsmith/agentsmith/internal/tokens"
	"github.com/agentsmith/agentsmith/provider"
)

// A window decides how much of the history a request holds. It only ever
// shortens, and does so in strides, so that between two strides each request
// starts with the one before it, which providers cache.
type window struct {
	view
	tokens   int   // the most that one request may have, if known
	overflow error // the provider's complaint, if tokens was learned from one
	// The last request's input as the provider counted it and as we did.
	counted, estimated int
}

// recentSteps are spared when history is shortened to stretch the budget.
const recentSteps = 3

// fit fills in the messages of req, shortening the history as the context and
// the budget require, and returns the input tokens to expect.
func (c *conversation) fit(req *provider.Request, prompt string) (int, error) {
	w, steps := &c.window, c.result.History()
	try := func(v view) int {
		req.Messages = v.messages(c.result.System, steps, prompt)
		return w.predict(*req)
	}
	input, room := try(w.view), w.tokens
	if c.Limits.InputTokens > 0 {
		left := c.Limits.InputTokens - c.result.Usage.Input
		if room == 0 || left < room {
			room = max(left, 1)
		}
		// If the budget will not last, shorten early, but only for a saving
		// that is worth the cached prefix.
		shorter := view{short: max(w.short, len(steps)-recentSteps), dropped: w.dropped}
		if input*(c.Limits.Steps-len(c.result.Steps)) > left && shorter != w.view {
			if try(shorter) < input*2/3 {
				w.view = shorter
			}
			input = try(w.view)
		}
	}
	for room > 0 && input > room && w.shorten(len(steps)) {
		input = try(w.view)
	}
	switch {
	case w.tokens == 0 || input <= w.tokens:
		return input, nil
	case w.overflow != nil:
		return 0, giveUp(StopContext, "%w", w.overflow)
	}
	return 0, giveUp(StopContext, "the request needs about %d tokens and the context holds %d", input, w.tokens)
}

// shorten takes the next stride for a history of n steps, if there is one: old
// observations, then old steps, then the last observation.
func (v *view) shorten(n int) bool {
	switch {
	case v.short < n-recentSteps:
		v.short = n - recentSteps
	case v.short < n-1:
		v.short = n - 1
	case v.dropped < n-1:
		v.dropped += (n - v.dropped) / 2
	case v.short < n:
		v.short = n
	default:
		return false
	}
	return true
}

// predict returns the input tokens of req, corrected by the last count.
func (w *window) predict(req provider.Request) int {
	estimate := estimateInput(req)
	if w.counted == 0 {
		return estimate
	}
	if estimate < w.estimated {
		return estimate * w.counted / w.estimated
	}
	return w.counted + (estimate-w.estimated)*5/4 // output is denser than prose
}

// account completes what a provider left out of reply, so that limits bind
// whatever the provider, and learns from the count of its input.
func (w *window) account(req provider.Request, reply *provider.Reply, answered bool) {
	if !answered {
		return
	}
	reply.Attempts = max(reply.Attempts, 1)
	if reply.Usage.Input+reply.Usage.Output == 0 {
		reply.Usage.Input, reply.Usage.Output = estimateInput(req), estimateMessage(reply.Message)
		reply.Usage.Estimated = true
	}
	if reply.Attempts == 1 { // otherwise it may be a sum
		w.counted, w.estimated = reply.Usage.Input, estimateInput(req)
	}
}

// overflowed learns that req was too long.
func (w *window) overflowed(req provider.Request, err error) {
	w.tokens, w.overflow = max(w.predict(req)*3/4, 1), err
}

func estimateInput(req provider.Request) (n int) {
	for _, m := range req.Messages {
		n += estimateMessage(m)
	}
	for _, spec := range req.Tools {
		n += tokens.Estimate(spec.Name) + tokens.Estimate(spec.Description) + tokens.Estimate(string(spec.Schema))
	}
	return n
}

func estimateMessage(m provider.Message) int {
	n := tokens.PerMessage + tokens.Estimate(m.Text)
	for _, call := range m.Calls {
		n += tokens.Estimate(call.Name) + tokens.Estimate(string(call.Args))
	}
	return n
}
