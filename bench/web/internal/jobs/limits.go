package jobs

// This file bounds a round, and words how it has ended.

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/agent/repo"
	"github.com/agentsmith/agentsmith/bench/web/internal/state"
	"github.com/agentsmith/agentsmith/internal/show"
)

// Defaults returns the limits of a round whose request leaves them zero.
func (s *Service) Defaults(project bool) agent.Limits {
	defaults := repo.DefaultLimits()
	if project { // a first version and three repairs; the generator sizes replies itself
		defaults.Steps, defaults.ReplyTokens, defaults.ObservationBytes = 4, 0, 0
	}
	return s.config.Runner.Limits.Or(defaults)
}

// runner returns the configured one with the round's model, limits and hooks.
func (r *run) runner() agent.Runner {
	runner := r.s.config.Runner
	asked := agent.Limits{Dollars: r.request.Dollars, Steps: r.request.Steps, Time: time.Duration(r.request.Minutes * float64(time.Minute))}
	runner.Provider, runner.Executor, runner.Limits = r.model, nil, asked.Or(r.s.Defaults(r.repo.ID == 0))
	runner.Hooks = agent.JoinHooks(runner.Hooks, r.hooks())
	return runner
}

// A capError says that today's spending has reached the cap.
type capError struct{ spent, limit float64 }

func (e capError) Error() string {
	return fmt.Sprintf("the daily cap of %s is reached, with %s spent today. No model is called until midnight, or until the workspace is started with a higher --daily-cap",
		show.Dollars(e.limit), show.Dollars(e.spent))
}

// CheckCap returns an error if no model may be called.
func (s *Service) CheckCap() error {
	today, err := s.DB.Today()
	if err == nil && today.Dollars >= s.config.DailyCap {
		return capError{today.Dollars, s.config.DailyCap}
	}
	return err
}

// mayAsk reports why the next request must not be sent.
func (r *run) mayAsk() error {
	r.mu.Lock()
	trouble, unpriced := r.trouble, r.unpriced
	r.mu.Unlock()
	switch {
	case trouble != nil:
		return trouble
	case unpriced && !r.s.config.WaiveUnpriced:
		return agent.ErrUnpriced
	}
	return r.s.CheckCap()
}

// An outcome is how a round has ended.
type outcome struct {
	status           state.Status
	verdict, problem string
}

const interruptedVerdict = "The workspace stopped before this round had ended. The work so far is kept."

// outcomeOf returns the end of a round that an error has cut short.
func (r *run) outcomeOf(err error) outcome {
	if capped, ok := errors.AsType[capError](err); ok {
		return outcome{status: state.Capped, verdict: Explain(capped)}
	}
	switch cause := context.Cause(r.ctx); {
	case errors.Is(cause, errStopped):
		return outcome{status: state.Canceled, verdict: "You stopped this round. The work so far is kept."}
	case errors.Is(cause, errClosed):
		return outcome{status: state.Interrupted, verdict: interruptedVerdict}
	case errors.Is(err, agent.ErrUnpriced):
		return outcome{status: state.Failed, problem: "This model's prices are unknown, so a spending limit cannot be enforced. " +
			"Start the workspace with --prices FILE. Or leave the budget empty, and give neither --max-cost nor --daily-cap."}
	}
	return outcome{status: state.Failed, problem: Explain(err)}
}

// limitOf words the limit that has stopped a run, or returns "".
func limitOf(stop agent.Stop, limits agent.Limits) string {
	return map[agent.Stop]string{
		agent.StopSteps:        fmt.Sprintf("its limit on steps (%d)", limits.Steps),
		agent.StopCost:         "its budget of " + show.Dollars(limits.Dollars),
		agent.StopTime:         fmt.Sprintf("its limit on time (%g min)", limits.Time.Minutes()),
		agent.StopInputTokens:  "its limit on input tokens",
		agent.StopOutputTokens: "its limit on output tokens",
		agent.StopContext:      "the size of the model's context",
		agent.StopRepeating:    "the model repeating an action that failed",
		agent.StopUnusable:     "replies from the model that could not be used",
	}[stop]
}
