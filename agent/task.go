package agent

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/agentsmith/agentsmith/agent/internal/schema"
	"github.com/agentsmith/agentsmith/provider"
)

// A Task is what a [Runner] is asked to do.
type Task struct {
	// Prompt is the user's request. It may be empty if there is a History,
	// whose last task then goes on.
	Prompt string
	// Images are shown with the prompt. There may be ten, each of which goes through
	// [provider.NewImage].
	Images []provider.Image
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

	// Resume is the Result of a run that was suspended, which this one continues: its
	// steps, usage and time count on. It stands for all the fields above but Check,
	// which must be given again. It is not changed.
	Resume *Result
	// Decisions settle the calls in Resume's [Result.Pending]. Any other goes on waiting.
	Decisions []Decision
}

// Ask runs a task whose answer is a T. It tells the model the type, and
// refuses answers that do not fit it.
func Ask[T any](ctx context.Context, r Runner, task Task) (answer T, result Result, err error) {
	if task.Schema == nil {
		task.Schema, err = SchemaFor[T]()
		if err != nil {
			return answer, Result{Stop: StopInvalid}, err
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

// SchemaFor returns the JSON Schema of T, for [Task.Schema]. It gives a typed answer to a
// run that [Ask] cannot start, such as one of [Runner.Events]; [Value.Decode] reads that answer.
func SchemaFor[T any]() (json.RawMessage, error) {
	raw, err := schema.For(reflect.TypeFor[T]())
	if err != nil {
		return nil, fmt.Errorf("agent: %w", err)
	}
	return raw, nil
}

const finalAnswer = "final_answer"

// answerSpec describes final_answer for an answer that follows want, if set.
func answerSpec(want json.RawMessage, native bool) provider.ToolSpec {
	var keywords map[string]json.RawMessage
	_ = json.Unmarshal(want, &keywords) // it has compiled, so if it is no object it is absent or a boolean
	if len(keywords) == 0 && native {   // some providers refuse a parameter without a type
		want = json.RawMessage(`{"type": "string"}`)
	}
	raw := schema.Wrap("answer", want)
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
	again := e.HeldAnswer != nil && (e.step.Number == e.HeldStep+1 || bytes.Equal(e.answer, e.HeldAnswer))
	warned := slices.ContainsFunc(e.ToolNotes, func(n toolNote) bool { return n.Subject != "" })
	if again || !e.Printed && !warned && e.Failed == "" || len(e.result.Steps)+1 == e.Limits.Steps {
		return false
	}
	reason := "you wrote it before you had read the output above"
	if e.Failed != "" {
		reason = e.Failed + " failed in the same step"
	}
	note := "Your answer was held back, because " + reason + ". If it still stands, give it again."
	if !strings.Contains(e.step.Output, strings.TrimSpace(e.Report)) { // the code did not print it
		note += "\n" + e.Report
	}
	e.HeldAnswer, e.HeldStep = e.answer, e.step.Number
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
	if suspends(err) {
		return nil, Abort(errors.New("Task.Check cannot suspend a run; a hook or a tool can"))
	}
	if len(replaced) == 0 || err != nil {
		return answer, err
	}
	if !json.Valid(replaced) {
		return nil, Abort(errors.New("Task.Check returned a Value that is not JSON; make one with agent.Text"))
	}
	return replaced, nil
}
