package agent

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/agentsmith/agentsmith/provider"
)

const finalAnswer = "final_answer"

// answerSpec describes final_answer for an answer that follows want, if set.
func answerSpec(want json.RawMessage, native bool) provider.ToolSpec {
	var answer map[string]json.RawMessage
	if json.Unmarshal(want, &answer) != nil || answer == nil {
		answer = map[string]json.RawMessage{}
	}
	if len(answer) == 0 && native { // some providers refuse a parameter without a type
		answer["type"] = json.RawMessage(`"string"`)
	}
	root := map[string]any{"type": "object", "properties": map[string]any{"answer": answer}, "required": []string{"answer"}}
	for _, key := range []string{"$defs", "definitions"} {
		if defs, ok := answer[key]; ok { // references start at the root
			root[key] = defs
			delete(answer, key)
		}
	}
	raw, _ := json.Marshal(root) // all of it is JSON already
	return provider.ToolSpec{Name: finalAnswer, Description: "Give your answer and end the task.", Schema: raw, Params: []string{"answer"}}
}

// answerIn returns the answer among the arguments of final_answer. A lone
// argument is the answer whatever the model named it.
func answerIn(args json.RawMessage) (Value, error) {
	var fields map[string]Value
	if len(args) > 0 && json.Unmarshal(args, &fields) != nil || len(fields) > 1 {
		return nil, errors.New("final_answer takes one argument, answer")
	}
	for _, v := range fields {
		return v, nil
	}
	return Value("null"), nil
}

// submit accepts the step's answer, or tells the model why not.
func (e *execution) submit(ctx context.Context) error {
	e.step.Outcome = OutcomeRefused
	if e.holdBack() {
		return nil
	}
	answer, err := e.judge(ctx, e.answer)
	if err != nil {
		return e.refuse(ctx, e.step, "Your answer was not accepted", err)
	}
	e.step.Outcome, e.result.Answer = OutcomeAnswered, answer
	return nil
}

// holdBack keeps an answer from standing on output that the model has not read, and
// reports whether it did. An answer that is given again, or in the very next step,
// passes. So does one in the last step, after which the model could not answer.
func (e *execution) holdBack() bool {
	again := e.heldAnswer != nil && (e.step.Number == e.heldStep+1 || bytes.Equal(e.answer, e.heldAnswer))
	if again || !e.printed && e.failed == "" || len(e.result.Steps)+1 == e.Limits.Steps {
		return false
	}
	reason := "you wrote it before you had read the output above"
	if e.failed != "" {
		reason = e.failed + " failed in the same step"
	}
	note := "Your answer was held back, because " + reason + ". If it still stands, give it again."
	if !strings.Contains(e.step.Output, strings.TrimSpace(e.report)) { // the code did not print it
		note += "\n" + e.report
	}
	e.heldAnswer, e.heldStep = e.answer, e.step.Number
	e.step.Notes = append(e.step.Notes, note)
	return true
}

// judge returns the answer to accept, or the reason for refusing it.
func (c *conversation) judge(ctx context.Context, answer Value) (Value, error) {
	if c.answerSchema != nil {
		if err := c.answerSchema.Validate(answer.raw()); err != nil {
			// The model may have wrapped a fitting answer in a string.
			answer = Value(answer.String())
			if !json.Valid(answer) || c.answerSchema.Validate(answer.raw()) != nil {
				return nil, fmt.Errorf("it has the wrong shape: %w", err)
			}
		}
	}
	if c.task.Check == nil {
		return answer, nil
	}
	replaced, err := c.task.Check(ctx, answer)
	if len(replaced) == 0 || err != nil {
		return answer, err
	}
	if !json.Valid(replaced) {
		return nil, Abort(errors.New("Task.Check returned a Value that is not JSON; make one with agent.Text"))
	}
	return replaced, nil
}
