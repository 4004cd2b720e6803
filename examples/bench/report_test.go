package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/agentsmith/agentsmith/bench"
	"github.com/agentsmith/agentsmith/bench/store"
	"github.com/agentsmith/agentsmith/internal/test/maintest"
	"github.com/agentsmith/agentsmith/internal/test/testenv"
)

// halfDone returns a database in which "b" beats "a", and has one job to go.
func halfDone(t *testing.T) string {
	path := filepath.Join(t.TempDir(), "results.db")
	db, err := store.Open(t.Context(), path)
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	plan := bench.Plan{ID: "plan"}
	for _, task := range []string{"1", "2", "3"} {
		for _, scaffold := range []string{"a", "b"} {
			plan.Jobs = append(plan.Jobs, bench.Job{Suite: "toy", TaskID: task, Model: "m", Scaffold: scaffold})
		}
	}
	if _, err := db.Begin(t.Context(), plan); err != nil {
		t.Fatal(err)
	}
	for i, job := range plan.Jobs[:5] {
		verdict := bench.Verdict{Status: []bench.Status{bench.Failed, bench.Resolved}[i%2]}
		if _, err := db.Save(t.Context(), bench.Result{Job: job, Verdict: verdict}); err != nil {
			t.Fatal(err)
		}
	}
	return path
}

func TestReportAndCompareCommands(t *testing.T) {
	db, markdown := halfDone(t), filepath.Join(t.TempDir(), "report.md")
	for _, c := range []struct {
		args   []string
		status int
		want   string
	}{
		{[]string{"report"}, 0, "<!doctype html>"},
		{[]string{"report", "--output", markdown, "--title", "Nightly"}, 0, ""},
		{[]string{"report", "--output", markdown, "--suite", "other"}, 1, "no results"},
		{[]string{"report", "--output", db}, 2, "replace the database"},
		{[]string{"compare"}, 0, "1 not run"},
		{[]string{"compare", "a", "b"}, 0, "b won 2 tasks: 1, 2"},
		{[]string{"compare", "a", "b", "--json"}, 0, `"p":0.5,`},
		{[]string{"compare", "--against", halfDone(t)}, 0, "no setting differs"},
		{[]string{"compare", "a", "c"}, 1, "toy: m / b"},
		{[]string{"compare", "a"}, 2, "name two runs"},
	} {
		stdout, stderr, status := maintest.Run(t, maintest.Command(t, append(c.args, "--db", db)...))
		if status != c.status || !strings.Contains(stdout+stderr, c.want) {
			t.Errorf("%q: status %d, want %d and %q in:\n%.2000s%s", c.args, status, c.status, c.want, stdout, stderr)
		}
	}
	if text, _ := os.ReadFile(markdown); !strings.HasPrefix(string(text), "# Nightly\n") {
		t.Errorf("the Markdown file holds %q", text)
	}
}

func TestMistypedFilterListsTheNames(t *testing.T) {
	db, run := halfDone(t), bench.Job{Suite: "toy", Model: "m", Scaffold: "a"}.RunID()
	for _, command := range []string{"report", "compare", "export"} {
		for filter, want := range map[string]string{
			"--model=m,n":      `--model: no results have the model "n"; the models are: m`,
			"--suite=toys":     `the suite "toys"; the suites are: toy`,
			"--scaffold=c,a,d": `the scaffold "c" or "d"; the scaffolds are: a, b`,
			"--run=0," + run:   run + " (toy m a)",
			"--ids=1,4":        `the task "4"; the tasks are: 1, 2, 3`,
		} {
			out, log := program(t, 1, command, "--db", db, filter)
			if contains(t, log, want); out != "" {
				t.Errorf("%s %s wrote %.200q", command, filter, out)
			}
		}
		program(t, 2, command, "--db", db, "--model", "")
	}
	_, log := program(t, 1, "export", "--db", db, "--repeat", "0,1")
	contains(t, log, "the repeats are: 0")
	// Names that exist are no mistake, even if no result has them all.
	_, log = program(t, 0, "export", "--db", db, "--scaffold", "b", "--ids", "3")
	contains(t, log, "No stored result matches")
}

func TestANameMayBeInEitherDatabase(t *testing.T) {
	older, newer := halfDone(t), halfDone(t)
	db, err := store.Open(t.Context(), newer)
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	job := bench.Job{Suite: "toy", TaskID: "1", Model: "n", Scaffold: "a"}
	if _, err := db.Save(t.Context(), bench.Result{Job: job, Verdict: bench.Verdict{Status: bench.Resolved}}); err != nil {
		t.Fatal(err)
	}
	out, _ := program(t, 0, "compare", "--db", older, "--against", newer, "--model", "m,n", "m,a", "n")
	contains(t, out, "B: n / a")
}

func TestBrowserMistypedFilterLeavesThePage(t *testing.T) {
	chromium, db, page := testenv.Program(t, "chromium"), halfDone(t), filepath.Join(t.TempDir(), "report.html")
	program(t, 0, "report", "--db", db, "--output", page, "--model", "m", "--scaffold", "b")
	_, log := program(t, 1, "report", "--db", db, "--output", page, "--model", "m,mm")
	contains(t, log, "the models are: m")

	args := strings.Fields("--headless --disable-gpu --no-first-run --disable-background-networking --disable-component-update --dump-dom")
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox")
	}
	dom, err := exec.CommandContext(t.Context(), chromium, append(args, "--user-data-dir="+t.TempDir(), "file://"+page)...).Output()
	if err != nil {
		t.Fatal(err)
	}
	// The page's script makes these options.
	if contains(t, string(dom), ">1 m / b</option>"); strings.Contains(string(dom), "m / a") {
		t.Error("the page shows a run that the filter left out")
	}
}
