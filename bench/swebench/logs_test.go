package swebench_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/agentsmith/agentsmith/bench"
	"github.com/agentsmith/agentsmith/bench/swebench"
	"github.com/agentsmith/agentsmith/internal/test/testenv"
)

// A report is the official harness's judgement of one log.
type report struct {
	Resolved bool
	Tests    map[string]struct{ Success, Failure []string } `json:"tests_status"`
}

func (r report) check(t *testing.T, name string, v bench.Verdict) {
	t.Helper()
	want, got := map[string]bool{}, map[string]bool{}
	for group, lists := range r.Tests {
		for _, test := range lists.Success {
			want[group+" "+test] = true
		}
		for _, test := range lists.Failure {
			want[group+" "+test] = false
		}
	}
	for _, test := range v.Tests {
		got[test.Group+" "+test.Name] = test.Passed
	}
	if r.Resolved != (v.Status == bench.Resolved) {
		t.Errorf("%s: %s (%s), but officially resolved is %v", name, v.Status, v.Reason, r.Resolved)
	}
	if diff := cmp.Diff(want, got); diff != "" && r.Tests != nil {
		t.Errorf("%s: tests (-official +ours):\n%s", name, diff)
	}
}

func TestRealLogsMatchOfficialReports(t *testing.T) {
	dir := testenv.Data(t, "swebench/logs")
	suite := must(swebench.Load(t.Context(), filepath.Join(dir, "tasks.jsonl"), swebench.Options{}))
	tasks, resolved, tests := must(suite.List(t.Context(), bench.Query{})).Tasks, 0, 0
	for _, task := range tasks {
		var reports map[string]report
		if err := json.Unmarshal(must(os.ReadFile(filepath.Join(dir, task.ID, "report.json"))), &reports); err != nil {
			t.Fatal(err)
		}
		log := must(os.ReadFile(filepath.Join(dir, task.ID, "test_output.txt")))
		v := must(suite.GradeLog(t.Context(), bench.TestLog{TaskID: task.ID, Text: string(log)}))
		reports[task.ID].check(t, task.ID, v)
		if tests += len(v.Tests); v.Status == bench.Resolved {
			resolved++
		}
	}
	t.Logf("%d logs, %d resolved, %d tests", len(tasks), resolved, tests)
	if len(tasks) != 61 || resolved != 45 {
		t.Errorf("want 61 logs, 45 resolved")
	}
}

// Without lists, a log is read in another way, which must find the same failures.
func TestRealLogsWithoutLists(t *testing.T) {
	dir := testenv.Data(t, "swebench/logs")
	suite := must(swebench.Load(t.Context(), filepath.Join(dir, "tasks.jsonl"), swebench.Options{}))
	for _, task := range must(suite.List(t.Context(), bench.Query{})).Tasks {
		log := bench.TestLog{TaskID: task.ID, Text: string(must(os.ReadFile(filepath.Join(dir, task.ID, "test_output.txt"))))}
		unlisted := load(t, swebench.Options{}, row{"instance_id": task.ID, "problem_statement": "A bug.", "docker_image": "none", "eval_script": "true"})
		official, exact := must(suite.GradeLog(t.Context(), log)), must(unlisted.GradeLog(t.Context(), log))
		if official.Status == bench.Failed && exact.Status != bench.Failed {
			t.Errorf("%s: %s without lists, and with them %s", task.ID, exact.Status, official.Reason)
		}
		passed := func(v bench.Verdict) int {
			return len(slices.DeleteFunc(v.Tests, func(test bench.Test) bool { return !test.Passed }))
		}
		if got, want := passed(exact), passed(official); got < want {
			t.Errorf("%s: %d tests passed without lists, and %d with them", task.ID, got, want)
		}
	}
}
