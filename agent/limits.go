package agent

import (
	"cmp"
	"fmt"
	"time"

	"github.com/agentsmith/agentsmith/internal/loop"
	"github.com/agentsmith/agentsmith/provider"
)

// Limits bound one run. A zero field means no limit unless it names a default.
// Tokens, dollars and time also cover whatever the run calls: see [Budget].
type Limits struct {
	// Steps defaults to 20. A run within a run counts its own.
	Steps int `json:"steps,omitempty"`
	// InputTokens and OutputTokens are sums over all requests, reasoning
	// included. A request's input is estimated, on the high side, before it is
	// sent. A provider's own retry of a reply that broke off can pass them.
	InputTokens  int `json:"input_tokens,omitempty"`
	OutputTokens int `json:"output_tokens,omitempty"`
	// Dollars needs a provider that reports cost; with any other the run stops
	// after one step. The next request's cost is foreseen from the earlier
	// ones, so the last may pass the limit by a little.
	Dollars float64 `json:"dollars,omitempty"`
	// WaiveUnpriced lets a run go on if a call reports no cost. Dollars then
	// bounds the calls that do.
	WaiveUnpriced bool `json:"waive_unpriced,omitempty"`
	// Time covers model calls, waits between retries, code and tools.
	Time time.Duration `json:"time_ns,omitempty"`

	// ContextTokens bounds the input of one request. Old observations are
	// shortened to fit. Without it the bound is the one that the provider
	// reports, or is learned from its errors.
	ContextTokens int `json:"context_tokens,omitempty"`
	// ReplyTokens bounds the output of one request. It defaults to 4,096, and
	// a higher one is lowered to that while the model's context has no room for it.
	ReplyTokens int `json:"reply_tokens,omitempty"`
	// ObservationBytes bounds the output that the model reads of one step or
	// native call; the head and the tail are kept. It defaults to 12,000.
	ObservationBytes int `json:"observation_bytes,omitempty"`
	// ParallelTools bounds how many calls of [Parallel] tools run at once. It defaults to 8.
	ParallelTools int `json:"parallel_tools,omitempty"`
}

// Or returns l with each zero field taken from defaults.
func (l Limits) Or(defaults Limits) Limits {
	if l.Dollars == 0 {
		l.Dollars, l.WaiveUnpriced = defaults.Dollars, defaults.WaiveUnpriced
	}
	l.Steps = cmp.Or(l.Steps, defaults.Steps)
	l.InputTokens = cmp.Or(l.InputTokens, defaults.InputTokens)
	l.OutputTokens = cmp.Or(l.OutputTokens, defaults.OutputTokens)
	l.Time = cmp.Or(l.Time, defaults.Time)
	l.ContextTokens = cmp.Or(l.ContextTokens, defaults.ContextTokens)
	l.ReplyTokens = cmp.Or(l.ReplyTokens, defaults.ReplyTokens)
	l.ObservationBytes = cmp.Or(l.ObservationBytes, defaults.ObservationBytes)
	l.ParallelTools = cmp.Or(l.ParallelTools, defaults.ParallelTools)
	return l
}

// validate refuses negative limits, which would otherwise count as none.
func (l Limits) validate() error {
	counts := min(l.Steps, l.InputTokens, l.OutputTokens, l.ContextTokens, l.ReplyTokens, l.ObservationBytes, l.ParallelTools)
	if counts < 0 || l.Time < 0 || !(l.Dollars >= 0) { // NaN too
		return fmt.Errorf("a limit is negative: %+v", l)
	}
	return nil
}

// minReplyTokens is the least output in which an action fits.
const minReplyTokens = 16

// afford returns how many of output tokens the reply to a request of input tokens
// may have on top of what is spent, or the limit that forbids the request.
func (l Limits) afford(spent spending, input, output int) (int, error) {
	used := spent.Usage
	if l.InputTokens > 0 && used.Input+input > l.InputTokens {
		return 0, loop.NoAnswer(StopInputTokens, "the next request needs about %d input tokens, and %d of %d are left",
			input, max(l.InputTokens-used.Input, 0), l.InputTokens)
	}
	if l.OutputTokens > 0 {
		left := l.OutputTokens - used.Output
		if left < min(minReplyTokens, l.OutputTokens) {
			return 0, loop.NoAnswer(StopOutputTokens, "%d of %d output tokens are used", used.Output, l.OutputTokens)
		}
		output = min(output, left)
	}
	if l.Dollars > 0 && used.Dollars == nil && used.Input+used.Output > 0 && !l.WaiveUnpriced {
		err := ErrUnpriced
		if spent.unpriced != "" {
			err = fmt.Errorf("%w for the model %q", err, spent.unpriced)
		}
		return 0, loop.Stop(StopInvalid, err)
	}
	if price := tokenPrice(spent.priced); l.Dollars > 0 && price > 0 {
		left := (l.Dollars-*spent.priced.Dollars)/price - float64(input)
		if left < minReplyTokens {
			return 0, loop.NoAnswer(StopCost, "$%.4f of $%.4f is spent, and the rest does not pay for another request", *spent.priced.Dollars, l.Dollars)
		}
		output = int(min(float64(output), left))
	}
	return output, nil
}

// tokenPrice returns what a token of used cost on average, or 0 if that is unknown.
// Providers report costs and not their prices, so it is all there is to go by.
func tokenPrice(used provider.Usage) float64 {
	if used.Dollars == nil || used.Input+used.Output == 0 {
		return 0
	}
	return *used.Dollars / float64(used.Input+used.Output)
}
