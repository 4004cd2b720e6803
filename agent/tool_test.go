package agent_test

import (
	"context"
	"encoding/json"
	"errors"
	"regexp"
	"testing"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/provider/providertest"
)

// returned is the JSON that a tool gives for v.
func returned[T any](t *testing.T, v T) string {
	t.Helper()
	tool := agent.NewTool("get", "", func(context.Context, struct{}) (T, error) { return v, nil })
	result, err := tool.Call(t.Context(), agent.ToolCall{Args: json.RawMessage("{}")})
	if err != nil {
		t.Fatal(err)
	}
	return string(result.Value)
}

func TestNilSlicesAndMapsAreEmptyAsTheirTypesPromise(t *testing.T) {
	type order struct {
		Lines  []int
		Tags   map[string]any
		Parent *order
		Kids   []order
		Extra  any
	}
	const empty = `{"Lines":[],"Tags":{},"Parent":null,"Kids":[],"Extra":null}`
	for _, c := range [][2]string{
		{returned(t, []string(nil)), `[]`},
		{returned(t, map[int]string(nil)), `{}`},
		{returned(t, map[string][]int{"a": nil}), `{"a":[]}`},
		{returned(t, []string{"null"}), `["null"]`},
		{returned(t, (*order)(nil)), `null`},
		{returned(t, (*struct{})(nil)), `null`},
		{returned[any](t, nil), `null`},
		{returned(t, json.RawMessage(`[null]`)), `[null]`},
		{returned(t, []order{{}}), `[` + empty + `]`},
		{returned(t, order{Kids: []order{{}}}), `{"Lines":[],"Tags":{},"Parent":null,"Kids":[` + empty + `],"Extra":null}`},
	} {
		if c[0] != c[1] {
			t.Errorf("got %s, want %s", c[0], c[1])
		}
	}
}

func TestAPanicNamesItsPlace(t *testing.T) {
	tool := agent.NewTool("get", "", func(context.Context, struct{}) (int, error) { return []int{}[len(t.Name())], nil })
	_, err := tool.Call(t.Context(), agent.ToolCall{Args: json.RawMessage("{}")})
	if err == nil || !regexp.MustCompile(`^panic: .* \(at tool_test.go:\d+\)$`).MatchString(err.Error()) {
		t.Error(err)
	}
}

func TestAMissingPriceNamesTheModel(t *testing.T) {
	runner := agent.Runner{Provider: providertest.New("Hm.", "Hm."), Limits: agent.Limits{Dollars: 1}}
	_, err := runner.Run(t.Context(), task)
	if !errors.Is(err, agent.ErrUnpriced) {
		t.Fatal(err)
	}
	contains(t, err.Error(), `give it prices for the model "scripted"`)
}

func TestEventsTakeATypesSchema(t *testing.T) {
	type stock struct{ Units int }
	shape, err := agent.SchemaFor[stock]()
	if err != nil {
		t.Fatal(err)
	}
	model := providertest.New(call("final_answer", `{"answer": "many"}`), call("final_answer", `{"answer": {"Units": 3}}`))
	var got stock
	for event := range (agent.Runner{Provider: model}).Events(t.Context(), agent.Task{Prompt: "How many?", Schema: shape}) {
		if event.Kind == agent.EventEnd {
			err = errors.Join(event.Err, event.Result.Answer.Decode(&got))
		}
	}
	if err != nil || got.Units != 3 {
		t.Error(got, err)
	}
}
