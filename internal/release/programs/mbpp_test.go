package programs

import (
	"context"
	"fmt"
	"log"

	"github.com/agentsmith/agentsmith/bench"
	"github.com/agentsmith/agentsmith/bench/mbpp"
	"github.com/agentsmith/agentsmith/sandbox/rlimit"
)

func Example_mbpp() {
	ctx := context.Background()
	suite, err := mbpp.Load(ctx, "testdata/mbpp.json", mbpp.Options{Opener: rlimit.Options{}})
	if err != nil {
		log.Fatal(err)
	}
	verdict, err := suite.Grade(ctx, bench.Submission{TaskID: "7", Solution: "def halves(n): return [2, 2]"})
	fmt.Println(verdict.Status, err)
	fmt.Println(verdict.Reason)
	// Output:
	// failed <nil>
	// assert halves(10) == [5.0, 5.0] failed: got [2, 2]
}
