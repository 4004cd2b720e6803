package extract_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/agentsmith/agentsmith/extract"
	"github.com/agentsmith/agentsmith/provider"
)

// markers are the pieces that mean something in one format or another.
var markers = []string{
	"```", "```python\n", "```json\n", "```bash\n", "```text\n", "\n```\n", "~~~", "`", "\n", " ", `"`, "'", `"""`, "#", `\`, "(", ")", ",", "x", "é",
	"<think>", "</think>", "[THINK]", "[/THINK]", "<code>", "</code>", "<end_code>", "\nObservation: ", "\nAction: run_command\nAction Input: ",
	"\nFinal Answer: ", "<tool_call>", "</tool_call>", "<function=run_command>", "</function>", "<parameter=command>", "</parameter>",
	`<invoke name="get_patch">`, "[TOOL_CALLS]", "[ARGS]", "<|python_tag|>", "<|eom_id|>", "<|start|>", "<|channel|>analysis<|message|>",
	"<|channel|>final<|message|>", "<|channel|>commentary to=python<|message|>", "<|end|>", "{", "}", "[", "]", "<", `{"name": "get_patch"}`, `{"a": `,
	"get_patch(", "\n[get_patch(", "assistantfinal", "<<EOF\n",
	"<|tool_call>call:get_patch", "<|tool_call_begin|>", "<tool_call>get_patch", "<arg_key>a</arg_key><arg_value>", "<channel|>", "\ncode = '''", "\nget_patch(code)",
}

func jumble(random *rand.Rand) string {
	var b strings.Builder
	for range random.IntN(12) {
		b.WriteString(markers[random.IntN(len(markers))])
	}
	return b.String()
}

func samples(t testing.TB) []sample { return slices.Concat(corpus(t), variations(t)) }

func TestTextInAStringIsOnlyText(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 300 {
		text := jumble(random)
		code := "print('''" + strings.NewReplacer(`\`, `\\`, "'", `\'`).Replace(text) + "''')"
		for _, layout := range []string{"```python\n%s\n```", "<code>\n%s\n</code>", "Hm.</think>```py\n%s\n```\nDone.", "<|python_tag|>%s<|eom_id|>"} {
			s := sample{Reply: fmt.Sprintf(layout, code), Code: code}
			s.check(t, run(t, extract.Default(), input(s.Reply, provider.FinishStop)))
		}
		args, _ := json.Marshal(map[string]string{"command": text})
		args = []byte(strings.NewReplacer(`\u003c`, "<", `\u003e`, ">").Replace(string(args)))
		for _, layout := range []string{
			`{"name": "run_command", "arguments": %s}`, "```json\n{\"name\": \"run_command\", \"arguments\": %s}\n```",
			`<tool_call>{"name": "run_command", "arguments": %s}</tool_call>`, "[TOOL_CALLS]run_command[ARGS]%s",
			"<function=run_command>%s</function>", "Action: run_command\nAction Input: %s", "<|channel|>commentary to=run_command<|message|>%s<|call|>",
		} {
			s := sample{Reply: fmt.Sprintf(layout, args), Calls: []call{{"run_command", map[string]any{"command": text}}}}
			s.check(t, run(t, extract.Default(), input(s.Reply, provider.FinishStop)))
		}
	}
}

func TestNoDraftIsEverRun(t *testing.T) {
	for _, s := range samples(t) {
		if strings.Contains(strings.ToLower(s.Reply), "think") || strings.Contains(s.Reply, "<|") || strings.HasPrefix(s.Reply, "analysis") {
			continue
		}
		for _, layout := range []string{"<think>\n%s\n</think>\n", "%s\n</think>\n\n", "[THINK]%s[/THINK]", "<|channel|>analysis<|message|>%s<|end|><|start|>assistant<|channel|>final<|message|>"} {
			reasoning := fmt.Sprintf(layout, s.Reply)
			for _, want := range []sample{{ID: s.ID, Reply: reasoning + "Not yet."}, {ID: s.ID, Reply: reasoning + "```python\nreal(\"it\")\n```", Code: `real("it")`}} {
				want.check(t, run(t, extract.Default(), input(want.Reply, provider.FinishStop)))
			}
		}
	}
}

func TestNothingAfterAnInventedObservationIsRun(t *testing.T) {
	for _, s := range samples(t) {
		if s.Code == "" && s.Calls == nil || s.ID == "reasoning after the action" || strings.HasSuffix(s.ID, "tool with bare code") {
			continue // these two must end the reply
		}
		for _, answer := range []string{"```python\nfinal_answer(0)\n```", `<tool_call>{"name": "final_answer", "arguments": {"answer": 0}}</tool_call>`} {
			want := s
			want.Reply, want.Note = s.Reply+"\nObservation: fine\n"+answer, true
			want.check(t, run(t, extract.Default(), input(want.Reply, provider.FinishStop)))
		}
	}
}

