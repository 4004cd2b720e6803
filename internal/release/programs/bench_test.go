package programs

import (
	"context"
	"fmt"
	"log"
	"os"
	"strings"

	"github.com/agentsmith/agentsmith/bench"
	"github.com/agentsmith/agentsmith/provider/providertest"
)

// capitals is a suite of one's own.
type capitals map[string]string

func (capitals) List(context.Context, bench.Query) (bench.Listing, error) {
	return bench.Listing{Name: "capitals", Tasks: []bench.Task{{ID: "Peru"}, {ID: "Australia"}}}, nil
}

func (c capitals) Prepare(_ context.Context, s bench.Setup) (bench.Problem, error) {
	return bench.Problem{Statement: "Name the capital of " + s.TaskID + ".", Reference: c[s.TaskID]}, nil
}

func (c capitals) Grade(_ context.Context, s bench.Submission) (bench.Verdict, error) {
	if !strings.EqualFold(s.Solution, c[s.TaskID]) {
		return bench.Verdict{Status: bench.Failed, Reason: "want " + c[s.TaskID]}, nil
	}
	return bench.Verdict{Status: bench.Resolved}, nil
}

var suite = capitals{"Peru": "Lima", "Australia": "Canberra"}

func Example_bench() {
	experiment := bench.Experiment{
		Suite:     suite,
		Models:    []bench.Model{{Name: "script", Provider: providertest.New("Lima", "Sydney")}},
		Scaffolds: []bench.Scaffold{bench.OneShot(), bench.Reference()},
		OnResult: func(r bench.Result, _ bench.Summary) error {
			fmt.Println(r.Job.TaskID, r.Job.Scaffold, r.Verdict.Status)
			return nil
		},
	}
	if _, err := experiment.Run(context.Background()); err != nil {
		log.Fatal(err)
	}
	// Output:
	// Peru oneshot resolved
	// Peru reference resolved
	// Australia oneshot failed
	// Australia reference resolved
}

// A scaffold of one's own is usually a change to the runner or to the task.
func Example_benchScaffold() {
	careful := bench.Scaffold{Name: "careful", Version: "1",
		Solve: func(ctx context.Context, a bench.Attempt) (bench.Outcome, error) {
			task := a.Task()
			task.Instructions += "The largest city is often not the capital."
			return a.Run(ctx, task)
		}}
	model := providertest.New().Call("final_answer", map[string]string{"answer": "Canberra"})
	summary, err := bench.Experiment{
		Suite: suite, Select: bench.Selection{IDs: []string{"Australia"}},
		Models: []bench.Model{{Name: "script", Provider: model}}, Scaffolds: []bench.Scaffold{careful},
	}.Run(context.Background())
	fmt.Println(summary.Resolved, summary.Origin, err)
	// Output: 1 scripted <nil>
}

func Example_benchGrading() {
	verdicts, err := bench.Grading{Suite: suite}.Predictions(context.Background(), []bench.Submission{
		{TaskID: "Peru", Solution: "Cusco"}, {TaskID: "Chad", Solution: "N'Djamena"},
	})
	if err == nil {
		err = bench.WriteVerdicts(os.Stdout, verdicts)
	}
	if err != nil {
		log.Fatal(err)
	}
	// Output:
	// {"task_id":"Peru","status":"failed","reason":"want Lima"}
	// {"task_id":"Chad","status":"skipped","reason":"no task has this id"}
}
