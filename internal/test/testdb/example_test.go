package testdb_test

import (
	"fmt"
	"testing"

	"github.com/agentsmith/agentsmith/internal/test/testdb"
)

// A test passes its own *testing.T, whose folder is removed afterwards.
type test struct{ testing.TB }

func (test) TempDir() string { return "" }

func ExampleSQLite() {
	fmt.Println(testdb.SQLite(test{}))
	// Output: results.db
}