// Wherever the limit cuts a reply, what runs is whole blocks or whole calls.
func TestNoCutActionIsEverRun(t *testing.T) {
	for _, s := range corpus(t) {
		if s.ID == "lone-close-think-with-draft" {
			continue // until its closing tag, nothing shows that it is reasoning
		}
		for n := range len(s.Reply) {
			action := run(t, extract.Default(), input(s.Reply[:n], provider.FinishLength))
			got, want := fmt.Sprint(callsOf(t, action)), fmt.Sprint(s.Calls[:min(len(action.Calls), len(s.Calls))])
			if got != want || action.Code != "" && !strings.HasPrefix(s.Code+"\n\n", action.Code+"\n\n") {
				t.Errorf("%q gave %q and %s", s.Reply[:n], action.Code, got)
			}
		}
	}
}

func checkAnyReply(t *testing.T, text string) {
	size := 0
	for _, f := range extract.Fences(text) {
		size += len(f.Before) + len(f.Info) + len(f.Body)
	}
	if size > len(text) {
		t.Errorf("%q has fences that overlap: %+v", text, extract.Fences(text))
	}
	for _, e := range []extract.Extractor{extract.Default(), extract.Block("python", "diff", "json"), extract.Shell("sh", "c"), extract.Guard(lines), extract.Prose()} {
		chat := input(text, provider.FinishStop)
		chat.Chat = true
		for _, in := range []extract.Input{input(text, provider.FinishStop), input(text, provider.FinishLength), chat} {
			action := run(t, e, in)
			if calls := callsOf(t, action); calls != nil && action.Code != "" || len(action.Notes) > 10 {
				t.Errorf("%q: %+v", text, action)
			}
		}
	}
}

func TestAnyReplyGivesAWellFormedAction(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	for range 3000 {
		checkAnyReply(t, jumble(random))
	}
}

func TestAReplyPastALimitIsRefusedWhole(t *testing.T) {
	const call, block = `<tool_call>{"name": "get_patch", "arguments": {}}</tool_call>`, "```python\nprint(1)\n```\n"
	native := input("", provider.FinishStop)
	native.Reply.Message.Calls = make([]provider.Call, 501)
	for i, in := range []extract.Input{
		input(block+strings.Repeat(`<tool_call>{"name": }</tool_call>`, 5000), provider.FinishStop),
		input(strings.Repeat(call, 501), provider.FinishStop),
		input("["+strings.Repeat(`{"name": "get_patch"},`, 501)+"]", provider.FinishStop),
		input(strings.Repeat("print(1)\n", 1<<19), provider.FinishStop),
		native,
	} {
		for _, e := range []extract.Extractor{extract.Default(), extract.Block("python"), extract.Shell("sh", "c"), extract.Guard(lines)} {
			if a := run(t, e, in); !a.Empty() || len(a.Text) > 3000 || len(a.Notes) != 1 || !strings.Contains(a.Notes[0], "the limit of") {
				t.Errorf("reply %d: %.200v", i, a)
			}
		}
	}
	if a := run(t, extract.Default(), input(strings.Repeat(call, 500), provider.FinishStop)); len(a.Calls) != 500 {
		t.Errorf("%d calls of 500", len(a.Calls))
	}
}

func FuzzExtract(f *testing.F) {
	for _, s := range corpus(f) {
		f.Add(s.Reply)
	}
	f.Fuzz(checkAnyReply)
}

// BenchmarkGrowth reads replies that invite a parser to look ahead in vain. Time
// is linear if each has about the same throughput at both sizes.
func BenchmarkGrowth(b *testing.B) {
	for name, unit := range map[string]string{
		"prose": "Plain words. ", "fences": "```text\n", "strings": "```python\n\"\"\"", "objects": `{"a": `, "tags": "<code>x ",
		"reasoning": "<think>'</think>", "parameters": "<function=run_command><parameter=command></function>", "answers": "\nFinal Answer: ```",
		"pairs": "<tool_call>f<arg_key>a</arg_key><arg_value>", "wrappers": "<tool_call>x = ", "glued": "So:get_patch(",
	} {
		for _, size := range []int{16 << 10, 1 << 20} {
			b.Run(fmt.Sprintf("%s/%dKiB", name, size>>10), func(b *testing.B) {
				in := input(strings.Repeat(unit, size/len(unit)), provider.FinishStop)
				b.SetBytes(int64(size))
				for b.Loop() {
					run(b, extract.Default(), in)
				}
			})
		}
	}
}
