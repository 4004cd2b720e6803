package describe_test

import (
	"fmt"

	"github.com/agentsmith/agentsmith/bench"
	"github.com/agentsmith/agentsmith/internal/describe"
)

func Example() {
	fmt.Println(describe.Job(bench.Job{TaskID: "11", Model: "qwen", Scaffold: "codeact"}))
	fmt.Println(describe.Verdict(bench.Verdict{Status: bench.Failed, Reason: "wrong value"}))
	// Output:
	// 11 qwen codeact
	// failed (wrong value)
}
