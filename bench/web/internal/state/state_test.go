package state_test

import (
	"encoding/json"
	"errors"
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

func TestVersion1OpensWhole(t *testing.T) {
	path := filepath.Join(t.TempDir(), "db")
	sample, err := os.ReadFile("testdata/workspace-1.sql")
	testenv.Check(t, err)
	conn, err := sqlitefile.Open(path)
	testenv.Check(t, err)
	defer conn.Close()
	_, err = conn.Exec(string(sample))
	testenv.Check(t, err)
	stored := map[string]string{}
	for table, where := range map[string]string{"repos": "id = 1", "jobs": "true", "tasks": "job = 1", "rounds": "job = 1 AND number = 3 OR job = 2", "events": "job = 1"} {
		var rows string
		testenv.Check(t, conn.QueryRow("SELECT json_group_array(json(data)) FROM "+table+" WHERE "+where).Scan(&rows))
		stored[table] = rows
	}

	db, err := state.Open(path)
	testenv.Check(t, err)
	defer db.Close()
	read := func(row any, err error) any { testenv.Check(t, err); return row }
	for table, rows := range map[string]any{
		"repos": read(db.Repos()), "jobs": []any{read(db.Job(1)), read(db.Job(2))}, "tasks": []any{read(db.Task(1))},
		"rounds": []any{read(db.Round(1, 3)), read(db.Round(2, 1))}, "events": read(db.Events(1, 1, 100)),
	} {
		var want, got any
		testenv.Check(t, errors.Join(json.Unmarshal([]byte(stored[table]), &want), json.Unmarshal(read(json.Marshal(rows)).([]byte), &got)))
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%s have changed:\n%s", table, diff)
		}
	}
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
