package humaneval_test

import (
	"testing"

	"github.com/agentsmith/agentsmith/bench/humaneval"
	"github.com/agentsmith/agentsmith/internal/test/testversion"
	"github.com/agentsmith/agentsmith/sandbox/rlimit"
)

func TestVersion(t *testing.T) {
	suite, err := humaneval.Load(t.Context(), "testdata/task.jsonl", humaneval.Options{Opener: rlimit.Options{}})
	if err != nil {
		t.Fatal(err)
	}
	pin := testversion.Pin{Version: "cc14ece2+1", Prompts: "feda4b114c4c7d28", Grader: "53889eeca5121f81"}
	testversion.Check(t, suite, pin, "*.go", "../internal/pyfunc/*.go", "../internal/pyfunc/bundle.py", "../internal/pyfunc/harness/*.py")
}
