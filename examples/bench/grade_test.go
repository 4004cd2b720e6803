package main

import (
	"path/filepath"
	"testing"

	"github.com/agentsmith/agentsmith/internal/test/testrepo"
)

func TestGradeReadsOtherHarnessesAndPrintsPassAtK(t *testing.T) {
	const task = `"text": "d", "code": "def f(): return 1", "test_list": ["assert f() == 1"]}` + "\n"
	const right, wrong = `"def f(): return 1"`, `"def f(): return 2"`
	dir := t.TempDir()
	testrepo.Files{
		"tasks.jsonl":  `{"task_id": 12, ` + task + `{"task_id": 11, ` + task,
		"bigcode.json": "[[" + right + "," + wrong + "," + wrong + "],\n [" + wrong + "," + wrong + "," + wrong + "]]",
		"short.json":   "[[" + right + "]]",
		"plus.jsonl":   `{"task_id": "Mbpp/12", "solution": ` + right + "}",

		"samples/Mbpp_11/0.py": "def f(): return 1", "samples/eval_results.json": "{}",
	}.Write(t, dir)
	grade := func(status int, name string) string {
		stdout, stderr := program(t, status, "grade", "--suite", "mbpp", "--tasks", filepath.Join(dir, "tasks.jsonl"), "--predictions", filepath.Join(dir, name))
		return stdout + stderr
	}
	contains(t, grade(0, "bigcode.json"), `"12","status":"resolved"`, "pass@1: 16.7% on 2 of the suite's 2 tasks\npass@3: 50.0%")
	contains(t, grade(0, "plus.jsonl"), `"12","status":"resolved"`, "pass@1: 100.0% on 1 of the suite's 2 tasks")
	contains(t, grade(0, "samples"), `"11","status":"resolved"`)
	contains(t, grade(1, "short.json"), "are for 1 tasks, but mbpp full has 2")
}
