package agent_test

import (
	"context"
	"encoding/json"
	"errors"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/extract"
	"github.com/agentsmith/agentsmith/provider"
	"github.com/agentsmith/agentsmith/provider/openai"
	"github.com/agentsmith/agentsmith/provider/providertest"
	"github.com/agentsmith/agentsmith/sandbox"
)

func TestCorrectsItselfOverHTTP(t *testing.T) {
	script := providertest.New(py("totals = {'a': stock('A1')}\ntotals['b']")).
		Then(func(_ context.Context, req provider.Request) (provider.Reply, error) {
			text := py("final_answer('I saw no error')")
			if strings.Contains(last(req).Text, "KeyError: 'b'") {
				text = py("final_answer(totals['a'])")
			}
			return provider.Reply{Message: provider.Message{Text: text}}, nil
		})
	server := httptest.NewServer(providertest.Handler(script))
	defer server.Close()
	model, err := openai.New(openai.Config{Model: "m", URL: server.URL})
	if err != nil {
		t.Fatal(err)
	}
	r := agent.Runner{Provider: model, Executor: open(t, sandbox.Config{}), Tools: []agent.Tool{stockTool()}}
	result := run(t, r, task, agent.StopAnswer)

	if result.Answer.String() != "6" || result.Requests != 2 {
		t.Errorf("answer %s after %d requests", result.Answer, result.Requests)
	}
	first := result.Steps[0]
	if first.Outcome != agent.OutcomeFailed || first.Reply.Latency <= 0 || len(first.Tools) != 1 || first.Tools[0].Output != "6" {
		t.Errorf("first step: %+v", first)
	}
	if sum := first.Reply.Usage.Add(result.Steps[1].Reply.Usage); sum != result.Usage || sum.Input == 0 {
		t.Errorf("usage %+v, steps sum to %+v", result.Usage, sum)
	}
	contains(t, result.System, "- stock(sku: str, days: int = 3) -> int", "sku: product code", "- final_answer(")
}

func TestNativeCalls(t *testing.T) {
	script := providertest.New().Call("stock", map[string]any{"sku": "ABC"}).Call("nothing", nil).
		Call("final_answer", map[string]any{"answer": "nine"})
	result := run(t, agent.Runner{Provider: script, Native: true, Tools: []agent.Tool{stockTool()}}, task, agent.StopAnswer)

	requests := script.Requests()
	if got := last(requests[1]); got.Role != provider.RoleTool || got.Text != "9" || got.CallID != result.Steps[0].Action.Calls[0].ID {
		t.Errorf("the call's result: %+v", got)
	}
	contains(t, last(requests[2]).Text, `no tool "nothing"`, "stock, final_answer")
	if len(requests[0].Tools) != 2 || result.Answer.String() != "nine" || result.Steps[0].Source() != `stock(sku="ABC")` {
		t.Errorf("tools %v, answer %s, source %s", requests[0].Tools, result.Answer, result.Steps[0].Source())
	}
}

func TestSingleShellTool(t *testing.T) {
	script := providertest.New("```bash\necho $((6*7)) > n; cat n; exit 3\n```", call("final_answer", `{"answer": 42}`))
	r := agent.Runner{
		Provider: script, Tools: []agent.Tool{agent.ShellTool(open(t, sandbox.Config{}))},
		Extractor: extract.First(extract.Shell("bash", "command"), extract.Default()),
	}
	if got := run(t, r, task, agent.StopAnswer).Steps[0].Output; got != "42\nexit status 3" {
		t.Errorf("output %q", got)
	}
}

func TestPythonTool(t *testing.T) {
	script := providertest.New().Call("python", map[string]any{"code": "x = 20"}).
		Call("python", map[string]any{"code": "print(x + 1); y"}).Call("final_answer", nil)
	r := agent.Runner{Provider: script, Native: true, Tools: []agent.Tool{agent.PythonTool(open(t, sandbox.Config{}))}}
	contains(t, run(t, r, task, agent.StopAnswer).Steps[1].Output, "21", "NameError")
}

