package pytext_test

import (
	"encoding/json"
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/agentsmith/agentsmith/internal/pytext"
	"github.com/agentsmith/agentsmith/internal/test/testenv"
)

func Example() {
	fmt.Println(pytext.Call("send", []byte(`{"to": ["a", null], "from": {"me": true}}`)))
	// Output: send(to=["a", None], **{"from": {"me": True}})
}

func TestPythonReadsLiteralsBack(t *testing.T) {
	want := []any{"\x00\a\x7f\u0085\u00ad\u2028 \"'\\\r\n\t😀\U000e0001", -1.5e30, false, map[string]any{"": []any{}}}
	data, _ := json.Marshal(want)
	cmd := exec.Command(testenv.Program(t, "python3"), "-c", "import ast, json, sys; print(json.dumps(ast.literal_eval(sys.stdin.buffer.read().decode())))")
	cmd.Stdin = strings.NewReader(pytext.Literal(data))
	out, err := cmd.Output()
	var got []any
	if err == nil {
		err = json.Unmarshal(out, &got)
	}
	if diff := cmp.Diff(want, got); diff != "" || err != nil {
		t.Error(diff, err)
	}
}
