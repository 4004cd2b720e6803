package temporal

import (
	"context"
	"errors"
	"slices"
	"sync"
	"testing"
	"time"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/converter"
	"go.temporal.io/sdk/testsuite"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"
)

// However many tasks there are, one history holds one segment of them.
func TestEachSegmentGetsANewHistory(t *testing.T) {
	const tasks = segment + 20
	var (
		suite testsuite.WorkflowTestSuite
		mu    sync.Mutex
		given []assignment
	)
	suite.SetLogger(quiet)
	execute := func(c workflowState) *testsuite.TestWorkflowEnvironment {
		env := suite.NewTestWorkflowEnvironment()
		env.SetTestTimeout(5 * time.Minute)
		env.SetWorkerOptions(worker.Options{DeadlockDetectionTimeout: deadlockTime})
		env.RegisterWorkflowWithOptions(experiment, workflow.RegisterOptions{Name: workflowName})
		env.RegisterActivityWithOptions(func(_ context.Context, a assignment) (list []int, _ error) {
			for n := a.Task; n < min(a.Task+segment, tasks); n++ {
				list = append(list, n)
			}
			return list, nil
		}, activity.RegisterOptions{Name: listName})
		env.RegisterActivityWithOptions(func(_ context.Context, a assignment) (o outcome, _ error) {
			if a.Task == 7 {
				return o, errors.New("it kills each worker")
			}
			mu.Lock()
			defer mu.Unlock()
			if given = append(given, a); a.Task == 5 {
				o.Paused = map[string]string{"m": "quota spent"}
			}
			return o, nil
		}, activity.RegisterOptions{Name: taskName})
		env.ExecuteWorkflow(workflowName, c)
		return env
	}
	next, ok := errors.AsType[*workflow.ContinueAsNewError](execute(workflowState{Window: 8}).GetWorkflowError())
	if !ok || len(given) != segment-1 {
		t.Fatalf("%d tasks in the first history; continued: %v", len(given), ok)
	}
	var c workflowState
	var end outcome
	if err := converter.GetDefaultDataConverter().FromPayloads(next.Input, &c); err != nil {
		t.Fatal(err)
	}
	if err := execute(c).GetWorkflowResult(&end); err != nil || len(given) != tasks-1 || end.Lost != 1 || !slices.Equal(given[len(given)-1].Paused, []string{"m"}) {
		t.Errorf("%d tasks, %+v, %v", len(given), end, err)
	}
}
