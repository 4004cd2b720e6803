package main

import (
	"slices"
	"testing"

	"github.com/agentsmith/agentsmith/internal/test/maintest"
	"github.com/agentsmith/agentsmith/internal/test/mbppscript"
	"github.com/agentsmith/agentsmith/internal/test/testdb"
	"github.com/agentsmith/agentsmith/provider/providertest"
)

func TestBestOf(t *testing.T) {
	tasks, run := mbppTest(t)
	script := providertest.New(append([]string{"Hm.", "Hm."}, mbppscript.Python(tasks[0])...)...)
	db := []string{"--db", testdb.SQLite(t)}
	_, log := program(t, 0, slices.Concat(run, maintest.Model(t, script), db, []string{"--ids", "11", "--scaffold", "best-of-3", "--max-iterations", "2"})...)
	contains(t, log, "best-of-3: resolved, branch 2 of 2")
	out, _ := program(t, 0, slices.Concat([]string{"replay"}, run[1:], db)...)
	contains(t, out, "1 replayed, 0 differ")

	_, log = program(t, 1, slices.Concat([]string{"run", "--suite", "projects", "--scaffold", "best-of-3", "--dry-run"}, maintest.Model(t, script), db)...)
	contains(t, log, "the scaffold best-of-3 cannot run: it chooses by tests")
}
