package agent

import (
	"context"
	"errors"
	"slices"
	"strings"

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
