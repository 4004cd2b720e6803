package agent

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/agentsmith/agentsmith/internal/tokens"
	"github.com/agentsmith/agentsmith/provider"
)

// maxOverflows bounds the retries of a request that the model finds too long.
const maxOverflows = 8

// ask gets the model's next reply, within the limits. The user's prompt, if
// any, follows the history.
func (c *conversation) ask(ctx context.Context, prompt string) (provider.Reply, error) {
	w := &c.window
	var failed provider.Reply // what this step's overflowing calls cost
	for overflows := 0; ; overflows++ {
		req := c.newRequest(ctx)
		input, err := c.fit(&req, prompt)
		if err != nil {
			return failed, err
		}
		reserved, err := c.budget.reserve(ctx, input, req.MaxTokens)
		if err != nil {
			return failed, err
		}
		reply, err := c.budget.send(ctx, c.Provider, req, reserved)
		switch {
		case err == nil:
			w.learn(req, reply)
			return addCost(reply, failed), nil
		case !errors.Is(err, provider.ErrOverflow):
			return failed, stopFor(ctx, StopProvider, err)
		case overflows == maxOverflows:
			return failed, noAnswer(StopContext, "%w", err)
		}
		// First the reply gives way. If that is not enough, the history was the cause.
		w.shortReply = reserved.Output > safeReplyTokens
		if !w.shortReply {
			w.tokens, w.overflow = max(input*3/4, 1), err
		}
		failed = addCost(reply, failed)
	}
}

// newRequest returns the next request without its messages.
func (c *conversation) newRequest(ctx context.Context) provider.Request {
	req := provider.Request{Sampling: c.Sampling, MaxTokens: c.Limits.ReplyTokens}
	if c.window.shortReply {
		req.MaxTokens = safeReplyTokens
	}
	if c.Native {
		req.Tools = c.specs
	} else if !slices.ContainsFunc(c.result.History(), stopMayCut) {
		req.Stop = []string{"\n" + observationLabel}
	}
	ctx = context.WithValue(ctx, inRequestKey{}, true)
	if c.Hooks.OnDelta != nil {
		req.OnDelta = func(d provider.Delta) { c.Hooks.OnDelta(ctx, d) }
	}
	if c.Hooks.OnWait != nil {
		req.OnWait = func(w provider.Wait) { c.Hooks.OnWait(ctx, w) }
	}
	return req
}

// stopMayCut reports whether step shows that the stop text does harm: servers
// honour it inside strings and reasoning too. It only saves tokens, since the
// extractor ignores an invented observation anyway.
func stopMayCut(step Step) bool {
	m := step.Reply.Message
	unfinished := step.Action.Unfinished || strings.Count(m.Text, "```")%2 == 1 // not every extractor says so
	return unfinished && step.Reply.Finish == provider.FinishStop || m.Reasoning != "" || step.Reply.Usage.Reasoning > 0
}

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
