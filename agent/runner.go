package agent

import (
	"cmp"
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
	// Chat takes a reply in plain text, with no action, as the answer. It suits
	// conversations.
	Chat bool
	// Extractor finds the action in a reply. The default is [extract.Default].
	Extractor extract.Extractor
	// Prompt is the template of the system prompt; see [DefaultPrompt].
	Prompt   string
	Sampling provider.Sampling
	Limits   Limits
	Hooks    Hooks
}

// Hooks watch and steer a run. Each may be nil. One run never calls two at
// once, and waits for each.
type Hooks struct {
	// BeforeStep sees a step with its number and prompt, before the model is
	// asked. It may return a derived context for the step, or nil. An error
	// stops the run.
	BeforeStep func(ctx context.Context, step Step) (context.Context, error)
	// OnWait is called before the provider pauses for a rate limit or a retry.
	OnWait func(ctx context.Context, wait provider.Wait)
	// OnDelta receives the model's reply as it is written. Setting it makes
	// requests stream.
	OnDelta func(ctx context.Context, delta provider.Delta)
	// BeforeAction sees a step with its reply and action, before anything runs.
	// An error vetoes the action: the model reads it and goes on, unless it is
	// made by [Abort].
	BeforeAction func(ctx context.Context, step Step) error
	// BeforeTool is called before each tool but final_answer. It may return a
	// derived context for the call, or nil. An error vetoes the call: the model
	// reads it and goes on, unless it is made by [Abort].
	BeforeTool func(ctx context.Context, call ToolCall) (context.Context, error)
	// AfterTool is called when a tool has returned, with BeforeTool's context.
	AfterTool func(ctx context.Context, use ToolUse)
	// AfterStep sees each recorded step, with BeforeStep's context. An error
	// stops the run.
	AfterStep func(ctx context.Context, step Step) error
}

// Run works on task until the model gives an answer that is accepted, and
// returns an error if it does not. The Result always holds the steps so far
// and names the reason for stopping.
func (r Runner) Run(ctx context.Context, task Task) (Result, error) {
	start := time.Now()
	c := &conversation{Runner: r, task: task, budget: &Budget{Limits: r.Limits}}
	c.result = Result{Earlier: task.History, Stop: StopAnswer}
	ctx, cancel := c.budget.Start(ctx)
	defer cancel()
	err := c.run(ctx)
	_, spent := c.budget.status()
	c.result.Usage, c.result.Requests, c.result.Waited = spent.Usage, spent.Attempts, spent.Waited
	c.result.Duration = time.Since(start)
	if stopped, ok := errors.AsType[*stopError](err); ok {
		c.result.Stop, c.result.Answer = stopped.stop, nil
		return c.result, fmt.Errorf("agent: %w", stopped.err)
	}
	return c.result, err
}

// run is the loop. Every error that it returns is a stopError.
func (c *conversation) run(ctx context.Context) error {
	release, err := c.prepare()
	if err != nil {
		return &stopError{StopInvalid, err}
	}
	defer release()
	for range c.Limits.Steps {
		if err := c.step(ctx); err != nil || c.result.Answer != nil {
			return err
		}
	}
	if last := c.result.Steps[len(c.result.Steps)-1]; last.Reply.Finish == provider.FinishLength {
		// If the output is spent, more steps would not have helped.
		limits, spent := c.budget.status()
		if _, err := (Limits{OutputTokens: limits.OutputTokens}).afford(spent, 0, 0); err != nil {
			return err
		}
	}
	return noAnswer(StopSteps, "the limit of %s is reached", count(c.Limits.Steps, "step"))
}

// step takes one turn: thought, action, observation.
func (c *conversation) step(ctx context.Context) error {
	if err := ctx.Err(); err != nil {
		return stopFor(ctx, StopCanceled, err)
	}
	step := c.newStep()
	ctx, err := derive(ctx, c.Hooks.BeforeStep, step)
	if err != nil {
		return stopFor(ctx, StopAborted, err)
	}
	step.Reply, err = c.ask(ctx, step)
	if err != nil {
		return err
	}
	// The reply is paid for, so from here the step is recorded whatever happens.
	err = c.act(ctx, &step)
	if err == nil {
		err = c.watchProgress(&step)
	}
	if err == nil && c.result.Answer == nil {
		c.watchBudget(&step)
	}
	c.result.Steps = append(c.result.Steps, step)
	if c.Hooks.AfterStep != nil {
		if hookErr := c.Hooks.AfterStep(ctx, step); hookErr != nil && err == nil {
			return stopFor(ctx, StopAborted, hookErr)
		}
	}
	return err
}

// derive calls a hook that may replace the context.
func derive[T any](ctx context.Context, hook func(context.Context, T) (context.Context, error), arg T) (context.Context, error) {
	if hook == nil {
		return ctx, nil
	}
	derived, err := hook(ctx, arg)
	return cmp.Or(derived, ctx), err
}
