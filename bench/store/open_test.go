package store

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/agentsmith/agentsmith/bench"
	"github.com/agentsmith/agentsmith/internal/test/testdb"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func TestMigrationsKeepResultsAndNewerDatabasesAreRefused(t *testing.T) {
	testdb.Each(t, func(t *testing.T, source string) {
		ctx, r := t.Context(), bench.Result{Verdict: bench.Verdict{Status: bench.Resolved}}
		db := must(Open(ctx, source))
		defer db.Close()
		must(db.Save(ctx, r))
		later := append(migrations(), "ALTER TABLE results ADD COLUMN later TEXT;")
		if err := db.migrate(ctx, append(later, "nonsense;")); err == nil {
			t.Error("a broken migration passed")
		}
		if err := db.migrate(ctx, later); err != nil { // it would find the column if the broken one had left it
			t.Fatal(err)
		}
		if got := must(db.Load(ctx, r.Job)); got.Verdict.Status != bench.Resolved {
			t.Errorf("%+v", got)
		}
		db.Close()
		before, _ := os.ReadFile(source)
		if _, err := Open(ctx, source); err == nil || !strings.Contains(err.Error(), "upgrade") {
			t.Errorf("a newer database: %v", err)
		}
		if after, _ := os.ReadFile(source); !bytes.Equal(before, after) {
			t.Error("the file changed")
		}
	})
}

func TestOtherFilesAreRefusedUntouched(t *testing.T) {
	text, foreign := testdb.SQLite(t), testdb.SQLite(t)
	if err := os.WriteFile(text, []byte(strings.Repeat("notes\n", 100)), 0o600); err != nil {
		t.Fatal(err)
	}
	db := must(openSQLite(foreign))
	must(db.sql.Exec("CREATE TABLE recipes (name TEXT)"))
	db.Close()
	for _, path := range []string{text, foreign, t.TempDir()} {
		before, _ := os.ReadFile(path)
		_, err := Open(t.Context(), path)
		if after, _ := os.ReadFile(path); err == nil || !strings.Contains(err.Error(), path) || !bytes.Equal(before, after) {
			t.Errorf("%s: %v", path, err)
		}
	}
}

func TestAPathIsNotAURL(t *testing.T) {
	path := filepath.Join(t.TempDir(), "new dir", "100% #1&é.db")
	must(Open(t.Context(), path)).Close()
	if _, err := os.Stat(path); err != nil {
		t.Error(err)
	}
}

func TestAConnectionStringIsNotAPath(t *testing.T) {
	t.Chdir(t.TempDir())
	if _, err := Open(t.Context(), "host=127.0.0.1 password=hunter2"); err == nil || strings.Contains(err.Error(), "hunter2") {
		t.Errorf("got %v", err)
	}
}

func TestErrorsHoldNoPassword(t *testing.T) {
	server := testdb.Postgres(t)
	_, host, _ := strings.Cut(server, "@")
	for _, source := range []string{"postgres://nobody:hunter2@" + host, "postgres://a:hunter2 %zz@" + host, "mysql://a:hunter2@" + host} {
		if _, err := Open(t.Context(), source); err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: %v", source, err)
		}
	}
}

func TestManyOpenANewDatabaseAtOnce(t *testing.T) {
	testdb.Each(t, func(t *testing.T, source string) {
		var wg sync.WaitGroup
		for range 6 {
			wg.Go(func() {
				db, err := Open(t.Context(), source)
				if err == nil {
					defer db.Close()
					_, err = db.Begin(t.Context(), bench.Plan{ID: "p", Jobs: []bench.Job{{TaskID: "1"}, {TaskID: "2"}}})
				}
				if err != nil {
					t.Error(err)
				}
			})
		}
		wg.Wait()
	})
}

func TestALostConnectionIsMadeAgain(t *testing.T) {
	db, tries := must(Open(t.Context(), testdb.Postgres(t))), 0
	defer db.Close()
	err := db.write(t.Context(), func(x *tx) {
		if tries++; tries == 1 {
			x.exec("SELECT pg_terminate_backend(pg_backend_pid())")
		}
	})
	if err != nil || tries != 2 {
		t.Errorf("%d tries, %v", tries, err)
	}
}

func TestAnOlderDatabaseThatCannotBeWrittenIsRead(t *testing.T) {
	testdb.Each(t, func(t *testing.T, source string) {
		ctx, r := t.Context(), bench.Result{Verdict: bench.Verdict{Status: bench.Resolved}}
		open, readOnly := openSQLite, "PRAGMA query_only = 1"
		if strings.Contains(source, "://") {
			open, readOnly = openPostgres, "SET default_transaction_read_only = on"
		}
		db := must(open(source))
		defer db.Close()
		db.sql.SetMaxOpenConns(1)
		if err := db.migrate(ctx, migrations()[:1]); err != nil {
			t.Fatal(err)
		}
		must(db.sql.Exec("INSERT INTO runs VALUES ('r', '', '', '', '', '{}')"))
		must(db.sql.Exec("INSERT INTO results (job, run, task_id, task_group, repeat, status, data) VALUES ($1, 'r', '', '', 0, 'resolved', $2)",
			r.Job.Key(), `{"verdict": {"status": "resolved"}}`))
		must(db.sql.Exec(readOnly))
		if err := db.migrate(ctx, migrations()); err != nil || must(db.Load(ctx, r.Job)).Verdict.Status != bench.Resolved {
			t.Error(err)
		}
	})
}
