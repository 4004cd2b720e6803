package bench_test

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/bench"
	"github.com/agentsmith/agentsmith/bench/internal/toy"
	"github.com/agentsmith/agentsmith/internal/test/testenv"
	"github.com/agentsmith/agentsmith/internal/test/testimage"
	"github.com/agentsmith/agentsmith/provider"
	"github.com/agentsmith/agentsmith/provider/providertest"
)

// scoredToy is a suite that [bench.BestOf] can run.
type scoredToy struct{ toy.Suite }

func (s scoredToy) List(ctx context.Context, q bench.Query) (bench.Listing, error) {
	list, err := s.Suite.List(ctx, q)
	list.Scored = true
	return list, err
}

// atifRuns returns real runs of every kind, by a name.
func atifRuns(t *testing.T) map[string]bench.Result {
	picture := testimage.New("plot.png", 4, 4)
	rich := func() bench.Suite {
		helper := agent.AsTool("helper", "Asks another.", agent.Runner{Native: true, Provider: providertest.New().Call("final_answer", map[string]string{"answer": "0"})})
		look := agent.NewTool("look", "Shows a plot.", func(context.Context, struct{}) (agent.Report, error) {
			return agent.Report{Text: "a plot", Images: []provider.Image{picture}}, nil
		})
		suite := boxed(t, "")
		prepare := suite.OnPrepare
		suite.OnPrepare = func(p *bench.Problem) {
			prepare(p)
			p.Tools, p.Images = []agent.Tool{helper, look}, []provider.Image{picture}
		}
		return suite
	}
	native := providertest.New().Then(func(context.Context, provider.Request) (provider.Reply, error) {
		calls := []provider.Call{{ID: "a", Name: "look", Args: []byte(`{}`)}, {ID: "b", Name: "helper", Args: []byte(`{"task": "Count."}`)}, {ID: "c", Name: "look", Args: []byte(`[1]`)}}
		usage := provider.Usage{Input: 100, Cached: 60, Output: 7, Dollars: new(0.25)}
		return provider.Reply{Message: provider.Message{Text: "I will look.", Reasoning: "Hm.", Calls: calls}, Usage: usage, Attempts: 1}, nil
	}).Call("final_answer", map[string]string{"answer": "0"})
	scored := scoredToy{toy.Suite{Tasks: 1, OnPrepare: func(p *bench.Problem) {
		p.Score = func(_ context.Context, solution string) (float64, error) {
			return map[string]float64{"0": 0.5}[solution], nil
		}
	}}}
	down := &toy.Model{Before: func(context.Context, string) error { return errors.New("the server is down") }}
	return map[string]bench.Result{
		"codeact":   solve(t, rich(), bench.CodeAct(), providertest.New("No code.", fenced("python", "print(helper('Count.'))"), fenced("python", "final_answer('0')"))),
		"tools":     solve(t, rich(), bench.NativeTools(), native),
		"bash":      solve(t, boxed(t, ""), bench.Bash(), providertest.New(fenced("bash", `printf 'a\377'`), fenced("bash", "printf 0 | final_answer"))),
		"oneshot":   solve(t, toy.Suite{Tasks: 1}, bench.OneShot(), &toy.Model{Dollars: new(0.5)}),
		"best-of":   solve(t, scored, bench.BestOf(3, bench.OneShot()), providertest.New("1", "0", "2")),
		"reference": solve(t, toy.Suite{Tasks: 1}, bench.Reference(), &toy.Model{}),
		"down":      solve(t, toy.Suite{Tasks: 1}, bench.OneShot(), down),
		"zero":      {},
	}
}

// valueAt returns the JSON at a path such as "steps.2.message", or "" if there is none.
func valueAt(text, path string) string {
	var value any
	if json.Unmarshal([]byte(text), &value) != nil {
		return ""
	}
	for key := range strings.SplitSeq(path, ".") {
		list, _ := value.([]any)
		object, _ := value.(map[string]any)
		value = object[key]
		if i, err := strconv.Atoi(key); err == nil && i < len(list) {
			value = list[i]
		}
	}
	if value == nil {
		return ""
	}
	found, _ := json.Marshal(value)
	return string(found)
}

