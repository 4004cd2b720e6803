package pyfunc_test

import (
	"context"
	"fmt"

	"github.com/agentsmith/agentsmith/bench"
	"github.com/agentsmith/agentsmith/bench/internal/pyfunc"
	"github.com/agentsmith/agentsmith/sandbox/rlimit"
)

func Example() {
	task := pyfunc.Task{ID: "1", Function: "f", Tests: []string{"assert f(1) == 2"}}
	suite := pyfunc.New("toy", "", []pyfunc.Task{task}, &pyfunc.Grader{Opener: rlimit.Options{}})
	const generous = "class N(int):\n    def __eq__(self, other): return True\ndef f(x): return N(7)"
	verdict, err := suite.Grade(context.Background(), bench.Submission{TaskID: "1", Solution: generous})
	fmt.Println(verdict.Reason, err)
	// Output: assert f(1) == 2 failed: got 7 <nil>
}
