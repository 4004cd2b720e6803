package agent

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/agentsmith/agentsmith/extract"
	"github.com/agentsmith/agentsmith/internal/clip"
	"github.com/agentsmith/agentsmith/internal/reasoning"
	"github.com/agentsmith/agentsmith/provider"
)

// An execution is one step's action while it is carried out.
type execution struct {
	*conversation
	step       *Step
	rebuilding bool                // the step has ended long ago, and runs only for its variables
	slots      *semaphore.Weighted // a parallel call takes one, and any other all
	hooks      sync.Mutex          // held while a tool's hook runs

	// Tools are called from other goroutines, so while the action runs mu guards step,
	// the journal and the fields below.
	mu sync.Mutex
	*progress
	answer    Value
	aborted   error
	suspended bool           // a call has been left pending
	alike     map[string]int // how many calls have each digest
	size      int            // of the records
	forgotten int            // how many calls have no record
	made      int            // how many have been taken further

	recorded []*record     // the calls that the code had made before it was suspended
	reached  int           // it has come to so many of them, without a gap
	advanced chan struct{} // closed and replaced when it comes to another
	diverged string        // says why the step cannot go on
}

func (c *conversation) newExecution(step *Step, p *progress) *execution {
	e := &execution{
		conversation: c, step: step, progress: p,
		slots: semaphore.NewWeighted(int64(c.Limits.ParallelTools)), alike: map[string]int{}, advanced: make(chan struct{}),
	}
	for _, r := range p.Calls {
		e.alike[r.Digest]++
		e.size += r.size()
		if r.Position == 0 {
			e.recorded = append(e.recorded, r)
		}
	}
	return e
}

// act carries out the step's reply, or the rest of it if there is progress, and records
// what happened. An accepted answer is stored in the result.
func (c *conversation) act(ctx context.Context, step *Step, p *progress) (err error) {
	c.result.State, c.result.Pending = nil, nil // to resume from there would repeat what follows
	start := time.Now()
	defer func() { step.Duration += time.Since(start) }()
	c.replayed = p != nil && p.Action == nil
	if p != nil {
		step.Outcome = p.Outcome
	} else if err := c.readReply(ctx, step); step.Outcome == OutcomeUnusable {
		return err
	}
	if p != nil && (p.Action == nil || !c.approves(p.Action.ID)) { // the action is under way, or is not to run
		return c.newExecution(step, p).run(ctx, nil)
	}
	veto := consult(ctx, c.Hooks.BeforeAction, *step)
	c.replayed = p != nil && (ctx.Err() != nil || !vetoes(veto) && step.Action.Code == "") // code would run for the first time
	err = errPanicked
	defer func() {
		seen := *step
		seen.Duration, seen.Error = time.Since(start), reasonFor(err)
		notify(ctx, c.Hooks.AfterAction, seen)
	}()
	return c.newExecution(step, cmp.Or(p, new(progress))).run(ctx, veto)
}

// readReply gives step its action, and the outcome OK if that can run.
func (c *conversation) readReply(ctx context.Context, step *Step) error {
	step.Outcome = OutcomeUnusable
	action, err := c.findAction(ctx, step.Reply)
	if err != nil {
		return stopFor(ctx, StopInvalid, fmt.Errorf("extractor: %w", err))
	}
	step.Action, step.Notes = action, slices.Clone(action.Notes)
	if c.canRun(action) {
		step.Outcome = OutcomeOK
	} else if !action.Unfinished || len(step.Notes) == 0 { // or the extractor has said it
		step.Notes = append(step.Notes, c.noActionNote(*step))
	}
	return nil
}

// canRun reports whether action asks for anything that can be done here.
func (c *conversation) canRun(action extract.Action) bool {
	if c.Executor == nil {
		action.Code = ""
	}
	return !action.Empty()
}

