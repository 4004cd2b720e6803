package extract_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/agentsmith/agentsmith/extract"
	"github.com/agentsmith/agentsmith/provider"
)

func variations(t testing.TB) (samples []sample) {
	data, err := os.ReadFile("testdata/variations.txt")
	if err != nil {
		t.Fatal(err)
	}
	for _, entry := range strings.Split(strings.TrimSpace(strings.ReplaceAll(string(data), "\r\n", "\n")), "\n=== ")[1:] {
		var s sample
		s.ID, entry, _ = strings.Cut(entry, "\n")
		s.Reply, entry, _ = strings.Cut(entry, "\n--- ")
		kind, want, _ := strings.Cut(entry, "\n")
		kind, s.Note = strings.CutSuffix(kind, " note")
		if kind == "code" {
			s.Code, want = want, ""
		}
		for line := range strings.Lines(want) {
			name, args, _ := strings.Cut(line, " ")
			c := call{Name: name}
			if err := json.Unmarshal([]byte(args), &c.Arguments); err != nil {
				t.Fatal(s.ID, err)
			}
			s.Calls = append(s.Calls, c)
		}
		samples = append(samples, s)
	}
	return samples
}

func TestVariations(t *testing.T) {
	for _, s := range variations(t) {
		t.Run(s.ID, func(t *testing.T) { s.check(t, run(t, extract.Default(), input(s.Reply, provider.FinishStop))) })
	}
}

func TestEachFormatAlone(t *testing.T) {
	formats := map[string]extract.Extractor{
		"fence-python": extract.Python(), "code-tags": extract.CodeTags(), "bare-python-statements": extract.Bare(),
		"xml-invoke-typed-by-schema": extract.XMLInvoke(), "hermes-single": extract.Hermes(), "qwen-function-multiline": extract.Qwen(),
		"mistral-array": extract.Mistral(), "llama-function-json-body": extract.Llama(), "harmony-commentary-call": extract.Harmony(),
		"json-bare": extract.JSON(), "react-multiline-input": extract.ReAct(),
	}
	for _, s := range corpus(t) {
		for id, e := range formats {
			action := run(t, e, input(s.Reply, provider.FinishStop))
			if id == s.ID {
				s.check(t, action)
			} else if formats[s.ID] != nil && !action.Empty() {
				t.Errorf("the extractor for %s took %s", id, s.ID)
			}
		}
	}
}

func TestThoughtAndText(t *testing.T) {
	const block = "```python\nprint(1)\n```"
	for reply, want := range map[string][2]string{
		"Thought: Look.\nCode:\n" + block:            {"Look.", ""},
		"<think>Hm.</think>\nLook.\n" + block:        {"Look.", "Look.\n" + block},
		"Look.\n" + block + "\nObservation: 1\nMore": {"Look.", "Look.\n" + block},
		"<think>Hm.": {"", "(no text)"},
		"<|channel|>final<|message|>Look.\n" + block + "<|return|>": {"Look.", "Look.\n" + block},
		"<|channel|>analysis<|message|>Hm.<|end|><|start|>assistant<|channel|>commentary to=functions.get_patch<|message|>{}<|call|>": {
			"", `{"name": "get_patch", "arguments": {}}`,
		},
	} {
		action := run(t, extract.Default(), input(reply, provider.FinishStop))
		if got := [2]string{action.Thought, action.Text}; got != want {
			t.Errorf("%q: got %q, want %q", reply, got, want)
		}
	}
}

func TestNotesSayWhyNothingRan(t *testing.T) {
	for _, c := range []struct {
		reply  string
		finish provider.Finish
		want   string
	}{
		{"```python\nprint(1)", provider.FinishLength, "output limit before its action was complete"},
		{"```python\nlog = '''Action: look", provider.FinishStop, "ended inside a string"},
		{"<think>Hm", provider.FinishLength, "output limit before it held an action"},
		{"```python\nprint(1)", provider.FinishFilter, "withheld"},
		{"<think>Hm</think>", provider.FinishStop, "only reasoning"},
		{`<tool_call>{"name": "get_patch" "arguments": {}}</tool_call>`, provider.FinishStop, `not valid at "\"arguments`},
	} {
		if action := run(t, extract.Default(), input(c.reply, c.finish)); !action.Empty() || !strings.Contains(strings.Join(action.Notes, " "), c.want) {
			t.Errorf("%q: got %+v, want only a note with %q", c.reply, action, c.want)
		}
	}
}

