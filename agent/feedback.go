package agent

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/agentsmith/agentsmith/internal/clip"
	"github.com/agentsmith/agentsmith/internal/loop"
	"github.com/agentsmith/agentsmith/provider"
	"github.com/agentsmith/agentsmith/sandbox"
)

// describe words the result of running code, whose unit is a step or a block.
func describe(unit string, r sandbox.Result) string {
	variables := map[sandbox.Variables]string{
		sandbox.RolledBack: "Variables are back as they were before this " + unit + ". Files keep their changes; threads and child processes have ended.",
		sandbox.Lost:       "Python was restarted: all variables, functions and imports are gone.",
	}
	return joinLines(r.Output, r.Value, r.Error, variables[r.Variables])
}

var definition = regexp.MustCompile(`(?m)^def (\w+)`)

// noOutputNote tells a model whose code neither printed nor called a tool how
// a task ends. Small ones take a definition for an answer.
func (c *conversation) noOutputNote(code string) string {
	if names := definition.FindAllStringSubmatch(code, -1); c.task.Source && names != nil {
		return "That defined a function, and neither tested it nor handed it in. To hand it in, run final_answer(" + names[len(names)-1][1] + ")."
	}
	if c.Chat && c.task.Schema == nil {
		return "Go on, or reply to the user if you are done."
	}
	return "Go on, or call final_answer(...) if you are done."
}

// noActionNote tells a model whose reply held no action what happened and what to
// write instead.
func (c *conversation) noActionNote(step Step) string {
	switch reply := step.Reply; {
	case reply.Finish == provider.FinishLength:
		return "Nothing was run, because your reply reached the output limit. Think less and take a smaller step."
	case reply.Finish == provider.FinishFilter:
		return "Nothing was run, because the provider withheld your reply."
	case reply.Finish == provider.FinishMalformed && c.Native:
		return "Nothing was run, because your tool call was malformed. Call one of the tools again, with valid JSON for its arguments and long text in smaller parts."
	case reply.Finish == provider.FinishMalformed && c.Executor != nil:
		return "Nothing was run, because your reply was a malformed function call. Make no function calls: write one ```python block as plain text."
	case reply.Finish == provider.FinishMalformed:
		return "Nothing was run, because your reply was a malformed function call. Write the call in a ```json block, as plain text."
	case c.Chat && c.task.Schema == nil:
		return "Nothing was run. Write your action again, or reply to the user in plain text."
	case c.Executor != nil:
		return "No code was found. Write one ```python block. To finish, call final_answer(...) in it."
	case step.Action.Code != "":
		return "Nothing was run, because code blocks do not run here. Call a tool, or final_answer to finish."
	}
	return "No tool call was found. Call a tool, or final_answer to finish."
}

// How many steps without progress get a warning, and how many end the run.
const (
	warnAfter = 2
	stopAfter = 3
)

// watchProgress warns a model that is stuck, and then stops it.
func (c *conversation) watchProgress(step *Step) error {
	count := 1
	for _, earlier := range slices.Backward(c.result.Steps) {
		if count == stopAfter { // more would change nothing, and a model may poll for long
			break
		}
		if repeats(*step, earlier) {
			count++
		} else if step.Outcome == OutcomeUnusable || step.Outcome == OutcomeOK || earlier.Outcome == OutcomeOK {
			break // only between failures does an alternation count
		}
	}
	switch {
	case count < warnAfter:
	case step.Outcome == OutcomeOK: // it may be polling, so it is never stopped
		step.Notes = append(step.Notes, "This is the same action as before, with the same result. Do something new, or call final_answer if you are done.")
	case step.Outcome == OutcomeUnusable && count >= stopAfter:
		return loop.NoAnswer(StopUnusable, "%d replies in a row held no action", count)
	case step.Outcome == OutcomeUnusable:
		step.Notes = append(step.Notes, "One more reply without an action ends the task.")
	case count >= stopAfter:
		return loop.NoAnswer(StopRepeating, "the same action failed %d times", count)
	default:
		step.Notes = append(step.Notes, "This same action has failed before. Do something different: repeating it ends the task.")
	}
	return nil
}

// repeats reports whether step gets no further than earlier did.
func repeats(step, earlier Step) bool {
	if step.Outcome != earlier.Outcome {
		return false
	}
	if step.Outcome == OutcomeUnusable {
		return true
	}
	// A failure's text may differ in an address, a time or a step's number.
	sameImages := slices.EqualFunc(step.Images, earlier.Images, func(a, b provider.Image) bool { return bytes.Equal(a.Data, b.Data) })
	return step.Source() == earlier.Source() && (step.Outcome != OutcomeOK || step.Output == earlier.Output && sameImages)
}

// lowShare is the part of a limit that counts as little.
const lowShare = 0.2

// watchBudget adds a note to the step if a limit has newly come near. What is left
// is told in notes, and not in the system prompt, so that no request changes an
// earlier one.
func (c *conversation) watchBudget(step *Step) {
	// Unlike the clock, the steps' own times are much the same when the run is
	// replayed, whose requests must be those recorded.
	c.Worked += step.Reply.Latency + step.Duration
	taken := len(c.result.Steps) + 1
	steps := c.Limits.Steps - taken
	if steps == 1 {
		step.Notes = append(step.Notes, "The next step is your last: give your final answer in it.")
		return
	}
	var low []string
	check := func(limit Stop, total, used, next float64, text string) {
		if left := total - used; total > 0 && !slices.Contains(c.Warned, limit) && (left <= lowShare*total || left < 3*next) {
			c.Warned, low = append(c.Warned, limit), append(low, text)
		}
	}
	l, spent := c.budget.status()
	used, last := spent.Usage, step.Reply.Usage
	check(StopSteps, float64(c.Limits.Steps), float64(taken), 0, clip.Count(steps, "step"))
	check(StopInputTokens, float64(l.InputTokens), float64(used.Input), float64(last.Input),
		fmt.Sprintf("%s, of which a step takes over %d", clip.Count(l.InputTokens-used.Input, "input token"), last.Input))
	check(StopOutputTokens, float64(l.OutputTokens), float64(used.Output), 0, clip.Count(l.OutputTokens-used.Output, "output token"))
	check(StopTime, float64(l.Time), float64(c.Worked), 0, "under a fifth of the time")
	if dollars := spent.priced.Dollars; dollars != nil {
		check(StopCost, l.Dollars, *dollars, 0, fmt.Sprintf("$%.2f", max(l.Dollars-*dollars, 0)))
	}
	if steps > 0 && len(low) > 0 {
		step.Notes = append(step.Notes, "Little of your budget is left: "+strings.Join(low, "; ")+". Finish soon.")
	}
}
