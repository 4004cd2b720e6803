package programs

import (
	"context"
	"fmt"
	"log"

	"github.com/agentsmith/agentsmith/bench"
	"github.com/agentsmith/agentsmith/bench/humaneval"
	"github.com/agentsmith/agentsmith/sandbox/rlimit"
)

func Example_humaneval() {
	ctx := context.Background()
	suite, err := humaneval.Load(ctx, "testdata/humaneval.jsonl", humaneval.Options{Opener: rlimit.Options{}})
	if err != nil {
		log.Fatal(err)
	}
	for _, solution := range []string{"    return n * 2\n", "def double(n):\n    return n + 2\n"} {
		verdict, err := suite.Grade(ctx, bench.Submission{TaskID: "Own/0", Solution: solution})
		fmt.Println(verdict.Status, err)
	}
	// Output:
	// resolved <nil>
	// failed <nil>
}
