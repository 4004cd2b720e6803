package agent

import (
	"cmp"
	"errors"
	"fmt"
	"time"
)

// Limits bound one run. A zero field means no limit unless it names a default.
type Limits struct {
	// Steps defaults to 20.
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
	// WaiveUnpriced lets a run go on without Dollars if no cost is reported.
	WaiveUnpriced bool `json:"waive_unpriced,omitempty"`
	// Time covers model calls, waits between retries, code and tools.
	Time time.Duration `json:"time_ns,omitempty"`

	// ContextTokens bounds the input of one request. Old observations are
	// shortened to fit. Without it the bound is learned from the provider's
	// errors.
	ContextTokens int `json:"context_tokens,omitempty"`
	// ReplyTokens bounds the output of one request. It defaults to 4,096, and
	// a higher one is lowered to that while the model's context has no room for it.
	ReplyTokens int `json:"reply_tokens,omitempty"`
	// ObservationBytes bounds the output that the model reads of one step or
	// native call; the head and the tail are kept. It defaults to 12,000.
	ObservationBytes int `json:"observation_bytes,omitempty"`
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
	return l
}

// modestReply is a bound on a reply that every server accepts. Some count the
// bound against the context in advance.
const modestReply = 4096

func (l Limits) withDefaults() (Limits, error) {
	if min(l.Steps, l.InputTokens, l.OutputTokens, l.ContextTokens, l.ReplyTokens, l.ObservationBytes) < 0 ||
		l.Time < 0 || !(l.Dollars >= 0) {
		return l, fmt.Errorf("a limit is negative: %+v", l)
	}
	return l.Or(Limits{Steps: 20, ReplyTokens: modestReply, ObservationBytes: 12000}), nil
}

// minReply is the least output in which an action fits.
const minReply = 16

// afford returns how many tokens the reply to a request of input tokens may
// have, or the limit that forbids the request.
func (l Limits) afford(spent Result, input int) (int, error) {
	used := spent.Usage
	if l.InputTokens > 0 && used.Input+input > l.InputTokens {
		return 0, giveUp(StopInputTokens, "the next request needs about %d input tokens, and %d of %d are left",
			input, max(l.InputTokens-used.Input, 0), l.InputTokens)
	}
	output, err := l.outputLeft(spent)
	if err != nil {
		return 0, err
	}
	tokens := used.Input + used.Output
	if l.Dollars == 0 || tokens == 0 || used.Dollars == nil && l.WaiveUnpriced {
		return output, nil
	}
	if used.Dollars == nil {
		return 0, &stopError{StopInvalid, errors.New("there is a limit on cost, but the provider reports none: give it prices")}
	}
	if *used.Dollars > 0 {
		left := (l.Dollars-*used.Dollars)/(*used.Dollars/float64(tokens)) - float64(input)
		if left < minReply {
			return 0, giveUp(StopCost, "$%.4f of $%.4f is spent, and the rest does not pay for another request", *used.Dollars, l.Dollars)
		}
		output = int(min(float64(output), left))
	}
	return output, nil
}

// outputLeft returns how many tokens the next reply may have.
func (l Limits) outputLeft(spent Result) (int, error) {
	if l.OutputTokens == 0 {
		return l.ReplyTokens, nil
	}
	left := l.OutputTokens - spent.Usage.Output
	if left < min(minReply, l.OutputTokens) {
		return 0, giveUp(StopOutputTokens, "%d of %d output tokens are used", spent.Usage.Output, l.OutputTokens)
	}
	return min(l.ReplyTokens, left), nil
}