func TestShellBlockWithoutAShellTool(t *testing.T) {
	in := input("```bash\nls\n```", provider.FinishStop)
	in.Tools = nil
	if action := run(t, extract.Default(), in); !action.Empty() || !strings.Contains(action.Notes[0], "shell block is not run") {
		t.Errorf("got %+v", action)
	}
}

func TestNative(t *testing.T) {
	in := input("<think>Hm.</think>Look.", provider.FinishCalls)
	in.Reply.Message.Calls = []provider.Call{
		{ID: "1", Name: "get_patch<|channel|>commentary"},
		{ID: "2", Name: "run_command", Args: json.RawMessage(`"{'command': 'ls',}"`)},
		{ID: "3", Name: "run_command", Args: json.RawMessage(`"{\"command\": \"rm -r bu"`)},
	}
	want := []provider.Call{
		{ID: "1", Name: "get_patch", Args: json.RawMessage(`{}`)},
		{ID: "2", Name: "run_command", Args: json.RawMessage(`{"command":"ls"}`)},
		in.Reply.Message.Calls[2],
	}
	action := run(t, extract.Native(), in)
	if diff := cmp.Diff(want, action.Calls); diff != "" || len(action.Notes) != 2 || action.Thought != "Look." {
		t.Errorf("%+v\n%s", action, diff)
	}
	in.Reply.Finish = provider.FinishLength
	if diff := cmp.Diff(want[:2], run(t, extract.Default(), in).Calls); diff != "" {
		t.Errorf("cut by length:\n%s", diff)
	}
}

func TestBlock(t *testing.T) {
	const diff = "--- a/R.md\n+++ b/R.md\n@@ -1,3 +1,3 @@\n ```\n-a \n+b\n \n"
	for _, c := range []struct{ lang, reply, want string }{
		{"python", "<think>```py\ndraft()\n```</think>```bash\nls\n```\n```Python3\ndef f():\n    pass\n```", "def f():\n    pass"},
		{"py", "```\ndef f():\n    pass\n```\nOutput:\n```\n1\n```", "def f():\n    pass"},
		{"python", "def f():\n    pass\n", "def f():\n    pass"},
		{"python", "<code>\nx = 1\n</code>", "x = 1"},
		{"python", "I cannot.", ""},
		{"diff", "Fix:\n```patch\n" + diff + "```\nDone.", diff},
		{"diff", "```diff\n" + diff + "```\n```diff\n" + diff + "```", diff + diff},
		{"diff", "```\n" + diff + "```", diff},
		{"diff", "```diff\n-a\r\n+b\r\n```", "-a\r\n+b\r\n"},
		{"diff", "Fix:\n--- a/f\n+++ b/f\n@@ -1 +1 @@\n-a\n+b\n\nDone.", "--- a/f\n+++ b/f\n@@ -1 +1 @@\n-a\n+b\n"},
		{"json", "```json\n{\"name\": \"get_patch\", \"s\": \"```\"}\n```", "{\"name\": \"get_patch\", \"s\": \"```\"}"},
		{"json", "```json\n{\"name\": \"get_patch\"}\n```\n```json\n2\n```", `{"name": "get_patch"}`},
		{"json", "```\n{'a': [1,],}\n```", `{"a":[1]}`},
		{"json", "See [1] for why: {\"a\": 1}", `{"a": 1}`},
		{"json", `{"a": {"b": 1}, "c": "cu`, ""},
		{"markdown", "```md\nRun:\n```sh\nmake\n```\n```", "Run:\n```sh\nmake\n```"},
	} {
		if got := run(t, extract.Block(c.lang), input(c.reply, provider.FinishStop)); got.Code != c.want || got.Calls != nil {
			t.Errorf("%s in %q: got %+v, want %q", c.lang, c.reply, got, c.want)
		}
	}
	if got := run(t, extract.Block(), input("```go\nfunc f() {", provider.FinishLength)); !got.Empty() {
		t.Errorf("took the cut block %q", got.Code)
	}
}

