package agent

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/agentsmith/agentsmith/extract"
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
	// of in the prompt. The Executor is then unused; see [PythonTool].
	Native bool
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
	start := time.Now()
	c := &conversation{Runner: r, task: task, result: Result{Earlier: task.History, Stop: StopAnswer}}
	err := c.run(ctx)
	c.result.Duration = time.Since(start)
	if stopped, ok := errors.AsType[*stopError](err); ok {
		c.result.Stop, c.result.Answer = stopped.stop, nil
		return c.result, fmt.Errorf("agent: %w", stopped.err)
	}
	return c.result, err
}

// run is the loop. Every error that it returns is a stopError.
func (c *conversation) run(ctx context.Context) error {
	release, err := c.prepare(ctx)
	if err != nil {
		return &stopError{StopInvalid, err}
	}
	defer release()
	if c.Limits.Time > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, c.Limits.Time)
		defer cancel()
	}
	for range c.Limits.Steps {
		if err := c.step(ctx); err != nil || c.result.Answer != nil {
			return err
		}
	}
	if last := c.result.Steps[len(c.result.Steps)-1]; last.Reply.Finish == provider.FinishLength {
		if _, err := c.Limits.outputLeft(c.result); err != nil { // more steps would not have helped
			return err
		}
	}
	return giveUp(StopSteps, "the limit of %s is reached", count(c.Limits.Steps, "step"))
}

// step takes one turn: thought, action, observation.
func (c *conversation) step(ctx context.Context) error {
	if err := ctx.Err(); err != nil {
		return broke(ctx, StopCanceled, err)
	}
	step := c.newStep()
	ctx, err := derive(ctx, c.Hooks.BeforeStep, step)
	if err != nil {
		return broke(ctx, StopAborted, err)
	}
	if step.Reply, err = c.ask(ctx, step.Prompt); err != nil {
		return err
	}
	if err = c.act(ctx, &step); err == nil {
		err = c.watchProgress(&step)
	}
	c.result.Steps = append(c.result.Steps, step)
	if warning := c.budget.warning(c.result); warning != "" && err == nil && c.result.Answer == nil {
		step.Notes = append(step.Notes, warning)
		c.result.Steps[len(c.result.Steps)-1] = step
	}
	if c.Hooks.AfterStep != nil {
		if hookErr := c.Hooks.AfterStep(ctx, step); hookErr != nil && err == nil {
			err = broke(ctx, StopAborted, hookErr)
		}
	}
	return err
}
