package humaneval_test

import (
	"context"
	"fmt"
	"log"
	"testing"
	"time"

	"github.com/agentsmith/agentsmith/bench"
	"github.com/agentsmith/agentsmith/bench/humaneval"
	"github.com/agentsmith/agentsmith/internal/records"
	"github.com/agentsmith/agentsmith/internal/testenv"
	"github.com/agentsmith/agentsmith/sandbox/rlimit"
)

func Example() {
	ctx := context.Background()
	suite, err := humaneval.Load(ctx, "testdata/task.jsonl", humaneval.Options{Opener: rlimit.Options{}})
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

func TestKnownVerdicts(t *testing.T) {
	server, err := rlimit.NewServer(t.Context(), rlimit.Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer server.Close()
	o := humaneval.Options{Opener: server}
	o.Config.Limits.Time = time.Minute
	suite, err := humaneval.Load(t.Context(), testenv.Data(t, "humaneval/HumanEval.jsonl.gz"), o)
	if err != nil {
		t.Fatal(err)
	}
	summary, err := bench.Experiment{Suite: suite, Scaffolds: []bench.Scaffold{bench.Reference()}, Workers: 2}.Run(t.Context())
	if err != nil || summary.Resolved != 164 {
		t.Errorf("references: %+v, %v", summary, err)
	}

	rows, err := records.Load(t.Context(), testenv.Data(t, "humaneval/gpt4-solutions.jsonl"), nil)
	if err != nil || len(rows) != 164 {
		t.Fatal(len(rows), err)
	}
	for _, row := range rows {
		var want bool
		row.Decode("rerun", &want, "true or false")
		v, err := suite.Grade(t.Context(), bench.Submission{TaskID: row.ID("task_id"), Solution: row.String("solution")})
		if err != nil || row.Err() != nil || (v.Status == bench.Resolved) != want {
			t.Errorf("%s: %+v, %v, %v", row.ID("task_id"), v, err, row.Err())
		}
	}
}
