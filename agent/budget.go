package agent

import (
	"fmt"
	"math"
	"strings"
	"time"
)

// A budget is a run's limits as the model is told of them. It hears of them in
// the system prompt and in a step's notes, so no request changes an earlier one.
type budget struct {
	Limits
	warned map[Stop]bool
}

// lowShare is the part of a limit that counts as little.
const lowShare = 0.2

func (b budget) String() string {
	parts := []string{count(b.Steps, "step")}
	if b.InputTokens > 0 {
		parts = append(parts, count(b.InputTokens, "input token")+" over all steps")
	}
	if b.OutputTokens > 0 {
		parts = append(parts, count(b.OutputTokens, "output token"))
	}
	if b.Time > 0 {
		parts = append(parts, count(int(math.Ceil(b.Time.Seconds())), "second"))
	}
	if b.Dollars > 0 && !b.WaiveUnpriced {
		parts = append(parts, fmt.Sprintf("$%g", b.Dollars))
	}
	return "Your budget for the task: " + strings.Join(parts, ", ") + "."
}

// warning returns the note for the latest step of a run, if a limit has newly
// come near.
func (b *budget) warning(run Result) string {
	steps := b.Steps - len(run.Steps)
	if steps == 1 {
		return "The next step is your last: give your final answer in it."
	}
	var low []string
	check := func(limit Stop, total, used, next float64, text string) {
		if left := total - used; total > 0 && !b.warned[limit] && (left <= lowShare*total || left < 3*next) {
			b.warned[limit], low = true, append(low, text)
		}
	}
	used, last := run.Usage, run.Steps[len(run.Steps)-1].Reply.Usage
	check(StopSteps, float64(b.Steps), float64(len(run.Steps)), 0, count(steps, "step"))
	check(StopInputTokens, float64(b.InputTokens), float64(used.Input), float64(last.Input),
		fmt.Sprintf("%s, of which a step takes over %d", count(b.InputTokens-used.Input, "input token"), last.Input))
	check(StopOutputTokens, float64(b.OutputTokens), float64(used.Output), 0, count(b.OutputTokens-used.Output, "output token"))
	check(StopTime, float64(b.Time), float64(worked(run)), 0, "under a fifth of the time")
	if used.Dollars != nil {
		check(StopCost, b.Dollars, *used.Dollars, 0, fmt.Sprintf("$%.2f", max(b.Dollars-*used.Dollars, 0)))
	}
	if steps == 0 || len(low) == 0 {
		return ""
	}
	return "Little of your budget is left: " + strings.Join(low, "; ") + ". Finish soon."
}

// worked returns the time that a run's steps took. Unlike the clock, it is much
// the same when the run is replayed, whose requests must be those recorded.
func worked(run Result) (total time.Duration) {
	for _, step := range run.Steps {
		total += step.Reply.Latency + step.Duration
	}
	return total
}

func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(max(n, 0), " ", noun)
}
