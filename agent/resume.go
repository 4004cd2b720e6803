package agent

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/agentsmith/agentsmith/internal/clip"
	"github.com/agentsmith/agentsmith/internal/pytext"
)

// A suspended step goes on in one of two ways. In its own sandbox the code still waits in
// the pending call, and simply gets its answer. In another the code is replayed: it runs
// from its start, and the calls that it had made are answered from their records. Until it
// has reached all of those it makes no new call, and if it does not, it has diverged.

// progress is how far a step's action has come.
type progress struct {
	// Action is set while the whole action waits, and Allowed once it may run.
	Action  *Pending `json:"action,omitempty"`
	Allowed bool     `json:"allowed,omitempty"`
	Outcome Outcome  `json:"outcome"` // so far

	Calls   []*record `json:"calls,omitempty"`
	Outputs []string  `json:"outputs,omitempty"`  // of the blocks that have ended
	Partial string    `json:"partial,omitempty"`  // of the block that has not
	Ticket  string    `json:"ticket,omitempty"`   // under which the sandbox holds that block
	RanCode bool      `json:"ran_code,omitempty"` // no block is left
	// stranded is set if the code would find files that it has changed already.
	stranded bool

	Assumed []string `json:"assumed,omitempty"` // notes on how the action was understood
	// ToolNotes wait for the end of the step, by which they may be printed or out of date.
	ToolNotes []toolNote `json:"tool_notes,omitempty"`
	Offered   int        `json:"offered,omitempty"` // how many images it has produced, shown or not
	// Drawn is the number of the last block that showed images. Code that runs again shows them again.
	Drawn int `json:"drawn,omitempty"`

	// What came to light before the answer, which the model wrote without having read it.
	Printed bool   `json:"printed,omitempty"` // an earlier block had output
	Failed  string `json:"failed,omitempty"`  // names the latest test or command that failed
	Report  string `json:"report,omitempty"`  // what that one returned
}

// pending lists what the step waits for.
func (p *progress) pending() (all []Pending) {
	if p.Action != nil {
		all = append(all, *p.Action)
	}
	for _, r := range p.Calls {
		all = append(all, r.Pending...)
	}
	return all
}

// rewind makes the code start again.
func (p *progress) rewind() {
	p.Outputs, p.Partial, p.Ticket, p.Printed = nil, "", "", false
	for _, r := range p.Calls {
		r.reached = false
	}
}

// resume readies the sandbox for the first step of a resumed run. If that is the suspended
// step, it takes it out of the result and returns its progress.
func (c *conversation) resume(ctx context.Context, step *Step) (*progress, error) {
	if !c.resuming {
		return nil, nil
	}
	p, ended := c.Suspended, c.result.Steps
	if p != nil {
		ended = ended[:len(ended)-1]
	}
	moved := len(c.result.Steps) > 0 && c.result.Steps[len(c.result.Steps)-1].Sandbox != c.sandbox.ID
	if moved {
		c.behind, _ = c.Executor.(keeper)
		c.unpause = c.budget.pause() // the code's time has been counted once
		rebuilt, err := c.rebuild(ctx, ended)
		again := p != nil && p.Allowed && !p.RanCode && step.Action.Code != "" // the step's code is to be replayed
		if again && !rebuilt && c.behind != nil {
			again, p.stranded = false, true
		}
		if err != nil || !again {
			err = cmp.Or(err, c.catchUp(ctx))
		}
		lost := !rebuilt || slices.ContainsFunc(c.result.Earlier, ranCode)
		switch {
		case err != nil:
			return nil, err
		case p != nil && (lost || p.RanCode || c.Executor == nil && ranCode(*step)):
			p.Assumed = clip.Notes(p.Assumed, newSandboxNote)
		case lost:
			step.Prompt = withNotes(step.Prompt, newSandboxNote)
		case p == nil: // should this run end before its first step, the next is not to rebuild again
			ended[len(ended)-1].Sandbox = c.sandbox.ID
		}
	}
	c.resuming = false
	if p == nil {
		return nil, nil
	}
	c.Suspended, c.result.Steps = nil, ended
	step.Sandbox = c.sandbox.ID
	for _, r := range p.Calls {
		r.reached = r.Done
	}
	if !p.RanCode && (moved || p.Ticket == "") {
		p.rewind()
	}
	return p, nil
}

