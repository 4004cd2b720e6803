package agent

import (
	"cmp"
	"maps"
	"math"

	"github.com/agentsmith/agentsmith/internal/tokens"
	"github.com/agentsmith/agentsmith/provider"
)

// A window decides how much of the history a request holds. It only ever
// shortens, and does so in strides, so that between two strides each request
// starts with the one before it, which providers cache.
type window struct {
	view
	tokens     int   // the most that one request may have, if known
	overflow   error // the provider's error, if tokens was learned from one
	shortReply bool  // replies are bounded by safeReplyTokens, to fit the context

	// Of the last request whose input the provider counted.
	sent      map[string]int // how often it held each text
	counted   int
	estimated int // our own estimate of the same input
}

// recentSteps are spared when history is first shortened.
const recentSteps = 3

// fit fills in the messages of req, and returns the input tokens to expect. It
// shortens the history only if the request would otherwise overflow the context,
// or take more input tokens than the run has left.
func (c *conversation) fit(req *provider.Request, prompt string) (int, error) {
	w, steps := &c.window, c.result.History()
	room := cmp.Or(w.tokens, math.MaxInt)
	if limits, spent := c.budget.status(); limits.InputTokens > 0 {
		room = min(room, limits.InputTokens-spent.Usage.Input)
	}
	for {
		req.Messages = w.messages(c.result.System, steps, prompt)
		input := w.predict(*req)
		switch {
		case input > room && w.shorten(len(steps)):
			continue
		case w.tokens == 0 || input <= w.tokens:
			return input, nil // the budget may still refuse it
		case w.overflow != nil:
			return 0, noAnswer(StopContext, "%w", w.overflow)
		}
		return 0, noAnswer(StopContext, "the request needs about %d tokens and the context holds %d", input, w.tokens)
	}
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

// templateTokens is room for what a chat template puts before the first message.
const templateTokens = 80

// predict returns the input tokens to expect of req, and errs on the high side. It
// trusts the provider's count for the texts that an earlier request held.
func (w *window) predict(req provider.Request) int {
	var known, fresh int
	sent := maps.Clone(w.sent)
	for _, text := range inputTexts(req) {
		if sent[text] > 0 {
			sent[text]--
			known += tokens.PerMessage + tokens.Estimate(text)
		} else {
			fresh += 2*tokens.PerMessage + tokens.High(text)
		}
	}
	if w.counted == 0 {
		return templateTokens + fresh
	}
	// What remains of a shortened history may be denser than what has gone.
	return min(w.counted, int(1.1*float64(w.counted)*float64(known)/float64(w.estimated))) + fresh
}

// learn remembers how the provider counted the input of req.
func (w *window) learn(req provider.Request, reply provider.Reply) {
	if reply.Attempts > 1 || reply.Usage.Input <= 0 { // the count may be a sum
		return
	}
	w.sent, w.counted, w.estimated = map[string]int{}, reply.Usage.Input, 0
	for _, text := range inputTexts(req) {
		w.sent[text]++
		w.estimated += tokens.PerMessage + tokens.Estimate(text)
	}
}

// inputTexts returns each message and each tool of req as a text.
func inputTexts(req provider.Request) (texts []string) {
	for _, m := range req.Messages {
		for _, call := range m.Calls {
			m.Text += " " + call.Name + " " + string(call.Args)
		}
		texts = append(texts, m.Text)
	}
	for _, spec := range req.Tools {
		texts = append(texts, spec.Name+" "+spec.Description+" "+string(spec.Schema))
	}
	return texts
}
