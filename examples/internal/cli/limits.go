package cli

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/bench"
	"github.com/agentsmith/agentsmith/provider"
)

var limitNames = map[agent.Stop]string{
	agent.StopSteps:        "the limit on steps (--max-iterations)",
	agent.StopInputTokens:  "the limit on input tokens (--max-input-tokens)",
	agent.StopOutputTokens: "the limit on output tokens (--max-output-tokens)",
	agent.StopCost:         "the limit on cost (--max-cost)",
	agent.StopTime:         "the limit on time (--timeout)",
	agent.StopContext:      "the size of the model's context (--context-tokens)",
}

// Limit names the limit that ended a run, with its flag, or returns "".
func Limit(run agent.Result) string {
	if n := len(run.Steps); n > 0 && (run.Stop == agent.StopUnusable || run.Stop == agent.StopSteps && n == 1) &&
		run.Steps[n-1].Reply.Finish == provider.FinishLength {
		return "the limit on one reply (--max-reply-tokens)"
	}
	return limitNames[run.Stop]
}

// Stops counts the tasks that each limit has ended.
type Stops map[string]int

// String returns a row for each limit, to follow those of [Summarize].
func (s Stops) String() (rows string) {
	for _, limit := range slices.Sorted(maps.Keys(s)) {
		rows += fmt.Sprintf("%-9s %d by %s\n", "Stopped", s[limit], limit)
	}
	return rows
}

// limited is a suite with other default limits.
type limited struct {
	bench.Suite
	limits agent.Limits
}

func (s limited) List(ctx context.Context, q bench.Query) (bench.Listing, error) {
	listing, err := s.Suite.List(ctx, q)
	listing.Limits = s.limits
	return listing, err
}
