package state_test

import (
	"fmt"
	"log"
	"os"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/agentsmith/agentsmith/bench/internal/sqlitefile"
	"github.com/agentsmith/agentsmith/bench/web/internal/state"
	"github.com/agentsmith/agentsmith/internal/test/testenv"
	"github.com/agentsmith/agentsmith/internal/test/testrepo"
)

func Example() {
	dir, err := os.MkdirTemp("", "state")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)
	db, err := state.Open(filepath.Join(dir, "workspace.db"))
	if err != nil {
		log.Fatal(err)
	}
	defer db.Close()
	job := state.Job{Title: "Sums"}
	if err := db.AddJob(&job, state.Task{Text: "Write add(a, b)."}); err != nil {
		log.Fatal(err)
	}
	fmt.Println(db.Save(state.Change{Job: job, Spent: state.Spending{Dollars: 0.25}}))
	fmt.Println(db.Today())
	// Output:
	// <nil>
	// {0.25 0} <nil>
}

func TestOtherFilesAreRefusedUntouched(t *testing.T) {
	for statements, want := range map[string]string{
		"CREATE TABLE jobs (a); PRAGMA application_id = 0x736d7773; PRAGMA user_version = 2": "has version 2 and this release reads up to 1",
		"CREATE TABLE results (a)": "not that of a workspace",
	} {
		dir := t.TempDir()
		conn, err := sqlitefile.Open(filepath.Join(dir, "db"))
		testenv.Check(t, err)
		_, err = conn.Exec(statements)
		testenv.Check(t, err)
		conn.Close()
		before := testrepo.Read(t, dir)
		_, err = state.Open(filepath.Join(dir, "db"))
		testrepo.Contains(t, fmt.Sprint(err), want)
		if !cmp.Equal(before, testrepo.Read(t, dir)) {
			t.Errorf("%s: the file has changed", statements)
		}
	}
}
