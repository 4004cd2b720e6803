package release

import (
	"database/sql"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	_ "modernc.org/sqlite"

	"github.com/agentsmith/agentsmith/bench/web"
	"github.com/agentsmith/agentsmith/internal/test/testenv"
	"github.com/agentsmith/agentsmith/internal/test/testrepo"
)

func execSQLite(t *testing.T, path, script string) {
	t.Helper()
	db, err := sql.Open("sqlite", path)
	testenv.Check(t, err)
	defer db.Close()
	_, err = db.ExecContext(t.Context(), script)
	testenv.Check(t, err)
}

// restoreWorkspace fills a data folder from the sample. That lies with the one package
// that can see its rows, whose own test compares every field.
func restoreWorkspace(t *testing.T, dir string) (path string) {
	t.Helper()
	dump, err := os.ReadFile("../../bench/web/internal/state/testdata/workspace-1.sql")
	testenv.Check(t, err)
	path = filepath.Join(dir, "workspace.db")
	execSQLite(t, path, string(dump))
	return path
}

func TestWorkspaceVersion1(t *testing.T) {
	dir := t.TempDir()
	restoreWorkspace(t, dir)
	handler, err := web.Open(web.Options{Data: dir})
	testenv.Check(t, err)
	defer handler.Close()
	for page, wants := range map[string][]string{
		"/jobs":            {"A discount of 10% makes an item free", "Leap years"},
		"/jobs/1":          {"The divisor is wrong."},
		"/jobs/1/review":   {"shop/prices.py"},
		"/jobs/1/download": {"percent // 100"},
		"/jobs/2/review":   {"1 passed, 0 failed"},
	} {
		r, w := httptest.NewRequest(http.MethodGet, "http://localhost"+page, nil), httptest.NewRecorder()
		r.Header.Set("Authorization", "Bearer "+handler.Token())
		handler.ServeHTTP(w, r)
		testrepo.Contains(t, w.Body.String(), wants...)
	}
}
