package agent

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/agentsmith/agentsmith/internal/clip"
	"github.com/agentsmith/agentsmith/internal/loop"
	"github.com/agentsmith/agentsmith/provider"
)

// Suspend returns the error with which a hook or a tool suspends the run. Run then
// returns [ErrSuspended] and a Result that can be stored as JSON, and [Task.Resume]
// continues it, in any process. The reason is for whoever decides.
//
// From [Hooks.BeforeTool] or a tool, it leaves that call [Pending]. From
// [Hooks.BeforeAction] it leaves the whole action pending. From another hook it only
// pauses the run, between two steps.
func Suspend(reason string) error { return &suspension{reason: reason} }

// ErrSuspended matches the error of a run that has been suspended, and that of [Suspend].
var ErrSuspended = errors.New("the run is suspended")

// A suspension asks for the run to be suspended. Run's own error is none, or a tool
// that merely passed it on would be called again, and repeat what its run had done.
type suspension struct {
	reason  string
	pending []Pending // what a sub-agent waits for
}

func (s *suspension) Error() string { return "suspended: " + s.reason }

// Is lets an After hook tell a suspension from a failure.
func (s *suspension) Is(target error) bool { return target == ErrSuspended }

func suspends(err error) bool {
	_, ok := errors.AsType[*suspension](err)
	return ok && !aborts(err)
}

// Pending is a call that waits for a [Decision]. A whole action that waits has the
// name "action", and one argument, "source", which is [Step.Source].
type Pending struct {
	// ID is the call's [ToolCall.ID].
	ID   string `json:"id"`
	Name string `json:"name"`
	// Args is what the model wrote. It is untrusted.
	Args json.RawMessage `json:"args,omitempty"`
	// Reason is what [Suspend] was given.
	Reason string `json:"reason,omitempty"`
}

// A Decision settles a [Pending] call. It supplies the call's result, or allows the
// call, or, if it does neither, denies it.
type Decision struct {
	ID string `json:"id"`
	// Allow lets the call be made, with [ToolCall.Approved] set. One approval serves the
	// tool and every hook that has asked for one.
	Allow bool `json:"allow,omitempty"`
	// Result, if it is not empty, is what the call returns. The tool is not called.
	Result Value `json:"result,omitempty"`
	// Reason tells the model why the call is denied.
	Reason string `json:"reason,omitempty"`
}

// refusal returns the veto that d amounts to, if it is a no.
func (d Decision) refusal() error {
	if d.Allow || len(d.Result) > 0 {
		return nil
	}
	return errors.New(cmp.Or(d.Reason, "the user declined"))
}

// A memory is what a run knows beyond its Result. Its JSON form is [Result.State], and
// belongs to the format of trajectories.
type memory struct {
	// Key sets the ids of this run's calls apart from those of all others.
	Key string `json:"key"`

	// These stand for the task, which the caller need not keep.
	Schema  json.RawMessage `json:"schema,omitempty"`
	Source  bool            `json:"source,omitempty"`
	Checked bool            `json:"checked,omitempty"`
	Opening opening         `json:"opening,omitzero"`

	Priced     provider.Usage `json:"priced"`                // see spending
	Worked     time.Duration  `json:"worked_ns"`             // the sum of the steps' own times
	Warned     []Stop         `json:"warned,omitempty"`      // the limits that the model has been warned of
	HeldAnswer Value          `json:"held_answer,omitempty"` // the latest answer that was held back
	HeldStep   int            `json:"held_step,omitempty"`   // the number of its step

	journal
	// Suspended is how far the last step has come, if it has not ended.
	Suspended *progress `json:"suspended,omitempty"`
}

// An opening is the part of a task that is needed only until its first step is recorded.
type opening struct {
	Prompt       string           `json:"prompt,omitempty"`
	Images       []provider.Image `json:"images,omitempty"`
	Instructions string           `json:"instructions,omitempty"`
	Example      string           `json:"example,omitempty"`
}

// save puts into the result what resuming it takes.
func (c *conversation) save(spent spending) {
	if c.invalid != nil {
		return // the state could not be read, and stays as it is
	}
	c.Priced = spent.priced
	if len(c.result.Steps) > 0 {
		c.Opening = opening{}
	}
	c.result.Pending = nil
	if c.Suspended != nil {
		c.result.Pending = slices.DeleteFunc(c.Suspended.pending(), c.hasDecision)
	}
	c.result.State, _ = json.Marshal(c.memory) // what is raw in it has been checked
}

// load takes up the run that the task resumes. Until a step is carried on, the result
// stays as resumable as it was, so a caller who stores it after an error loses nothing.
func (c *conversation) load(saved Result) error {
	c.result, c.resuming = saved, true
	c.result.Steps = slices.Clone(saved.Steps)
	c.budget.elapsed = saved.Duration
	c.budget.spent.Reply = provider.Reply{Usage: saved.Usage, Attempts: saved.Requests, Waited: saved.Waited}
	if len(saved.State) == 0 {
		return fmt.Errorf("Task.Resume is not a suspended run: it stopped with %q", saved.Stop)
	}
	c.memory = memory{}
	if err := json.Unmarshal(saved.State, &c.memory); err != nil {
		return fmt.Errorf("the state of Task.Resume is damaged: %w", err)
	}
	if c.Key == "" || !c.intact(c.Suspended) || c.Suspended != nil && len(saved.Steps) == 0 {
		return errors.New("the state of Task.Resume is damaged: a part of it is missing")
	}
	if c.Checked && c.task.Check == nil {
		return errors.New("the suspended run had a Task.Check, or was started by Ask, so it must be resumed likewise")
	}
	asked := c.Opening.Prompt
	if len(saved.Steps) > 0 {
		asked = saved.Steps[0].Prompt
	}
	if !strings.Contains(asked, strings.TrimSpace(c.task.Prompt)) { // the step's may have notes
		return errors.New("the task has a run to Resume and another Prompt: to drop what is pending, give the prompt with History")
	}
	c.budget.spent.priced = c.Priced
	return c.takeDecisions(c.task.Decisions)
}

// takeDecisions checks decisions against the calls that wait, and keeps them until
// those calls are reached.
func (c *conversation) takeDecisions(decisions []Decision) error {
	var waiting []Pending
	if c.Suspended != nil {
		waiting = c.Suspended.pending()
	}
	for i, d := range decisions {
		switch {
		case !slices.ContainsFunc(waiting, func(p Pending) bool { return p.ID == d.ID }):
			return fmt.Errorf("no pending call has the id %q", clip.Line(d.ID, 80))
		case slices.ContainsFunc(decisions[:i], func(other Decision) bool { return other.ID == d.ID }):
			return fmt.Errorf("there are two decisions on the call %s", d.ID)
		case len(d.Result) > 0 && !json.Valid(d.Result):
			return fmt.Errorf("the result for the call %s is not JSON; make one with agent.Text", d.ID)
		}
		c.Decisions = slices.DeleteFunc(c.Decisions, func(earlier Decision) bool { return earlier.ID == d.ID })
		c.Decisions = append(c.Decisions, d)
	}
	return nil
}

// undecided reports whether the run waits for calls, none of which has its decision.
func (c *conversation) undecided() bool {
	return c.Suspended != nil && !slices.ContainsFunc(c.Suspended.pending(), c.hasDecision)
}

// suspendedFor returns the stop of a run that waits for those calls.
func suspendedFor(pending []Pending) error {
	var names []string
	for _, p := range pending {
		names = append(names, p.Name)
	}
	return loop.Stop(StopSuspended, fmt.Errorf("%w: it waits for a decision on %s", ErrSuspended, strings.Join(names, ", ")))
}