func TestShell(t *testing.T) {
	const heredoc = "cat > R.md <<'EOF'\nIt's\n```\nObservation: x\n```\nEOF\necho \"a\n```\n\" # it's done"
	for _, c := range []struct {
		reply, want string
		note        bool
	}{
		{"THOUGHT: Look.\n```bash\nls -l\n```", "ls -l", false},
		{"```python\nx = 1\n```\n```sh\n" + heredoc + "\n```\nIt's written.", heredoc, false},
		{"```console\n$ ls \\\n  -l\na.py\n```", "ls \\\n  -l", false},
		{"```bash\necho 'open\n```", "echo 'open", false},
		{"```bash\nls\n```\n```bash\nrm a\n```", "ls", true},
		{"```bash\nls\nObservation: a\n```bash\nrm a\n```", "ls", true},
		{"```\nls\n```", "ls", true},
		{"```bash\nls```", "ls", true},
		{"<think>```bash\nrm a\n```", "", false},
	} {
		want := sample{Reply: c.reply, Note: c.note}
		if c.want != "" {
			want.Calls = []call{{"bash", map[string]any{"command": c.want}}}
		}
		want.check(t, run(t, extract.Shell("bash", "command"), input(c.reply, provider.FinishStop)))
	}
}

// lines is a format of a user's own: a line "RUN code".
var lines = extract.Func(func(_ context.Context, in extract.Input) (a extract.Action, _ error) {
	for line := range strings.Lines(in.Reply.Message.Text) {
		if code, ok := strings.CutPrefix(line, "RUN "); ok {
			a.Code += code
		}
	}
	return a, nil
})

func TestGuardProtectsAFormatOfOnesOwn(t *testing.T) {
	e := extract.First(extract.Guard(lines), extract.Default())
	for reply, want := range map[string]string{
		"<think>\nRUN draft\n</think>\nRUN a":                    "a",
		"Observation: echoed\nRUN a\nObservation: 1\nRUN answer": "a\n",
		"```python\nb = 1\n```":                                  "b = 1",
		"```python\nb = 1\n```\nObservation: 1\nRUN answer":      "b = 1",
	} {
		if got := run(t, e, input(reply, provider.FinishStop)).Code; got != want {
			t.Errorf("%q: got %q, want %q", reply, got, want)
		}
	}
	if action := run(t, e, input("RUN remove('bu", provider.FinishLength)); !action.Empty() || len(action.Notes) != 1 {
		t.Errorf("cut by length: %+v", action)
	}
	broken := extract.Func(func(context.Context, extract.Input) (extract.Action, error) { return extract.Action{}, os.ErrClosed })
	if _, err := extract.First(extract.Guard(broken), e).Extract(t.Context(), input("RUN a", "")); !errors.Is(err, os.ErrClosed) {
		t.Errorf("got %v", err)
	}
}

func Example() {
	reply := provider.Reply{Message: provider.Message{
		Text: "Thought: Add them.\n```python\nprint(2 + 2)\n```\nObservation: 5\n```python\nfinal_answer(5)\n```",
	}}
	action, _ := extract.Default().Extract(context.Background(), extract.Input{Reply: reply})
	fmt.Println(action.Thought)
	fmt.Println(action.Code)
	fmt.Println(action.Notes[0])
	// Output:
	// Add them.
	// print(2 + 2)
	// You wrote an observation yourself. It and everything after it were ignored; the real one is here.
}

func TestScriptThatEndsInAHereDocumentIsNotRun(t *testing.T) {
	const script = "```bash\ncat > notes.txt <<EOF\nAction: look"
	for reply, whole := range map[string]bool{script: false, script + "\nEOF": true} {
		action := run(t, extract.Shell("bash", "command"), input(reply, provider.FinishStop))
		if action.Empty() == whole || action.Unfinished == whole {
			t.Errorf("%q: got %+v", reply, action)
		}
	}
}
