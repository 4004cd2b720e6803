package extract_test

import (
	"encoding/json"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/agentsmith/agentsmith/extract"
	"github.com/agentsmith/agentsmith/provider"
)

// tools are the ones that the replies call.
var tools = []provider.ToolSpec{
	spec("read_file", "filepath:string", "start_line:integer", "end_line:integer"),
	spec("edit_file", "filepath:string", "old_str:string", "new_str:string"),
	spec("search_code", "pattern:string", "file_pattern:string"),
	spec("run_command", "command:string", "workdir:string"),
	spec("run_tests", "code:string", "test_list:array"),
	spec("configure", "verbose:boolean", "ratio:number", "options:object"),
	spec("get_patch"),
	spec("final_answer", "answer:string"),
}

func spec(name string, params ...string) provider.ToolSpec {
	s := provider.ToolSpec{Name: name}
	properties := map[string]any{}
	for _, param := range params {
		param, kind, _ := strings.Cut(param, ":")
		s.Params, properties[param] = append(s.Params, param), map[string]string{"type": kind}
	}
	s.Schema, _ = json.Marshal(map[string]any{"type": "object", "properties": properties})
	return s
}

type call struct {
	Name      string
	Arguments map[string]any
}

// A sample is a reply and the action in it.
type sample struct {
	ID, Reply, Code string
	Calls           []call
	Note            bool
}

func corpus(t testing.TB) (samples []sample) {
	data, err := os.ReadFile("testdata/replies.jsonl")
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(data)) {
		var s sample
		if err := json.Unmarshal([]byte(line), &s); err != nil {
			t.Fatal(err)
		}
		samples = append(samples, s)
	}
	return samples
}

func input(text string, finish provider.Finish) extract.Input {
	return extract.Input{Reply: provider.Reply{Message: provider.Message{Text: text}, Finish: finish}, Tools: tools}
}

func run(t testing.TB, e extract.Extractor, in extract.Input) extract.Action {
	t.Helper()
	action, err := e.Extract(t.Context(), in)
	if err != nil {
		t.Fatal(err)
	}
	return action
}

func callsOf(t testing.TB, action extract.Action) (calls []call) {
	t.Helper()
	for _, c := range action.Calls {
		decoded := call{Name: c.Name}
		if err := json.Unmarshal(c.Args, &decoded.Arguments); err != nil {
			t.Fatalf("arguments of %s: %v in %s", c.Name, err, c.Args)
		}
		calls = append(calls, decoded)
	}
	return calls
}

// check compares an action with the sample's. A reply without an action may
// have notes that say why.
func (s sample) check(t *testing.T, action extract.Action) {
	t.Helper()
	got := sample{s.ID, s.Reply, action.Code, callsOf(t, action), len(action.Notes) > 0 && !action.Empty()}
	if diff := cmp.Diff(s, got); diff != "" {
		t.Errorf("reply %q, notes %q (-want +got):\n%s", s.Reply, action.Notes, diff)
	}
}

func TestCorpus(t *testing.T) {
	for _, s := range corpus(t) {
		t.Run(s.ID, func(t *testing.T) { s.check(t, run(t, extract.Default(), input(s.Reply, provider.FinishStop))) })
	}
}