// replayPatience is how long a call waits for the code's other threads to reach the calls
// that were recorded before it. Code with one thread waits in vain, and has diverged.
const replayPatience = 3 * time.Second

var errDiverged = errors.New("the code does not do what it did before it was suspended")

// replay returns the record of a call that the code had made before it was suspended, or
// nil if the call is new. Records are answered in their order, and a call that has an
// effect waits until all of them have been reached.
func (e *execution) replay(ctx context.Context, call ToolCall, digest string) (found *record, err error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	after := len(e.recorded)
	for i := e.reached; i < len(e.recorded) && found == nil; i++ {
		if r := e.recorded[i]; !r.reached && r.Digest == digest {
			found, r.reached = r, true
			if r.Done {
				after = i
			}
			e.advance()
		}
	}
	patient := true
	for e.reached < after && patient && ctx.Err() == nil {
		advanced := e.advanced
		e.mu.Unlock()
		select {
		case <-advanced:
		case <-ctx.Done():
		case <-time.After(replayPatience):
			patient = false
		}
		e.mu.Lock()
	}
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case e.diverged != "":
		return nil, errDiverged
	case e.reached < after || found == nil && e.rebuilding:
		e.diverged = "its code, run again, went on to " + spell(call.Name, call.Args) + ", which it had not done there before"
		return nil, errDiverged
	}
	return found, nil
}

// advance counts the records that have been reached, and wakes the calls that wait for that.
func (e *execution) advance() {
	for e.reached < len(e.recorded) && e.recorded[e.reached].reached {
		e.reached++
	}
	close(e.advanced)
	e.advanced = make(chan struct{})
}

// giveUp ends a step that has diverged. Its calls are carried on, and the model is told
// of them, so that it can do the rest in another step.
func (e *execution) giveUp() {
	for _, r := range e.Calls {
		if !r.ReadOnly || !r.Done { // to read again does no harm, and gives what holds now
			e.Carried = append(e.Carried, r)
		}
	}
	lines := []string{"This step was suspended and could not be resumed, because " + e.diverged + ". No new call was made.", callsMade(*e.step)}
	for _, p := range e.pending() {
		fate := "was not made"
		if i := slices.IndexFunc(e.Decisions, func(d Decision) bool { return d.ID == p.ID }); i >= 0 && e.Decisions[i].refusal() != nil {
			fate = "was not allowed: " + clip.Line(e.Decisions[i].refusal().Error(), shortBytes)
		} else if i >= 0 {
			fate = "has been approved, but has not finished. Make it, or the call that led to it, with exactly the same arguments, and it needs no new approval"
		}
		lines = append(lines, "The call "+clip.Middle(pytext.Call(p.Name, p.Args), e.Limits.ObservationBytes)+" "+fate+".")
	}
	e.step.Outcome, e.step.Notes = OutcomeFailed, append(e.step.Notes, joinLines(lines...))
}

// listedCalls is how many of a step's calls the model is reminded of.
const listedCalls = 20

// callsMade tells the model what a step that never ended has done, where its output does not.
func callsMade(step Step) string {
	lines := finished(step, step.Action.Code != "", "") // the output of other steps lists their calls
	if len(lines) == 0 {
		return ""
	}
	if len(lines) > listedCalls {
		lines = append(lines[:listedCalls], "- and more")
	}
	return "These calls had finished, so do not repeat those that succeeded:\n" + strings.Join(lines, "\n")
}

// finished has a line for each call of step that has ended, if own is set, and for those
// of its sub-agents that gave no answer.
func finished(step Step, own bool, by string) (lines []string) {
	for _, use := range step.Tools {
		if use.Run != nil && use.Run.Stop != StopAnswer {
			for _, inner := range use.Run.Steps {
				lines = append(lines, finished(inner, true, by+"within "+use.Name+": ")...)
			}
		} else if own && !use.Pending {
			lines = append(lines, "- "+by+spell(use.Name, use.Args)+" -> "+clip.Line(use.text(), shortBytes))
		}
	}
	return lines
}

func spell(name string, args []byte) string { return clip.Line(pytext.Call(name, args), shortBytes) }
