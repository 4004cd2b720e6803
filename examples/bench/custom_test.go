package main

import (
	"context"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/agentsmith/agentsmith/internal/test/maintest"
	"github.com/agentsmith/agentsmith/internal/test/testdb"
	"github.com/agentsmith/agentsmith/internal/test/testenv"
	"github.com/agentsmith/agentsmith/provider"
	"github.com/agentsmith/agentsmith/provider/providertest"
)

func TestOwnTasksWithAJudgeAndTwoPrompts(t *testing.T) {
	dir, db := t.TempDir(), testdb.SQLite(t)
	write := func(name, text string) string {
		testenv.Check(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
		return filepath.Join(dir, name)
	}
	tasks := write("mine.csv", "id,prompt,expected,rubric,created_at\n1,Six times seven?,42,,2025-01-05\n2,Why?,,Says 42.,2026-08-01\n")
	prices := write("prices.json", `{"version": 1, "models": {"umpire": {"input": 1000, "output": 0}}}`)
	model := provider.Func(func(_ context.Context, req provider.Request) (provider.Reply, error) {
		text, first, last := "41", req.Messages[0].Text, req.Messages[len(req.Messages)-1].Text
		switch {
		case strings.Contains(last, `"answer":"42"`):
			text = "VERDICT: PASS"
		case strings.Contains(last, `"rubric"`):
			text = "VERDICT: FAIL"
		case strings.Contains(first, "Think twice."):
			text = "42"
		}
		return provider.Reply{Message: provider.Message{Text: text}, Usage: provider.Usage{Input: 100, Output: 1}}, nil
	})
	judge := httptest.NewServer(providertest.Handler(model))
	defer judge.Close()
	run := slices.Concat([]string{"run", "--suite", "custom", "--tasks", tasks, "--db", db, "--scaffold", "oneshot", "--prices", prices,
		"--prompt", "default", "--prompt", write("careful.tmpl", "Think twice.")}, maintest.Model(t, model))

	_, log := program(t, 2, run...)
	contains(t, log, "task 2", "--judge")
	cmd := maintest.Command(t, append(run, "--judge", "llamacpp:umpire")...)
	cmd.Env = append(cmd.Env, "LLAMACPP_BASE_URL="+judge.URL)
	out, log, status := maintest.Run(t, cmd)
	if status != 0 {
		t.Fatal(out, log)
	}
	contains(t, log, "oneshot (careful.tmpl): resolved, as judged by llamacpp:umpire")
	contains(t, out, "Verified  2 of 4", "2 of the verdicts are a model's opinion", "2 calls besides, $0.2000")
	out, _ = program(t, 0, "compare", "--db", db, "prompt=default", "prompt=careful.tmpl")
	contains(t, out, "(prompt careful.tmpl)", "1 verdict from a judging model")
	out, _ = program(t, 0, "report", "--db", db, "--format", "markdown", "--split-date", "2026-03-01")
	contains(t, out, "judged 2 of the 4 results", "The judge's bill", "before 2026-03-01", "from 2026-03-01")
	program(t, 2, "report", "--db", db, "--split-date", "March")
}
