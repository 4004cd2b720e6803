package agent

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/agentsmith/agentsmith/agent/internal/schema"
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

// judge returns the answer to accept, or the reason for refusing it.
func (c *conversation) judge(ctx context.Context, answer Value) (Value, error) {
	answer, err := conform(answer, c.answerSchema)
	if err != nil || c.task.Check == nil {
		return answer, err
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

// conform also accepts a fitting answer that the model wrapped in a string.
func conform(answer Value, want *schema.Validator) (Value, error) {
	if want == nil {
		return answer, nil
	}
	err := want.Validate(answer.raw())
	if err == nil {
		return answer, nil
	}
	if inner := Value(answer.String()); json.Valid(inner) && want.Validate(inner.raw()) == nil {
		return inner, nil
	}
	return nil, fmt.Errorf("it has the wrong shape: %w", err)
}
