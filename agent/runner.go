package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/agentsmith/agentsmith/extract"
	"github.com/agentsmith/agentsmith/internal/clip"
	"github.com/agentsmith/agentsmith/internal/loop"
	"github.com/agentsmith/agentsmith/provider"
	"github.com/agentsmith/agentsmith/sandbox"
)

// A Runner asks a model for an action, carries it out, shows the model what
// happened, and repeats until it answers. Only Provider is required.
//
// A Runner is a plain value: copy it to vary it. Runs may be concurrent if
// each has its own Executor.
type Runner struct {
	Provider provider.Provider
	// Executor runs the model's Python, in which Tools are functions. Without
	// one the model calls the tools directly.
	Executor sandbox.Executor
	Tools    []Tool
	// Native offers the tools through the provider's function calling instead
	// of in the prompt. The Executor is then one more tool, a [PythonTool].
	Native bool
	// Chat takes a reply in plain text, with no action, as the answer. Without it
	// the model must call final_answer.
	Chat bool
	// Extractor finds the action in a reply. The default is [extract.Default].
	Extractor extract.Extractor
	// Prompt is the template of the system prompt; see [DefaultPrompt].
	Prompt   string
	Sampling provider.Sampling
	Limits   Limits
	Hooks    Hooks
}

// Run works on task until the model gives an answer that is accepted, and
// returns an error if it does not. The Result always holds the steps so far
// and names the reason for stopping.
func (r Runner) Run(ctx context.Context, task Task) (Result, error) {
	return newConversation(r, task).run(ctx)
}

// run runs the loop within the budget and the run's hooks.
func (c *conversation) run(ctx context.Context) (result Result, err error) {
	start := time.Now()
	if from, ok := ctx.Value(callerKey{}).(*caller); ok {
		from.nested.Store(true)
	}
	ctx, cancel := c.budget.Start(ctx)
	defer cancel()
	ctx, veto := derive(ctx, c.Hooks.BeforeRun, c.task)
	err = errPanicked
	defer func() {
		result, err = c.sumUp(start, err)
		notifyEnd(ctx, c.Hooks.AfterRun, result, err)
	}()
	if veto != nil {
		return result, stopFor(ctx, StopAborted, veto)
	}
	return result, c.loop(ctx)
}

// loop takes steps until there is an answer. Every error that it returns is a [loop.StopError].
func (c *conversation) loop(ctx context.Context) error {
	release, err := c.prepare()
	if err != nil {
		return loop.Stop(StopInvalid, err)
	}
	defer release()
	if c.undecided() && ctx.Err() == nil { // a replay could only go wrong
		return suspendedFor(c.Suspended.pending())
	}
	for c.Suspended != nil || len(c.result.Steps) < c.Limits.Steps {
		if err := c.step(ctx); err != nil || c.result.Answer != nil {
			return err
		}
	}
	return c.outOfSteps()
}

// step takes one turn between its hooks.
func (c *conversation) step(ctx context.Context) (err error) {
	if err := ctx.Err(); err != nil {
		return stopFor(ctx, StopCanceled, err)
	}
	step := c.nextStep()
	ctx, veto := derive(ctx, c.Hooks.BeforeStep, step)
	err = errPanicked
	defer func() { err = c.afterStep(ctx, step, err) }()
	if veto != nil {
		return stopFor(ctx, StopAborted, veto)
	}
	return c.turn(ctx, &step)
}

// turn is thought, action and observation.
func (c *conversation) turn(ctx context.Context, step *Step) error {
	before := c.result
	progress, err := c.resume(ctx, step)
	if err == nil && progress == nil {
		step.Reply, err = c.ask(ctx, *step)
	}
	if err != nil {
		return err
	}
	err = c.act(ctx, step, progress)
	if err != nil && c.replayed { // as in a shutdown, which is not to cost an approval
		before.Duration = c.result.Duration // which leaves out the replay
		if len(c.interrupted) > 0 {
			before.Steps = slices.Clone(before.Steps)
			last := &before.Steps[len(before.Steps)-1]
			last.Notes = clip.Notes(slices.Clip(last.Notes), c.interrupted...)
		}
		c.result, step.Outcome = before, OutcomeNoReply
		return err
	}
	// The reply is paid for, so the step is recorded whatever has happened.
	if err == nil {
		err = c.watchProgress(step)
	}
	if err == nil && c.result.Answer == nil {
		c.watchBudget(step)
	}
	step.Error = reasonFor(err)
	c.result.Steps = append(c.result.Steps, *step)
	return err
}

// afterStep calls the hook for a step that has ended with err, and returns the error that counts.
func (c *conversation) afterStep(ctx context.Context, step Step, err error) error {
	step.Outcome, step.Error = cmp.Or(step.Outcome, OutcomeNoReply), reasonFor(err)
	veto := consult(ctx, c.Hooks.AfterStep, step)
	if veto == nil || err != nil || suspends(veto) && c.result.Answer != nil { // nothing is left to suspend
		return err
	}
	return stopFor(ctx, StopAborted, veto)
}

// sumUp returns what Run does, for a run that has ended with err.
func (c *conversation) sumUp(start time.Time, err error) (Result, error) {
	_, spent := c.budget.status()
	c.result.Usage, c.result.Requests, c.result.Waited = spent.Usage, spent.Attempts, spent.Waited
	c.result.Duration += time.Since(start)
	c.result.Stop = StopAnswer
	if stopped, ok := errors.AsType[*loop.StopError](err); ok {
		c.result.Stop, c.result.Answer, err = Stop(stopped.Stop), nil, fmt.Errorf("agent: %w", stopped.Err)
	}
	if c.result.Stop == StopSuspended {
		c.save(spent)
	}
	return c.result, err
}

// outOfSteps names the limit that is to blame when the last step gave no answer.
func (c *conversation) outOfSteps() error {
	if last := c.result.Steps[len(c.result.Steps)-1]; last.Reply.Finish == provider.FinishLength {
		// If the output is spent, more steps would not have helped.
		limits, spent := c.budget.status()
		if _, err := (Limits{OutputTokens: limits.OutputTokens}).afford(spent, 0, 0); err != nil {
			return err
		}
	}
	return loop.NoAnswer(StopSteps, "the limit of %s is reached", clip.Count(c.Limits.Steps, "step"))
}
