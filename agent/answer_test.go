package agent_test

import (
	"context"
	"encoding/json"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/extract"
	"github.com/agentsmith/agentsmith/provider"
	"github.com/agentsmith/agentsmith/provider/providertest"
	"github.com/agentsmith/agentsmith/sandbox"
)

func TestAnswerOnUnreadOutputIsHeldBackOnce(t *testing.T) {
	box := open(t, sandbox.Config{})
	check := agent.NewTool("check", "", func(_ context.Context, in struct{ OK bool }) (agent.Report, error) {
		return agent.Report{Text: "the verdict", Failed: !in.OK}, nil
	})
	answer := py("final_answer(1)")
	for reply, shown := range map[string]string{
		py("print(6 * 7)") + answer[len("Thought: next."):]:                            "42",
		py("6 * 7") + "\n" + answer:                                                    "42",
		py("check(False)\nfinal_answer(1)"):                                            "the verdict",
		py("print(check(False))\nfinal_answer(1)"):                                     "the verdict",
		py("bash('echo oh$((1+1)); false')\nfinal_answer(1)"):                          "oh2",
		py("!exit 3\nfinal_answer(1)"):                                                 "exit status 3",
		call("check", `{"OK": false}`) + "\n" + call("final_answer", `{"answer": 1}`):  "the verdict",
		call("nothing", `{"OK": true}`) + "\n" + call("final_answer", `{"answer": 1}`): "there is no tool",
		py("x = 1") + "\n" + answer:                                                    "",
		py("print(check(True))\nfinal_answer(1)"):                                      "",
	} {
		r := agent.Runner{Provider: providertest.New(reply, reply), Executor: box, Tools: []agent.Tool{check, agent.ShellTool(box)}}
		steps := run(t, r, task, agent.StopAnswer).Steps
		if held := len(steps) == 2; held != (shown != "") {
			t.Errorf("%q took %d steps", reply, len(steps))
		} else if seen := steps[0].Observation(); held && (strings.Count(seen, shown) != 1 || !strings.Contains(seen, "held back")) {
			t.Errorf("%q: want %q once in:\n%s", reply, shown, seen)
		}
		r.Provider, r.Limits.Steps = providertest.New(reply), 1
		run(t, r, task, agent.StopAnswer) // there is no step in which to answer again
	}
}

func TestLaterAnswerIsHeldBackInItsTurn(t *testing.T) {
	script := providertest.New(py("!false\nfinal_answer(1)"), py("x = 2"), py("!false\nfinal_answer(x)"), py("!false\nfinal_answer(3)"))
	if result := run(t, agent.Runner{Provider: script, Executor: open(t, sandbox.Config{})}, task, agent.StopAnswer); len(result.Steps) != 4 {
		t.Errorf("%s was accepted in step %d", result.Answer, len(result.Steps))
	}
}

func TestDraftIsNotRunWhereTheTemplateOpensReasoning(t *testing.T) {
	script := providertest.New("Hm.\n</think>\n" + py("x = 'real'")).Then(func(context.Context, provider.Request) (provider.Reply, error) {
		return provider.Reply{Message: provider.Message{Text: py("x = 'draft'") + "\nNo, rather"}, Finish: provider.FinishLength}, nil
	}).Say(py("final_answer(x)"))
	if result := run(t, agent.Runner{Provider: script, Executor: open(t, sandbox.Config{})}, task, agent.StopAnswer); result.Answer.String() != "real" {
		t.Errorf("the answer is %s", result.Answer)
	}
}

func TestBlocksBeforeABrokenOneRun(t *testing.T) {
	script := providertest.New(py("x = 6 * 7\nprint(x)")+"\n"+py("print(x,")+"\n"+py("x = 0"), py("final_answer(x)"))
	result := run(t, agent.Runner{Provider: script, Executor: open(t, sandbox.Config{})}, task, agent.StopAnswer)
	contains(t, result.Steps[0].Observation(), "42\n", "SyntaxError", "Block 2 of 3 failed")
	if result.Answer.String() != "42" {
		t.Errorf("the answer is %s", result.Answer)
	}
}

func TestEachCallIsCutOnce(t *testing.T) {
	long := agent.NewTool("long", "", func(context.Context, struct{}) (string, error) {
		return "head" + strings.Repeat(".", 5000) + "tail", nil
	})
	script := providertest.New(call("long", "{}")+"\n"+call("long", "{}"), call("final_answer", `{"answer": 1}`))
	r := agent.Runner{Provider: script, Tools: []agent.Tool{long}, Limits: agent.Limits{ObservationBytes: 1000}}
	output := run(t, r, task, agent.StopAnswer).Steps[0].Output
	for _, part := range []string{"head", "4508 bytes left out", "tail"} {
		if strings.Count(output, part) != 2 {
			t.Errorf("want %q twice in:\n%s", part, output)
		}
	}
}

func TestAnActionsOwnAnswerFollowsItsCalls(t *testing.T) {
	actions := map[string]extract.Action{
		"alone":   {Answer: []byte(`{"a": null}`)},
		"after":   {Calls: []provider.Call{{Name: "stock", Args: []byte(`{"sku": "error"}`)}}, Answer: []byte("1")},
		"invalid": {Answer: []byte("not JSON")},
	}
	r := agent.Runner{
		Provider: providertest.New("after", "alone", "invalid"), Tools: []agent.Tool{stockTool()},
		Extractor: extract.Func(func(_ context.Context, in extract.Input) (extract.Action, error) {
			return actions[in.Reply.Message.Text], nil
		}),
	}
	result := run(t, r, task, agent.StopAnswer)
	contains(t, result.Steps[0].Observation(), "[1] stock:\nError: no such product\n[2] final_answer:\nNote: Your answer was held back")
	if step := result.Steps[1]; step.Source() != `final_answer(answer={"a": None})` || step.Tools != nil || result.Answer.String() != `{"a": null}` {
		t.Errorf("the answer %s came of %+v", result.Answer, step)
	}
	if _, err := json.Marshal(run(t, r, task, agent.StopInvalid)); err != nil {
		t.Error(err)
	}
}

func TestMessagesAreWhatTheModelRead(t *testing.T) {
	r, script := reader(3, 10, provider.Usage{})
	messages := run(t, r, task, agent.StopAnswer).Messages()
	if diff := cmp.Diff(script.Requests()[2].Messages, messages[:len(messages)-2]); diff != "" {
		t.Error(diff)
	}
}
