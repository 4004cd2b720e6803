package agent

import "github.com/agentsmith/agentsmith/provider"

// A window decides how much of the history a request holds. It only ever
// shortens, and does so in strides, so that between two strides each request
// starts with the one before it, which providers cache.
type window struct {
	view
	gauge
	tokens   int   // the most that one request may have, if known
	overflow error // the provider's complaint, if tokens was learned from one
}

// recentSteps are spared when history is first shortened.
const recentSteps = 3

// fit fills in the messages of req, and returns the input tokens to expect. It
// shortens the history only if the request would otherwise overflow the context,
// or take more input tokens than the run has left.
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

// overflowed learns that req was too long.
func (w *window) overflowed(req provider.Request, err error) {
	w.tokens, w.overflow = max(w.predict(req)*3/4, 1), err
}