func TestModelIsToldWhatHappened(t *testing.T) {
	for name, c := range map[string]struct {
		reply string
		want  []string
	}{
		"no code":         {"I think it is 4.", []string{"No code was found"}},
		"assumption":      {"```\nprint(1)\n```", []string{"1\nNote: "}},
		"last expression": {py("'a' * 3"), []string{"'aaa'"}},
		"silence":         {py("x = 1"), []string{"(no output)", "final_answer(...)"}},
		"silence, noted":  {"```\nx = 1\n```", []string{"(no output)\nNote: "}},
		"redefinition":    {py("def stock(sku): pass\nstock('ab')"), []string{"6\nNote: Your definition of stock was ignored"}},
		"near keyword":    {py("stock(SKU='ab')"), []string{"6\nNote: stock has no parameter SKU; it was taken as sku"}},
		"traceback":       {py("def f():\n    return 1 / 0\nf()"), []string{"return 1 / 0", "ZeroDivisionError"}},
		"flood":           {py("print('head' + 'x' * 10**6 + 'tail')"), []string{"head", "left out", "tail"}},
		"exit":            {py("import os; os._exit(3)"), []string{"Variables are back"}},
		"tool error":      {py("try:\n    stock('error')\nexcept Exception as e:\n    print('caught', e)"), []string{"caught", "no such product"}},
		"tool panic":      {py("stock('panic')"), []string{"shelf fell"}},
		"bad argument":    {py("stock(5, days=0)"), []string{"stock(sku: str", "sku: got number, want string", "days: minimum"}},
		"optional None":   {py("stock('ab', None)"), []string{"6"}},
	} {
		t.Run(name, func(t *testing.T) {
			script := providertest.New(c.reply, py("final_answer(1)"))
			run(t, agent.Runner{Provider: script, Executor: open(t, sandbox.Config{}), Tools: []agent.Tool{stockTool()}}, task, agent.StopAnswer)
			told := last(script.Requests()[1]).Text
			if contains(t, told, c.want...); len(told) > 13000 || strings.Contains(told, ".py") {
				t.Errorf("told too much:\n%.2000s", told)
			}
		})
	}
}

func TestStepTimeoutKeepsOutput(t *testing.T) {
	box := open(t, sandbox.Config{Limits: sandbox.Limits{Time: time.Second}})
	r := agent.Runner{Provider: providertest.New(py("print('so far')\nwhile True: pass")), Executor: box, Limits: agent.Limits{Steps: 1}}
	contains(t, strings.ToLower(run(t, r, task, agent.StopSteps).Steps[0].Output), "so far", "time")
}

func TestCutReplyIsNotRun(t *testing.T) {
	script := providertest.New().Then(func(context.Context, provider.Request) (provider.Reply, error) {
		return provider.Reply{Message: provider.Message{Text: "```python\nfinal_answer(1)\n"}, Finish: provider.FinishLength}, nil
	}).Say(py("final_answer(2)"))
	result := run(t, agent.Runner{Provider: script, Executor: open(t, sandbox.Config{})}, task, agent.StopAnswer)
	if contains(t, result.Steps[0].Observation(), "output limit"); result.Answer.String() != "2" || len(result.Steps[0].Notes) != 1 {
		t.Errorf("answer %s, notes %q", result.Answer, result.Steps[0].Notes)
	}
}

func TestStopTextIsSentUntilAReplyShowsTheRisk(t *testing.T) {
	for _, m := range []provider.Message{{Text: "```text\nAction: look"}, {Text: "Hm.", Reasoning: "Let me see."}} {
		script := providertest.New("Hm.").Then(func(context.Context, provider.Request) (provider.Reply, error) {
			return provider.Reply{Message: m}, nil
		}).Say(call("final_answer", `{"answer": 1}`))
		run(t, agent.Runner{Provider: script}, task, agent.StopAnswer)
		if sent := script.Requests(); len(sent[1].Stop) != 1 || len(sent[2].Stop) != 0 {
			t.Errorf("%+v: the stops were %q and %q", m, sent[1].Stop, sent[2].Stop)
		}
	}
}