func TestATIF(t *testing.T) {
	runs := atifRuns(t)
	retried := runs["oneshot"]
	paid := provider.Usage{Input: 1000, Dollars: new(8.0)}
	retried.SetCalls(append([]bench.Call{{Discarded: true, Usage: paid}}, retried.Calls...))
	retried.Judging = []bench.Call{{Judge: true, Usage: paid}}
	runs["retried"] = retried
	lines, all := map[string]string{}, ""
	for name, r := range runs {
		line, err := export(bench.FormatATIF, r)
		if err != nil || strings.Count(line, "\n") != 1 {
			t.Fatalf("%s: %v\n%s", name, err, line)
		}
		lines[name], all = line, all+line
	}
	child := func(name string) string { return valueAt(lines[name], "subagent_trajectories.0.trajectory_id") }
	picture := strconv.Quote(testimage.New("plot.png", 4, 4).URL())
	for name, want := range map[string]map[string]string{
		"codeact": {
			"agent.name": `"codeact"`, "extra.task_id": `"0"`, "extra.verdict.status": `"resolved"`, "extra.origin": `"scripted"`,
			"steps.0.source": `"system"`, "steps.1.message.1.source.path": picture, "steps.2.tool_calls": "", "steps.2.extra.outcome": `"unusable"`,
			"steps.3.tool_calls.0.arguments": `{"code":"print(helper('Count.'))"}`, "steps.3.tool_calls.0.extra.calls.0.function_name": `"helper"`,
			"steps.3.observation.results.0.source_call_id":                          `"step_4_call_1"`,
			"steps.3.observation.results.0.subagent_trajectory_ref.0.trajectory_id": child("codeact"),
			"subagent_trajectories.0.steps.1.message":                               `"Count."`, "final_metrics.total_steps": "5",
		},
		"tools": {
			"steps.2.metrics": `{"cached_tokens":60,"completion_tokens":7,"cost_usd":0.25,"prompt_tokens":100}`, "steps.2.reasoning_content": `"Hm."`,
			"steps.2.observation.results.0.content.1.source.path": picture, "steps.2.observation.results.1.source_call_id": `"b"`,
			"steps.2.observation.results.1.subagent_trajectory_ref.0.trajectory_id": child("tools"),
			"steps.2.tool_calls.2.arguments":                                        `{"unparsed":"[1]"}`, "steps.3.tool_calls.0.function_name": `"final_answer"`,
			"steps.3.metrics.cost_usd": "", "final_metrics.total_cost_usd": "", "final_metrics.total_cached_tokens": "60",
		},
		"bash":      {"steps.2.tool_calls.0.function_name": `"bash"`, "extra.solution": `"0"`},
		"oneshot":   {"steps.2.message": `"0"`, "steps.2.observation": "", "final_metrics.total_cost_usd": "0.5"},
		"retried":   {"final_metrics.total_cost_usd": "0.5", "final_metrics.total_prompt_tokens": "9", "final_metrics.extra.discarded_attempts.total_cost_usd": "8"},
		"best-of":   {"steps.2.message": `"0"`, "steps.3": "", "subagent_trajectories.0.steps.2.message": `"1"`, "subagent_trajectories.1.steps.2.message": `"2"`},
		"reference": {"extra.origin": `"control"`, "steps.0.llm_call_count": "0", "agent.model_name": "", "final_metrics": `{"total_steps":1}`},
		"down":      {"extra.verdict.status": `"error"`},
	} {
		got := map[string]string{}
		for path := range want {
			got[path] = valueAt(lines[name], path)
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%s:\n%s", name, diff)
		}
	}

	t.Run("Harbor accepts it", func(t *testing.T) {
		folder := testenv.Var(t, "AGENTSMITH_TEST_HARBOR", "a folder with the Python package harbor")
		validator := exec.CommandContext(t.Context(), testenv.Python(t), "-B", "testdata/validate_atif.py")
		validator.Env, validator.Stdin = append(os.Environ(), "PYTHONPATH="+folder), strings.NewReader(all)
		if said, err := validator.CombinedOutput(); err != nil || string(said) != strconv.Itoa(len(runs))+" valid\n" {
			t.Errorf("%v\n%s", err, said)
		}
	})
}
