package agent

import (
	"context"
	"encoding/json"
	"fmt"
	"reflect"

	"github.com/agentsmith/agentsmith/agent/internal/schema"
)

// A Task is what a [Runner] is asked to do.
type Task struct {
	// Prompt is the user's request. It may be empty if there is a History,
	// whose last task then goes on.
	Prompt string
	// Instructions are added to the system prompt.
	Instructions string
	// Example shows a model that writes Python how to go about such a task with
	// these tools, in a step or two. It replaces the prompt's general example.
	Example string
	// History holds the earlier steps of the conversation, from
	// [Result.History]. In the same sandbox their variables are still there;
	// in another one the model is told that they are gone.
	History []Step
	// Schema is a JSON Schema that the answer must satisfy. See also [Ask].
	Schema json.RawMessage
	// Source reports that the answer is Python source. The model may then pass a
	// function that it defined, to final_answer or a tool, in place of its text.
	Source bool
	// Check, if set, judges each answer that satisfies Schema. An error refuses
	// it: the model reads the error and goes on, unless it is made by [Abort].
	// A Value that is not empty replaces the answer.
	Check func(ctx context.Context, answer Value) (Value, error)
}

// Ask runs a task whose answer is a T. It tells the model the type, and
// refuses answers that do not fit it.
func Ask[T any](ctx context.Context, r Runner, task Task) (answer T, result Result, err error) {
	if task.Schema == nil {
		task.Schema, err = schema.For(reflect.TypeFor[T]())
		if err != nil {
			return answer, Result{Stop: StopInvalid}, fmt.Errorf("agent: %w", err)
		}
	}
	check := task.Check
	task.Check = func(ctx context.Context, v Value) (Value, error) {
		if err := v.Decode(new(T)); err != nil || check == nil {
			return nil, err
		}
		return check(ctx, v)
	}
	result, err = r.Run(ctx, task)
	if err == nil {
		err = result.Answer.Decode(&answer)
	}
	return answer, result, err
}
