package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/agentsmith/agentsmith/examples/internal/cli"
	"github.com/agentsmith/agentsmith/internal/test/maintest"
	"github.com/agentsmith/agentsmith/internal/test/mbppscript"
	"github.com/agentsmith/agentsmith/internal/test/testdb"
	"github.com/agentsmith/agentsmith/internal/test/testenv"
	"github.com/agentsmith/agentsmith/provider/providertest"
)

func TestMain(m *testing.M) { maintest.Main(m, main) }

// program runs the program, expects that exit status, and returns its output.
func program(t testing.TB, want int, args ...string) (stdout, stderr string) {
	t.Helper()
	stdout, stderr, status := maintest.Run(t, maintest.Command(t, args...))
	if status != want {
		t.Fatalf("%v: exit status %d, want %d\n%s%s", args, status, want, stdout, stderr)
	}
	return stdout, stderr
}

func contains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("no %q in\n%s", part, text)
		}
	}
}

// statuses reads lines of JSON, and expects each task once.
func statuses(t *testing.T, lines string) map[string]string {
	t.Helper()
	all := map[string]string{}
	for line := range strings.Lines(lines) {
		var row struct {
			ID     string `json:"task_id"`
			Status string
		}
		if err := json.Unmarshal([]byte(line), &row); err != nil || all[row.ID] != "" {
			t.Fatalf("%v, or a second line for a task: %s", err, line)
		}
		all[row.ID] = row.Status
	}
	return all
}

func stored(t *testing.T, db string) map[string]string {
	t.Helper()
	lines, _ := program(t, 0, "export", "--db", db)
	return statuses(t, lines)
}

// mbppTest returns the test split of MBPP and the command that runs it.
func mbppTest(t testing.TB) (tasks []mbppscript.Task, args []string) {
	t.Helper()
	path := testenv.Data(t, "mbpp/sanitized-mbpp.json")
	tasks, err := mbppscript.Load(t.Context(), path)
	if err != nil {
		t.Fatal(err)
	}
	return tasks, []string{"run", "--suite", "mbpp", "--tasks", path, "--split", "test", "--python", testenv.Python(t)}
}

func TestRunThenExportGradeAndReplay(t *testing.T) {
	tasks, run := mbppTest(t)
	source, db, prices := slices.Clone(run[1:]), testdb.SQLite(t), filepath.Join(t.TempDir(), "prices.json")
	if err := os.WriteFile(prices, []byte(`{"version": 1, "models": {"scripted": {"input": 1000, "output": 0}}}`), 0o600); err != nil {
		t.Fatal(err)
	}
	run = slices.Concat(run, maintest.Model(t, mbppscript.Model(tasks, mbppscript.Python)), []string{"--db", db, "--ids", "11", "12", "14"})

	out, _ := program(t, 0, append(run, "--dry-run")...)
	if contains(t, out, "3 would run"); !cli.MissingDB(db) {
		t.Error("a dry run made the database")
	}
	run = append(run, "--prices", prices)
	_, log := program(t, 1, append(run, "--max-total-cost", "0.35")...)
	contains(t, log, "1 of 3 jobs are unfinished", "--max-total-cost")
	out, log = program(t, 0, run...)
	contains(t, log, "2 of 3 are finished already")
	contains(t, out, "Verified  3 of 3", "$0.6000")

	predictions := filepath.Join(t.TempDir(), "p.jsonl")
	program(t, 0, "--db", db, "export", "--format", "predictions", "--output", predictions)
	out, _ = program(t, 0, slices.Concat([]string{"grade", "--predictions", predictions}, source)...)
	if got := statuses(t, out); len(got) != 3 || got["14"] != "resolved" {
		t.Errorf("graded again: %v", got)
	}
	out, _ = program(t, 0, slices.Concat([]string{"replay", "--db", db}, source)...)
	contains(t, out, "3 replayed, 0 differ")
	program(t, 2, "export", "--db", db, "--output", db)
}

func TestBadUsage(t *testing.T) {
	_, run := mbppTest(t)
	for _, args := range [][]string{
		{}, {"sprint"}, {"run", "--scaffold", "empty"}, run, append(run, "--scaffold", "none"),
		append(run, "--scaffold", "empty", "--max-total-cost", "NaN"), {"export", "--format", "xml"}, {"grade", "--suite", "mbpp"}, {"worker"},
		append(run, "--scaffold", "empty", "--label", "network=off"), append(run, "--scaffold", "empty", "--split", "dev"),
		append(run, "--scaffold", "empty", "--temporal", "127.0.0.1:0"),
		{"doctor", "--executor", "chroot"}, {"doctor", "--executor", "rlimit", "--model-name", "alone"},
	} {
		program(t, 2, args...)
	}
	_, log := program(t, 1, "export")
	contains(t, log, "there is no database")
}

func TestGradingAgreesWithARerunOfGPT4sSolutions(t *testing.T) {
	solutions := testenv.Data(t, "humaneval/gpt4-solutions.jsonl")
	out, _ := program(t, 0, "grade", "--suite", "humaneval", "--workers", "2",
		"--tasks", testenv.Data(t, "humaneval/HumanEval.jsonl.gz"), "--predictions", solutions)
	got := statuses(t, out)
	data, err := os.ReadFile(solutions)
	if err != nil || len(got) != 164 {
		t.Fatal(len(got), err)
	}
	for line := range strings.Lines(string(data)) {
		var row struct {
			ID    string `json:"task_id"`
			Rerun bool
		}
		if err := json.Unmarshal([]byte(line), &row); err != nil || got[row.ID] != map[bool]string{true: "resolved", false: "failed"}[row.Rerun] {
			t.Errorf("%s is %s, and passes on a rerun: %v (%v)", row.ID, got[row.ID], row.Rerun, err)
		}
	}
}

func TestGradingLogsNeedsNoExecutor(t *testing.T) {
	logs := testenv.Data(t, "swebench/logs")
	out, log := program(t, 0, "grade", "--suite", "swebench", "--tasks", filepath.Join(logs, "tasks.jsonl"), "--logs", logs)
	if contains(t, log, "45 of 61 resolved"); len(statuses(t, out)) != 61 {
		t.Error(out)
	}
}

func TestDoctor(t *testing.T) {
	args := append([]string{"doctor", "--executor", "rlimit"}, maintest.Model(t, providertest.New("OK"))...)
	out, _ := program(t, 0, append(args, "--db", "not/yet/made.db")...)
	contains(t, out, "ok    model scripted", "ok    executor rlimit", "ok    database")
	out, _ = program(t, 1, append(args, "--db", t.TempDir(), "--python", "/no/python")...) // and the script is used up
	contains(t, out, "FAIL  model scripted", "FAIL  executor rlimit", "FAIL  database", "--db")
}
