package progress_test

import (
	"os"
	"time"

	"github.com/agentsmith/agentsmith/bench"
	"github.com/agentsmith/agentsmith/bench/progress"
)

func ExampleDisplay() {
	// Display.Run makes these calls for an experiment.
	display := progress.Display{Out: os.Stdout}
	totals := bench.Summary{Jobs: 2, Done: 1, Failed: 1, Claimed: 1}
	display.Add(bench.Result{Job: bench.Job{TaskID: "11"}, Verdict: bench.Verdict{Status: bench.Failed, Reason: "wrong value"}}, totals)
	display.Summary(os.Stdout, totals, 3*time.Second)
	// Output:
	// [1/2] 11: failed (wrong value)
	// Verified  0 of 1 (0.0%)
	// Claimed   1 of 1 (100.0%)
	// Failed    1
	// Errors    0
	// Not run   1
	// Spent     0 requests, 0 tokens in, 0 out, 3.0 s, cost unknown
}
