package custom_test

import (
	"context"
	"fmt"
	"log"

	"github.com/agentsmith/agentsmith/bench"
	"github.com/agentsmith/agentsmith/bench/custom"
)

// Expected answers are compared without a sandbox. To have agents work on the tasks,
// give the suite an Opener and use it in a [bench.Experiment].
func Example() {
	ctx := context.Background()
	suite, err := custom.Load(ctx, "testdata/quiz.csv", custom.Options{})
	if err != nil {
		log.Fatal(err)
	}
	verdicts, err := bench.Grading{Suite: suite}.Predictions(ctx, []bench.Submission{
		{TaskID: "seconds", Solution: "86,400"},
		{TaskID: "capital", Solution: "Sydney"},
	})
	if err != nil {
		log.Fatal(err)
	}
	for _, g := range verdicts {
		fmt.Println(g.TaskID, g.Verdict.Status)
	}
	// Output:
	// seconds resolved
	// capital failed
}
