package store

import (
	"path/filepath"
	"testing"

	"modernc.org/sqlite"

	"github.com/agentsmith/agentsmith/bench/internal/toy"
	"github.com/agentsmith/agentsmith/internal/test/testenv"
)

// pagesRead returns how often SQLite has looked at a page since the last call.
func pagesRead(t *testing.T, db *DB) (pages int) {
	conn := must(db.sql.Conn(t.Context()))
	defer conn.Close()
	testenv.Check(t, conn.Raw(func(raw any) (err error) {
		pages, _, err = raw.(sqlite.DBStatus).Status(sqlite.DBStatusCacheHit, true)
		return err
	}))
	return pages
}

func TestBeginningAPlanGrowsWithItsJobs(t *testing.T) {
	pages := func(tasks int) int {
		db := must(Open(t.Context(), filepath.Join(t.TempDir(), "runs.db")))
		defer db.Close()
		plan := must(toy.Experiment(toy.Suite{Tasks: tasks}, new(toy.Model)).Plan(t.Context()))
		must(db.Begin(t.Context(), plan))
		pagesRead(t, db)
		must(db.Begin(t.Context(), plan))
		return pagesRead(t, db)
	}
	// The indexes get deeper too.
	if few, many := pages(200), pages(2000); many > 25*few {
		t.Errorf("ten times the tasks read %d pages, against %d", many, few)
	}
}
