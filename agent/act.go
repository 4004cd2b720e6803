package agent

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/agentsmith/agentsmith/extract"
	"github.com/agentsmith/agentsmith/internal/clip"
	"github.com/agentsmith/agentsmith/provider"
)

// act carries out the step's reply and records what happened. An accepted
// answer is stored in the result.
func (c *conversation) act(ctx context.Context, step *Step) (err error) {
	defer func(start time.Time) { step.Duration = time.Since(start) }(time.Now())
	step.Outcome = OutcomeUnusable
	if step.Action, err = c.Extractor.Extract(ctx, extract.Input{Reply: c.withReasoningOpened(step.Reply), Tools: c.specs}); err != nil {
		return broke(ctx, StopInvalid, fmt.Errorf("extractor: %w", err))
	}
	step.Notes = slices.Clone(step.Action.Notes)
	runsCode := step.Action.Code != "" && c.Executor != nil
	if !runsCode && len(step.Action.Calls) == 0 && len(step.Action.Answer) == 0 {
		if !step.Action.Unfinished || len(step.Notes) == 0 { // or the extractor has said it
			step.Notes = append(step.Notes, c.reminder(*step))
		}
		return nil
	}
	step.Outcome = OutcomeOK
	if c.Hooks.BeforeAction != nil {
		if err := c.Hooks.BeforeAction(ctx, *step); err != nil {
			step.Outcome = OutcomeFailed
			return c.refuse(ctx, step, "Your action was not allowed", err)
		}
	}
	var answer Value
	c.evidence, c.assumed = evidence{}, nil
	if runsCode {
		answer, err = c.execute(ctx, step)
	}
	if err == nil && answer == nil && len(step.Action.Calls)+len(step.Action.Answer) > 0 {
		answer, err = c.callAll(ctx, step)
	}
	step.Notes = append(step.Notes, c.assumed...)
	if step.Outcome == OutcomeOK && answer == nil && step.Output == "" && len(step.Tools) == 0 {
		step.Notes = append(step.Notes, c.afterSilence(step.Action.Code))
	}
	if err != nil || answer == nil || c.holdBack(step, answer) {
		return err
	}
	if answer, err = c.judge(ctx, answer); err != nil {
		step.Outcome = OutcomeRefused
		return c.refuse(ctx, step, "Your answer was not accepted", err)
	}
	step.Outcome, c.result.Answer = OutcomeAnswered, answer
	return nil
}

// withReasoningOpened puts back the tag that a chat template wrote itself, if the
// limit cut reply before the closing one. Only earlier replies show that it is
// such a template; without the tag, a draft would pass for an action.
func (c *conversation) withReasoningOpened(reply provider.Reply) provider.Reply {
	const opener, closer = "<think>", "</think>"
	closesOnly := func(s Step) bool {
		text := s.Reply.Message.Text
		return strings.Contains(text, closer) && !strings.Contains(text, opener) && !strings.Contains(cmp.Or(s.Action.Text, text), closer)
	}
	if reply.Finish == provider.FinishLength && !strings.Contains(reply.Message.Text, closer) && slices.ContainsFunc(c.result.History(), closesOnly) {
		reply.Message.Text = opener + reply.Message.Text
	}
	return reply
}

// refuse tells the model of err, unless err ends the run.
func (c *conversation) refuse(ctx context.Context, step *Step, what string, err error) error {
	if aborts(err) || ctx.Err() != nil {
		return broke(ctx, StopAborted, err)
	}
	step.Notes = append(step.Notes, what+": "+clip.Middle(err.Error(), c.Limits.ObservationBytes))
	return nil
}

// callAll makes the action's calls in order, up to final_answer.
func (c *conversation) callAll(ctx context.Context, step *Step) (answer Value, err error) {
	calls, outputs := step.Action.Calls, []string{step.Output}
	limit, parts := c.Limits.ObservationBytes, len(calls)+min(len(step.Action.Answer), 1)
	if !answersNatively(*step) { // one observation holds them all, so each is cut to its share
		limit = max(limit/parts, min(limit, shortBytes))
	}
	for i, call := range calls {
		var use ToolUse
		use, answer, err = c.callOne(ctx, call, limit)
		if step.Tools = append(step.Tools, use); use.Failed {
			step.Outcome = OutcomeFailed
			c.evidence.fail(clip.Line(call.Name, 80), use.Output)
		}
		if parts > 1 {
			outputs = append(outputs, fmt.Sprintf("[%d] %s:", i+1, clip.Line(call.Name, 80)))
		}
		outputs = append(outputs, use.text())
		if err != nil || answer != nil {
			break
		}
	}
	if err == nil && answer == nil && parts > len(calls) {
		answer = Value(step.Action.Answer)
		if parts > 1 {
			outputs = append(outputs, fmt.Sprintf("[%d] %s:", parts, finalAnswer))
		}
	}
	step.Output = joinLines(outputs...) // each is cut already
	return answer, err
}

// callOne returns an error only if it ends the run.
func (c *conversation) callOne(ctx context.Context, call provider.Call, limit int) (use ToolUse, answer Value, err error) {
	var value Value
	if call.Name == finalAnswer {
		answer, err = answerIn(call.Args)
	} else {
		value, err = c.callTool(ctx, ToolCall{Name: call.Name, Args: call.Args})
	}
	use = newToolUse(ToolCall{Name: call.Name, Args: call.Args}, value, err, limit)
	if aborts(err) || err != nil && ctx.Err() != nil {
		return use, nil, broke(ctx, StopAborted, err)
	}
	return use, answer, nil
}

// callTool calls a tool between its hooks.
func (c *conversation) callTool(ctx context.Context, call ToolCall) (value Value, err error) {
	tool := c.tools[call.Name]
	if tool == nil {
		var names []string
		for _, spec := range c.specs {
			names = append(names, spec.Name)
		}
		return nil, fmt.Errorf("there is no tool %q; there are %s", clip.Line(call.Name, 80), strings.Join(names, ", "))
	}
	var notes []string
	call.Args, notes = mendKeywords(tool.Spec(), call.Args)
	c.assume(notes...)
	if ctx, err = derive(ctx, c.Hooks.BeforeTool, call); err != nil {
		return nil, fmt.Errorf("%s was not allowed: %w", call.Name, err)
	}
	if c.Hooks.AfterTool != nil {
		defer func() { c.Hooks.AfterTool(ctx, newToolUse(call, value, err, c.Limits.ObservationBytes)) }()
	}
	defer recoverTo(&err)
	result, err := tool.Call(ctx, call)
	if result.Failed {
		c.evidence.fail(call.Name, clip.Middle(result.Value.String(), c.Limits.ObservationBytes))
	}
	return result.Value, err
}

// maxAssumed keeps code that makes many faulty calls from filling the next prompt.
const maxAssumed = 8

// assume adds notes on how the step's action was understood, each once.
func (c *conversation) assume(notes ...string) {
	for _, note := range notes {
		if len(c.assumed) < maxAssumed && !slices.Contains(c.assumed, note) {
			c.assumed = append(c.assumed, note)
		}
	}
}

func newToolUse(call ToolCall, value Value, err error, limit int) ToolUse {
	output := value.String()
	if err != nil {
		output = err.Error()
	}
	return ToolUse{Name: call.Name, Args: call.Args, Output: clip.Middle(output, limit), Failed: err != nil}
}