func TestStopTextIsDroppedOnceItCutsAnAction(t *testing.T) {
	const log = "Action: look\nObservation: nothing"
	for _, reply := range []string{
		py("final_answer('''" + log + "''')"),
		`<invoke name="final_answer"><parameter name="answer">` + log + "</parameter></invoke>",
		"[THINK]" + log + "[/THINK]" + py("final_answer("+strconv.Quote(log)+")"),
	} {
		obedient := provider.Func(func(_ context.Context, req provider.Request) (provider.Reply, error) {
			text := reply
			for _, stop := range req.Stop {
				text, _, _ = strings.Cut(text, stop)
			}
			return provider.Reply{Message: provider.Message{Text: text}, Finish: provider.FinishStop}, nil
		})
		result := run(t, agent.Runner{Provider: obedient, Executor: open(t, sandbox.Config{})}, task, agent.StopAnswer)
		if result.Answer.String() != log || len(result.Steps) != 2 || result.Steps[0].Outcome != agent.OutcomeUnusable {
			t.Errorf("%q: answer %s after %+v", reply, result.Answer, result.Steps)
		}
	}
}

func TestFirstAnswerCountsInsideBareExcept(t *testing.T) {
	script := providertest.New(py("try:\n    final_answer('right')\nexcept:\n    final_answer('wrong')"))
	if got := run(t, agent.Runner{Provider: script, Executor: open(t, sandbox.Config{})}, task, agent.StopAnswer).Answer; got.String() != "right" {
		t.Errorf("answer %s", got)
	}
}

func TestCheckRefusesAndReplaces(t *testing.T) {
	script := providertest.New(py("final_answer('draft')"), py("final_answer('done')"))
	result := run(t, agent.Runner{Provider: script, Executor: open(t, sandbox.Config{})}, agent.Task{
		Prompt: "Do it.",
		Check: func(_ context.Context, v agent.Value) (agent.Value, error) {
			if v.String() == "draft" {
				return nil, errors.New("it is a draft")
			}
			return agent.Text("the patch"), nil
		},
	}, agent.StopAnswer)
	if contains(t, last(script.Requests()[1]).Text, "not accepted: it is a draft"); result.Answer.String() != "the patch" {
		t.Errorf("answer %s", result.Answer)
	}
}

type tree struct {
	Name     string `json:"name"`
	Children []tree `json:"children,omitempty"`
}

func TestAsk(t *testing.T) {
	script := providertest.New(py("final_answer({'name': 1})"), py("final_answer({'name': 'a', 'children': [{'name': 'b'}]})"))
	got, result, err := agent.Ask[tree](t.Context(), agent.Runner{Provider: script, Executor: open(t, sandbox.Config{})}, task)
	if diff := cmp.Diff(tree{"a", []tree{{Name: "b"}}}, got); diff != "" || err != nil {
		t.Fatal(diff, err)
	}
	contains(t, result.Steps[0].Observation(), "name: got number, want string")
	contains(t, result.System, `answer: {"name": str`)
}

