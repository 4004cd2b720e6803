package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/agentsmith/agentsmith/bench"
	"github.com/agentsmith/agentsmith/bench/store"
	"github.com/agentsmith/agentsmith/examples/internal/maintest"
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
		{[]string{"compare", "a", "b"}, 0, "B won 2 tasks: 1, 2"},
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
