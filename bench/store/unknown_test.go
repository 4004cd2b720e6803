package store_test

import (
	"fmt"
	"testing"

	"github.com/agentsmith/agentsmith/bench"
	"github.com/agentsmith/agentsmith/bench/store"
	"github.com/agentsmith/agentsmith/internal/test/testdb"
)

func TestUnknownNamesInEitherKindOfDatabase(t *testing.T) {
	for kind, source := range map[string]func(testing.TB) string{"sqlite": testdb.SQLite, "postgres": testdb.Postgres} {
		t.Run(kind, func(t *testing.T) {
			db, err := store.Open(t.Context(), source(t))
			if err != nil {
				t.Fatal(err)
			}
			defer db.Close()
			control := bench.Job{Suite: "toy", TaskID: "1", Scaffold: "empty"}
			if _, err := db.Save(t.Context(), bench.Result{Job: control, Verdict: bench.Verdict{Status: bench.Failed}}); err != nil {
				t.Fatal(err)
			}
			filter := store.Filter{Suites: []string{"toy"}, Models: []string{"", "m"}, Runs: []string{"r"}, Repeats: []int{0, 2}}
			unknown, err := filter.Unknown(t.Context(), db)
			want := `[no results have the model "m"; the models are: none` +
				` no results have the run "r"; the runs are: ` + control.RunID() + ` (toy empty)` +
				` no results have the repeat "2"; the repeats are: 0]`
			if got := fmt.Sprint(unknown); err != nil || got != want {
				t.Errorf("%v\n got %s\nwant %s", err, got, want)
			}
		})
	}
}
