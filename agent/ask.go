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
	var failed provider.Reply // what this step's overflowing calls cost
	for overflows := 0; ; overflows++ {
		req, err := c.request(ctx, prompt)
		if err != nil {
			return failed, err
		}
		reply, err := c.Provider.Complete(ctx, req)
		if err == nil {
			c.window.account(req, &reply)
		}
		c.result.Usage = c.result.Usage.Add(reply.Usage)
		c.result.Requests += reply.Attempts
		c.result.Waited += reply.Waited
		reply.Usage = reply.Usage.Add(failed.Usage)
		reply.Attempts += failed.Attempts
		reply.Waited += failed.Waited
		switch {
		case err == nil:
			return reply, nil
		case !errors.Is(err, provider.ErrOverflow):
			return reply, broke(ctx, StopProvider, err)
		case overflows == maxOverflows:
			return reply, giveUp(StopContext, "%w", err)
		}
		// First the reply gives way. If that is not enough, the history was the cause.
		if c.modest = req.MaxTokens > modestReply; !c.modest {
			c.window.overflowed(req, err)
		}
		failed = reply
	}
}

// request builds the next request, or names the limit that forbids it.
func (c *conversation) request(ctx context.Context, prompt string) (provider.Request, error) {
	req := provider.Request{Sampling: c.Sampling}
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
	input, err := c.fit(&req, prompt)
	if err == nil {
		req.MaxTokens, err = c.Limits.afford(c.result, input)
	}
	if c.modest {
		req.MaxTokens = min(req.MaxTokens, modestReply)
	}
	return req, err
}

// stopMayCut reports whether step shows that the stop text does harm: servers
// honour it inside strings and reasoning too. It only saves tokens, since the
// extractor ignores an invented observation anyway.
func stopMayCut(step Step) bool {
	m := step.Reply.Message
	unfinished := step.Action.Unfinished || strings.Count(m.Text, "```")%2 == 1 // not every extractor says so
	return unfinished && step.Reply.Finish == provider.FinishStop || m.Reasoning != "" || step.Reply.Usage.Reasoning > 0
}