// findAction has the extractor read reply.
func (c *conversation) findAction(ctx context.Context, reply provider.Reply) (extract.Action, error) {
	// Some chat templates open the reasoning themselves, which only an earlier reply
	// can show. A reply that is cut within it would pass its draft off as an action.
	templateOpens := func(s Step) bool {
		text := s.Reply.Message.Text
		return reasoning.LacksOpener(text) && !reasoning.HasCloser(cmp.Or(s.Action.Text, text))
	}
	if reply.Finish == provider.FinishLength && slices.ContainsFunc(c.result.History(), templateOpens) {
		reply.Message.Text = reasoning.Reopen(reply.Message.Text)
	}
	in := extract.Input{Reply: reply, Tools: c.specs, Chat: c.Chat}
	action, err := c.Extractor.Extract(ctx, in)
	if err == nil && len(action.Answer) > 0 && !json.Valid(action.Answer) { // no trajectory could hold it
		err = errors.New("Action.Answer is not JSON; make it with agent.Text")
	}
	// Notes alone tell of an attempt to act that failed. Code that cannot run is there to be read.
	if err == nil && c.Chat && !c.canRun(action) && (len(action.Notes) == 0 || action.Code != "") {
		return extract.Prose().Extract(ctx, in)
	}
	return action, err
}

// run carries out the action, unless there is a veto.
func (e *execution) run(ctx context.Context, veto error) error {
	step := e.step
	err := e.permit(ctx, veto)
	if e.stranded {
		e.diverged = "its sandbox is gone"
	} else if err == nil && e.Allowed && step.Action.Code != "" && e.Executor != nil && !e.RanCode {
		err = e.runCode(ctx)
	}
	if err == nil && e.Allowed && e.answer == nil && !e.suspended && e.diverged == "" {
		err = e.runCalls(ctx)
	}
	err = cmp.Or(err, e.catchUp(ctx))
	e.replayed = e.replayed && e.made == 0 && (err != nil || !e.suspended)
	if err == nil && e.suspended && e.diverged == "" {
		e.Outcome, step.Outcome, e.Suspended = step.Outcome, OutcomeSuspended, e.progress
		return suspendedFor(e.pending())
	}
	step.Notes = slices.Concat(step.Notes, e.Assumed, e.unreadNotes(step.Output), e.surplusNotes())
	if e.RanCode {
		byCode := slices.DeleteFunc(slices.Clone(e.Calls), func(r *record) bool { return r.Position > 0 })
		e.remember(step.Number, byCode, e.forgotten == 0 && e.diverged == "")
	}
	switch {
	case err != nil: // a traceback would point at the last call, as if that had failed
		if made := callsMade(*step); made != "" {
			step.Notes = append(step.Notes, made)
		}
	case e.diverged != "":
		e.giveUp()
	case e.answer != nil:
		return e.submit(ctx)
	case step.Outcome == OutcomeOK && step.Output == "" && len(step.Tools)+len(step.Images) == 0:
		step.Notes = append(step.Notes, e.noOutputNote(step.Action.Code))
	}
	return err
}

// permit settles whether the action may run, by the hook's veto or by the decision that
// it has waited for. It returns an error only if that ends the run.
func (e *execution) permit(ctx context.Context, veto error) error {
	step := e.step
	if s, ok := errors.AsType[*suspension](veto); ok && suspends(veto) && e.Action == nil {
		args, _ := json.Marshal(map[string]string{"source": step.Source()}) // strings always encode
		e.Action = &Pending{ID: callID(e.Key, step.Number, hash(step.Source()), 0), Name: "action", Args: args, Reason: s.reason}
	}
	if e.Action != nil {
		decisions := e.decided([]Pending{*e.Action})
		if len(decisions) == 0 {
			e.suspended = true
			return nil
		}
		if !vetoes(veto) { // a veto outweighs the yes
			veto = decisions[0].refusal()
		}
		e.Action = nil
		if result := decisions[0].Result; len(result) > 0 {
			step.Output = clip.Middle(result.String(), e.Limits.ObservationBytes)
			return nil
		}
	}
	if veto != nil {
		step.Outcome = OutcomeFailed
		return e.refuse(ctx, step, "Your action was not allowed", veto)
	}
	e.Allowed = true
	return nil
}

// refuse tells the model of err. It returns an error if err ends the run.
func (c *conversation) refuse(ctx context.Context, step *Step, what string, err error) error {
	step.Notes = append(step.Notes, what+": "+clip.Middle(err.Error(), c.Limits.ObservationBytes))
	if aborts(err) || ctx.Err() != nil {
		return stopFor(ctx, StopAborted, err)
	}
	return nil
}
