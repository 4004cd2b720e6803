package agent_test

import (
	"context"
	"testing"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/provider"
	"github.com/agentsmith/agentsmith/provider/providertest"
	"github.com/agentsmith/agentsmith/sandbox"
)

func TestPlainTextIsTheAnswerInAChat(t *testing.T) {
	box := open(t, sandbox.Config{})
	tools := []agent.Tool{stockTool(), agent.ShellTool(box)}
	modes := map[string]agent.Runner{"python": {Executor: box}, "text": {}, "native": {Native: true, Executor: box}}
	for _, text := range []string{
		"Thanks!", "42", "Paris", "Which order do you mean?", "x = 3", "None", "[1, 2]", "Да, конечно 👍",
		"Here it is:\n\n| a | b |\n|---|---|\n| 1 | 2 |",
		"Run this:\n```bash\nrm -r build\n```",
		"The query:\n```sql\nSELECT 1;\n```\nOutput: 1\n\nObservation: it is fast.",
		"The record:\n```json\n{\"name\": \"Ann\", \"arguments\": {\"age\": 3}}\n```",
		`I could call {"name": "stock", "arguments": {"sku": "A"}} if you like.`,
		"Like so:\n```\nimport os\nos.remove('a')\n```",
		"First add them.\nFinal Answer: 3",
	} {
		for mode, r := range modes {
			model := providertest.New("<think>Hm.</think>\n"+text, "Bye.")
			r.Provider, r.Tools, r.Chat = model, tools, true
			first := run(t, r, task, agent.StopAnswer)
			if first.Answer.String() != text || len(first.Steps) != 1 {
				t.Errorf("%s: %q became %q", mode, text, first.Answer)
				continue
			}
			run(t, r, agent.Task{Prompt: "Thanks!", History: first.History()}, agent.StopAnswer)
			if m := model.Requests()[1].Messages; len(m) != 4 || m[2].Text != text || m[3].Text != "Thanks!" {
				t.Errorf("%s: the conversation became %+v", mode, m[1:])
			}
		}
	}
}

func TestCodeIsTalkOnlyWhereItCannotRun(t *testing.T) {
	text := "Like this:\n```python\nprint(1)\n```\nOutput:\n1"
	if result := run(t, agent.Runner{Provider: providertest.New(text), Chat: true, Native: true}, task, agent.StopAnswer); result.Answer.String() != text {
		t.Error(result.Answer)
	}
	result := run(t, agent.Runner{Provider: providertest.New(text, "Done."), Chat: true, Executor: open(t, sandbox.Config{})}, task, agent.StopAnswer)
	if result.Steps[0].Output != "1" || result.Answer.String() != "Done." {
		t.Errorf("%+v", result)
	}
}

func TestABrokenReplyIsNoAnswerInAChat(t *testing.T) {
	for text, finish := range map[string]provider.Finish{
		"The answer is": provider.FinishLength, "I will": provider.FinishMalformed, "You can": provider.FinishFilter, " ": provider.FinishStop,
		"Thought: I will look the order up.": provider.FinishStop, "<think>Hm.</think>\n**Thought:** The user is rude.": provider.FinishStop,
		"<think>Hm.</think>": provider.FinishStop, `<tool_call>{"name": "stock", "arguments": {"sku": }}}{</tool_call>`: provider.FinishStop,
	} {
		model := providertest.New().Then(func(context.Context, provider.Request) (provider.Reply, error) {
			return provider.Reply{Message: provider.Message{Text: text}, Finish: finish}, nil
		}).Say("Done.")
		if result := run(t, agent.Runner{Provider: model, Chat: true, Tools: []agent.Tool{stockTool()}}, task, agent.StopAnswer); result.Answer.String() != "Done." {
			t.Errorf("%q was taken", text)
		}
	}
}

func TestAChatsAnswerIsStillJudged(t *testing.T) {
	model := providertest.New("Many.", "7")
	n, result, err := agent.Ask[int](t.Context(), agent.Runner{Provider: model, Chat: true, Native: true}, task)
	if n != 7 || err != nil || result.Steps[0].Outcome != agent.OutcomeRefused || len(model.Requests()[0].Tools) != 1 {
		t.Error(n, err, result)
	}
}

func TestPlainTextIsNoAnswerWithoutChat(t *testing.T) {
	run(t, agent.Runner{Provider: providertest.New("Thanks!", "Thanks!", "Thanks!")}, task, agent.StopUnusable)
}

func TestNativeOffersTheExecutorAsATool(t *testing.T) {
	box := open(t, sandbox.Config{})
	for _, tools := range [][]agent.Tool{nil, {agent.PythonTool(box)}} {
		model := providertest.New().Call("python", map[string]string{"code": "6 * 7"}).Say("It is 42.")
		result := run(t, agent.Runner{Provider: model, Native: true, Chat: true, Executor: box, Tools: tools}, task, agent.StopAnswer)
		if offered := model.Requests()[0].Tools; len(offered) != 1 || offered[0].Name != "python" || result.Steps[0].Output != "42" {
			t.Errorf("%+v gave %q", offered, result.Steps[0].Output)
		}
		contains(t, result.System, "The sandbox has Python 3.")
	}
}
