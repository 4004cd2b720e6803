package release

import (
	"math"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/agentsmith/agentsmith/bench"
	"github.com/agentsmith/agentsmith/bench/store"
	"github.com/agentsmith/agentsmith/internal/test/testdb"
	"github.com/agentsmith/agentsmith/internal/test/testenv"
)

func TestPostgresVersion1(t *testing.T) { testPostgres(t, "postgres-1", "47f898b38cf68162", 0.0016746) }

// Versions 2 and 3 were never released.
func TestPostgresVersion4(t *testing.T) { testPostgres(t, "postgres-4", "c5078c27e480e61c", 0.0013962) }

// restore loads a dump into a new schema, and returns its URL and a connection to it.
func restore(t *testing.T, dump string) (string, *pgx.Conn) {
	t.Helper()
	source := testdb.Postgres(t)
	conn, err := pgx.Connect(t.Context(), source)
	testenv.Check(t, err)
	t.Cleanup(func() { conn.Close(t.Context()) })
	_, err = conn.Exec(t.Context(), dump)
	testenv.Check(t, err)
	return source, conn
}

// Beside each dump lies the export that the program which wrote it made of it.
func testPostgres(t *testing.T, sample, plan string, dollars float64) {
	source, _ := restore(t, string(read(t, sample+".sql")))
	db := openDatabase(t, source)
	exports(t, db, bench.FormatJSONLines, sample+".jsonl")
	if spent, err := db.Spent(t.Context(), plan); err != nil || math.Abs(spent-dollars) > 1e-9 {
		t.Errorf("the experiment has spent %g, want %g: %v", spent, dollars, err)
	}

	// The migrated tables must take new rows too, under ids that the old ones lack.
	results := resultsOf(t, db)
	next := results[0]
	next.Job.Repeat++
	if saved, err := db.Save(t.Context(), next); err != nil || !saved || len(resultsOf(t, db)) != len(results)+1 {
		t.Errorf("a further result is not stored: %v", err)
	}
}

func TestALaterPostgresIsRefusedUntouched(t *testing.T) {
	source, conn := restore(t, string(read(t, "postgres-4.sql"))+"UPDATE schema_version SET version = 99")
	if _, err := store.Open(t.Context(), source); err == nil || !strings.Contains(err.Error(), "version 99") {
		t.Errorf("got %v", err)
	}
	var version int
	if err := conn.QueryRow(t.Context(), "SELECT version FROM schema_version").Scan(&version); err != nil || version != 99 {
		t.Errorf("now it has version %d, %v", version, err)
	}
}