func TestConversation(t *testing.T) {
	script := providertest.New(py("x = 41\nfinal_answer('set')"), py("final_answer(x + 1)"), py("final_answer('x' in dir())"))
	r := agent.Runner{Provider: script, Executor: open(t, sandbox.Config{})}
	first := run(t, r, task, agent.StopAnswer)
	second := run(t, r, agent.Task{Prompt: "Add one.", History: first.History()}, agent.StopAnswer)
	if told := last(script.Requests()[1]).Text; second.Answer.String() != "42" || second.Steps[0].Number != 2 || strings.Contains(told, "gone") {
		t.Errorf("answer %s at step %d, told %q", second.Answer, second.Steps[0].Number, told)
	}

	saved, err := json.Marshal(second)
	if err != nil {
		t.Fatal(err)
	}
	var loaded agent.Result
	if err := json.Unmarshal(saved, &loaded); err != nil {
		t.Fatal(err)
	}
	r.Executor = open(t, sandbox.Config{})
	third := run(t, r, agent.Task{History: loaded.History()}, agent.StopAnswer)
	resumed := script.Requests()[2]
	if contains(t, last(resumed).Text, "variables", "gone"); third.Answer.String() != "false" || len(resumed.Messages) != 6 {
		t.Errorf("answer %s after %+v", third.Answer, resumed.Messages)
	}
}

func TestOverlappingRunsAreRefused(t *testing.T) {
	r := agent.Runner{Executor: open(t, sandbox.Config{})}
	var inner error
	r.Provider = providertest.New().Then(func(ctx context.Context, _ provider.Request) (provider.Reply, error) {
		_, inner = r.Run(ctx, task)
		return provider.Reply{Message: provider.Message{Text: py("final_answer(1)")}}, nil
	})
	if run(t, r, task, agent.StopAnswer); !errors.Is(inner, sandbox.ErrBusy) {
		t.Errorf("the second run: %v", inner)
	}
}

func TestPromptTemplate(t *testing.T) {
	r := agent.Runner{
		Provider: providertest.New(py("final_answer(1)")), Prompt: "{{.Steps}} steps; {{.Imports}}; {{.Instructions}}",
		Executor: open(t, sandbox.Config{Imports: []string{"math", "math.*", "re"}}),
	}
	if got := run(t, r, agent.Task{Prompt: "Go.", Instructions: "{{x}}"}, agent.StopAnswer).System; got != "20 steps; math, re; {{x}}" {
		t.Errorf("system prompt %q", got)
	}
}

func TestMisuse(t *testing.T) {
	model := providertest.New()
	named := func(name string) agent.Tool {
		return agent.NewTool(name, "", func(context.Context, struct{}) (int, error) { return 0, nil })
	}
	for want, r := range map[string]agent.Runner{
		"Provider is nil":   {},
		"two tools":         {Provider: model, Tools: []agent.Tool{named("a"), named("a")}},
		"built in":          {Provider: model, Tools: []agent.Tool{named("final_answer")}},
		"Python identifier": {Provider: model, Tools: []agent.Tool{named("get-it")}, Executor: open(t, sandbox.Config{})},
		"negative":          {Provider: model, Limits: agent.Limits{Steps: -1}},
		"bad prompt":        {Provider: model, Prompt: "{{.Nothing}}"},
	} {
		if result, err := r.Run(t.Context(), task); result.Stop != agent.StopInvalid || err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: stop %q, error %v", want, result.Stop, err)
		}
	}
}

func TestTrajectoryVersion(t *testing.T) {
	for text, want := range map[string]string{`{"version": 4}`: "upgrade", `{"steps": []}`: "not a trajectory"} {
		if err := json.Unmarshal([]byte(text), new(agent.Result)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", text, err)
		}
	}
}

type notingTool struct{ agent.Tool }

func (notingTool) Call(context.Context, agent.ToolCall) (agent.ToolResult, error) {
	return agent.ToolResult{Value: agent.Value("3"), Notes: []string{"The count is a day old."}}, nil
}

func TestAToolsNotesReachTheModelAndNotItsCode(t *testing.T) {
	model := providertest.New(py("print(stock('a') + stock('b'))"), py("final_answer(1)"))
	result := run(t, agent.Runner{Provider: model, Executor: open(t, sandbox.Config{}), Tools: []agent.Tool{notingTool{stockTool()}}}, task, agent.StopAnswer)
	if got := result.Steps[0].Observation(); got != "6\nNote: stock: The count is a day old." {
		t.Error(got)
	}
}
