// Package testdb gives tests databases of their own.
package testdb

import (
	"context"
	"crypto/rand"
	"net/url"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/agentsmith/agentsmith/internal/test/testenv"
)

// SQLite returns the path of a file that does not exist yet.
func SQLite(t testing.TB) string { return filepath.Join(t.TempDir(), "results.db") }

// Postgres returns the URL of a new, empty schema on the server that
// AGENTSMITH_TEST_POSTGRES names. Its connections have the schema's name as
// their application_name.
func Postgres(t testing.TB) string {
	t.Helper()
	server := testenv.Var(t, "AGENTSMITH_TEST_POSTGRES", "a PostgreSQL server")
	u, err := url.Parse(server)
	testenv.Check(t, err)
	exec := func(statement string) {
		conn, err := pgx.Connect(context.Background(), server)
		testenv.Check(t, err)
		defer conn.Close(context.Background())
		if _, err := conn.Exec(context.Background(), statement); err != nil {
			t.Fatal(err)
		}
	}
	schema, query := "test_"+strings.ToLower(rand.Text()), u.Query()
	exec("CREATE SCHEMA " + schema)
	t.Cleanup(func() { exec("DROP SCHEMA " + schema + " CASCADE") })
	query.Set("search_path", schema)
	query.Set("application_name", schema)
	u.RawQuery = query.Encode()
	return u.String()
}

// Each runs f as a subtest with each kind of database.
func Each(t *testing.T, f func(t *testing.T, source string)) {
	t.Run("sqlite", func(t *testing.T) { f(t, SQLite(t)) })
	t.Run("postgres", func(t *testing.T) { f(t, Postgres(t)) })
}
