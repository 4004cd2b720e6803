package extract_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/agentsmith/agentsmith/extract"
	"github.com/agentsmith/agentsmith/provider"
)

// How each family's chat template writes run_command(command=TEXT). JSON stands
// for TEXT as a JSON string.
var templates = map[string]string{
	"Kimi K2": `<|tool_calls_section_begin|><|tool_call_begin|>functions.run_command:0<|tool_call_argument_begin|>{"command": JSON}<|tool_call_end|><|tool_calls_section_end|>`,
	"Kimi K3": `<|open|>tools<|sep|><|open|>call tool="run_command" index="1"<|sep|><|open|>argument key="command" type="string"<|sep|>TEXT<|close|>argument<|sep|>` +
		`<|close|>call<|sep|><|close|>tools<|sep|>`,
	"Kimi K3, JSON": `<|open|>call tool="run_command" index="1"<|sep|><|open|>json type="object"<|sep|>{"command": JSON}<|close|>json<|sep|><|close|>call<|sep|>`,
	"DeepSeek R1":   "<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>function<｜tool▁sep｜>run_command\n```json\n{\"command\": JSON}\n```<｜tool▁call▁end｜><｜tool▁calls▁end｜>",
	"DeepSeek V3.1": `<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>run_command<｜tool▁sep｜>{"command": JSON}<｜tool▁call▁end｜><｜tool▁calls▁end｜>`,
	"Gemma 4":       `<|tool_call>call:run_command{command:<|"|>TEXT<|"|>}<tool_call|>`,
	"GLM 4.6":       "<tool_call>run_command\n<arg_key>command</arg_key>\n<arg_value>TEXT</arg_value>\n</tool_call>",
	"GLM 4.7":       "<tool_call>run_command<arg_key>command</arg_key><arg_value>TEXT</arg_value></tool_call>",
	"Hunyuan 3": "<tool_calls:opensource>\n<tool_call:opensource>run_command<tool_sep:opensource>\n<arg_key:opensource>command</arg_key:opensource>\n" +
		"<arg_value:opensource>TEXT</arg_value:opensource>\n</tool_call:opensource>\n</tool_calls:opensource>",
	"K2 Horizon": "<ifm|tool_calls>\n<ifm|tool_call>run_command\n<ifm|arg_key>command</ifm|arg_key>\n<ifm|arg_type>string</ifm|arg_type>\n" +
		"<ifm|arg_value>TEXT</ifm|arg_value>\n</ifm|tool_call>\n</ifm|tool_calls>",
	"MiniMax-M3": "]<]minimax[>[<tool_call>\n]<]minimax[>[<invoke name=\"run_command\">]<]minimax[>[<command>TEXT]<]minimax[>[</command>" +
		"]<]minimax[>[</invoke>\n]<]minimax[>[</tool_call>",
	"Solar Open": `<|tool_calls|><|tool_call:begin|>a1<|tool_call:name|>run_command<|tool_call:args|>{"command": JSON}<|tool_call:end|>`,
	"Command":    "<|START_ACTION|>[\n{\"tool_call_id\": \"0\", \"tool_name\": \"run_command\", \"parameters\": {\"command\": JSON}}\n]<|END_ACTION|>",
	"LFM":        `<|tool_call_start|>[run_command(command=JSON)]<|tool_call_end|>`,
	"Inkling":    `<|message_model|>run_command<|content_invoke_tool_json|>{"name":"run_command","args":{"command":JSON}}<|end_message|>`,
	"Granite 3":  `<|tool_call|>[{"name": "run_command", "arguments": {"command": JSON}}]`,
}

func written(layout, text string) string {
	quoted, _ := json.Marshal(text)
	return strings.NewReplacer("TEXT", text, "JSON", string(quoted)).Replace(layout)
}

func TestTemplatesCarryAnyText(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 3))
	for family, layout := range templates {
		for range 40 {
			text := "ls " + jumble(random)
			c := call{"run_command", map[string]any{"command": text}}
			s := sample{ID: family, Reply: "Look twice." + written(layout, text) + written(layout, text), Calls: []call{c, c}}
			s.check(t, run(t, extract.Default(), input(s.Reply, provider.FinishStop)))
			s.check(t, run(t, extract.Templates(), input(s.Reply, provider.FinishStop)))
		}
	}
}

func TestTemplateThatIsCutGivesNoPartOfACall(t *testing.T) {
	want := []call{{"run_command", map[string]any{"command": "rm -r build/tmp"}}}
	for family, layout := range templates {
		reply := written(layout, "rm -r build/tmp")
		for n := range len(reply) {
			for _, finish := range []provider.Finish{provider.FinishLength, provider.FinishStop} {
				if got := callsOf(t, run(t, extract.Default(), input(reply[:n], finish))); got != nil && !cmp.Equal(got, want) {
					t.Errorf("%s: %q gave %v", family, reply[:n], got)
				}
			}
		}
	}
}

func TestNoFamilysDraftIsRun(t *testing.T) {
	drafts := []string{"Perhaps:\n```python\ndraft()\n```\nNo.", "```python\ndraft(\n", "draft()"}
	for _, layout := range templates {
		if !strings.Contains(layout, "<|end_message|>") { // which would end Inkling's reasoning
			drafts = append(drafts, written(layout, "draft"))
		}
	}
	for opener, closer := range map[string]string{
		"<|channel>thought\n": "<channel|>", "<mm:think>": "</mm:think>", "◁think▷": "◁/think▷", "<think:opensource>": "</think:opensource>",
		"<ifm|think_fast>": "</ifm|think_fast>", "<|inner_prefix|>": "<|inner_suffix|>", "<|START_THINKING|>": "<|END_THINKING|>",
		"<|open|>think<|sep|>": "<|close|>think<|sep|><|open|>response<|sep|>", "<|think|>": "<|end|><|begin|>assistant<|content|>",
		"<|content_thinking|>": "<|end_message|><|message_model|><|content_text|>", " to=self<|message|>": "<|eom|><|start|>assistant to=user<|message|>",
	} {
		for _, draft := range drafts {
			for _, s := range []sample{{Reply: opener + draft}, {Reply: opener + draft + closer + "```python\nreal()\n```", Code: "real()"}} {
				action := run(t, extract.Default(), input(s.Reply, provider.FinishStop))
				s.check(t, action)
				if strings.Contains(action.Text, "draft") || action.Thought != "" {
					t.Errorf("%q is seen again as %q", s.Reply, action.Text)
				}
			}
		}
	}
}

func TestBlocks(t *testing.T) {
	const two = "```python\na = 1\n\nb = 2\n```\nThen:\n```python\nprint(a)\n```"
	action := run(t, extract.Default(), input(two+"\n```python\nprint(b)", provider.FinishLength))
	if got := fmt.Sprintf("%q", action.Blocks()); got != `["a = 1\n\nb = 2" "print(a)"]` || !action.Unfinished {
		t.Errorf("got %s of %+v", got, action)
	}
	action.Code = "changed()"
	if len(action.Blocks()) != 1 || action.Blocks()[0] != action.Code {
		t.Errorf("changed code has the blocks %q", action.Blocks())
	}
	if got := run(t, extract.Block("python"), input(two+"\n```python\nprint(b)", provider.FinishLength)); !got.Empty() {
		t.Errorf("took the part %q of a solution", got.Code)
	}
}
