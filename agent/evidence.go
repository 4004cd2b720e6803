package agent

import (
	"bytes"
	"strings"
)

// evidence is what a step brought to light before its answer. The model wrote
// that answer without having read it.
type evidence struct {
	printed bool   // an earlier block had output
	failed  string // names the latest test or command that failed
	report  string // what that one returned
}

func (e *evidence) fail(what, report string) { e.failed, e.report = what, report }

// A heldAnswer is the latest answer that was held back.
type heldAnswer struct {
	answer Value
	step   int
}

// holdBack keeps an answer from standing on unseen evidence, and reports
// whether it did. An answer that is given again, or in the very next step,
// passes. So does one in the last step, after which the model could not answer.
func (c *conversation) holdBack(step *Step, answer Value) bool {
	e := c.evidence
	again := c.held.answer != nil && (step.Number == c.held.step+1 || bytes.Equal(answer, c.held.answer))
	if again || !e.printed && e.failed == "" || len(c.result.Steps)+1 == c.Limits.Steps {
		return false
	}
	reason := "you wrote it before you had read the output above"
	if e.failed != "" {
		reason = e.failed + " failed in the same step"
	}
	note := "Your answer was held back, because " + reason + ". If it still stands, give it again."
	if !strings.Contains(step.Output, strings.TrimSpace(e.report)) {
		note += "\n" + e.report
	}
	c.held = heldAnswer{answer, step.Number}
	step.Outcome, step.Notes = OutcomeRefused, append(step.Notes, note)
	return true
}
