package bench_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/agentsmith/agentsmith/bench"
	"github.com/agentsmith/agentsmith/bench/internal/toy"
)

func readPredictions(t *testing.T, text string) ([]bench.Submission, error) {
	path := filepath.Join(t.TempDir(), "p.json")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return bench.LoadPredictions(t.Context(), path)
}

var predictionForms = []string{
	`{"task_id": 1, "solution": "a\r\n"}` + "\r\n\r\n" + `{"task_id": "2", "completion": ""}`,
	"\ufeff" + `[{"instance_id": "1", "model_patch": "a\r\n", "more": 1}, {"instance_id": 2, "model_patch": null}]`,
	`{"1": {"model_patch": "a\r\n"}, "2": {"instance_id": "2", "model_patch": ""}}`,
	`{"1": {"completion": "a\r\n", "solution": null}, "2": {"solution": ""}}`,
	`{"instance_id": 1, "test_result": {"git_patch": "a\r\n"}} {"instance_id": 2, "test_result": {}, "error": "it broke"}`,
}

func TestPredictionsReadAlikeInEveryForm(t *testing.T) {
	for _, text := range predictionForms {
		if got, err := readPredictions(t, text); err != nil || !slices.Equal(got, []bench.Submission{{TaskID: "1", Solution: "a\r\n"}, {TaskID: "2"}}) {
			t.Errorf("%s: %q, %v", text, got, err)
		}
	}
}

func TestBadPredictionsNameLineAndField(t *testing.T) {
	for text, want := range map[string]string{
		`{"task_id": 1, "solution": ""}` + "\n" + `{"task_id": 2}`: `p.json:2: field "solution"`,
		`{"model_patch": ""}`:             `p.json:1: field "instance_id"`,
		`{"task_id": 1, "solution": [1]}`: `field "solution" must be a string`,
		`[[], []]`:                        `holds no solutions`,
		`{}`:                              `field "task_id"`,
	} {
		if _, err := readPredictions(t, text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: want %s, got %v", text, want, err)
		}
	}
}

func FuzzLoadPredictions(f *testing.F) {
	for _, text := range predictionForms {
		for cut := 0; cut < len(text); cut += 7 {
			f.Add(text[:len(text)-cut])
		}
	}
	f.Fuzz(func(t *testing.T, text string) {
		got, err := readPredictions(t, text)
		if err == nil && (len(got) == 0 || slices.ContainsFunc(got, func(s bench.Submission) bool { return s.TaskID == "" })) {
			t.Errorf("%q gave %q", text, got)
		}
	})
}

func TestPassAtK(t *testing.T) {
	var all []bench.Graded
	for id, statuses := range map[string][]bench.Status{
		"a": {bench.Resolved, bench.Failed, bench.Failed, bench.Failed, bench.Error},
		"b": {bench.Failed, bench.Failed},
		"c": {bench.Error, bench.Skipped},
	} {
		for _, status := range statuses {
			all = append(all, bench.Graded{TaskID: id, Verdict: bench.Verdict{Status: status}})
		}
	}
	for k, want := range []string{"0 of 0", "0.125 of 2", "0.25 of 2", "0 of 0"} {
		if share, tasks := bench.PassAtK(all, k); fmt.Sprintf("%.3g of %d", share, tasks) != want {
			t.Errorf("pass@%d is %v of %d, want %s", k, share, tasks, want)
		}
	}
}

func TestGradingKeepsOrderAndReleasesOnce(t *testing.T) {
	released := make(chan string, 9)
	g := bench.Grading{Workers: 3, Suite: toy.Suite{Tasks: 3, OnRelease: func(id string) error { released <- id; return nil }}}
	all, err := g.Predictions(t.Context(), []bench.Submission{{TaskID: "1", Solution: "1"}, {TaskID: "9"}, {TaskID: "1"}})
	var got []bench.Status
	for _, graded := range all {
		got = append(got, graded.Verdict.Status)
	}
	if err != nil || len(released) != 1 || !slices.Equal(got, []bench.Status{bench.Resolved, bench.Skipped, bench.Failed}) {
		t.Errorf("%v, %d released, %v", got, len(released), err)
	}
	if _, err := g.Predictions(t.Context(), []bench.Submission{{TaskID: "9"}}); err == nil {
		t.Error("predictions for another suite were graded")
	}
}
