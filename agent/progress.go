package agent

import "slices"

// How many steps without progress get a nudge, and how many end the run.
const (
	nudgeAfter = 2
	stopAfter  = 3
)

// watchProgress nudges a model that is stuck, and then stops it.
func (c *conversation) watchProgress(step *Step) error {
	count := 1
	for _, earlier := range slices.Backward(c.result.Steps) {
		if repeats(*step, earlier) {
			count++
		} else if step.Outcome == OutcomeUnusable || step.Outcome == OutcomeOK || earlier.Outcome == OutcomeOK {
			break // only between failures does an alternation count
		}
	}
	switch {
	case count < nudgeAfter:
	case step.Outcome == OutcomeOK: // it may be polling, so it is never stopped
		step.Notes = append(step.Notes, "This is the same action as before, with the same result. Do something new, or call final_answer if you are done.")
	case step.Outcome == OutcomeUnusable && count >= stopAfter:
		return giveUp(StopUnusable, "%d replies in a row held no action", count)
	case step.Outcome == OutcomeUnusable:
		step.Notes = append(step.Notes, "One more reply without an action ends the task.")
	case count >= stopAfter:
		return giveUp(StopRepeating, "the same action failed %d times", count)
	default:
		step.Notes = append(step.Notes, "This same action has failed before. Do something different: repeating it ends the task.")
	}
	return nil
}

func repeats(step, earlier Step) bool {
	if step.Outcome != earlier.Outcome {
		return false
	}
	if step.Outcome == OutcomeUnusable {
		return true
	}
	// A failure's text may differ in an address, a time or a step's number.
	return step.Source() == earlier.Source() && (step.Outcome != OutcomeOK || step.Output == earlier.Output)
}
