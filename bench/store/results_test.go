package store_test

import (
	"path/filepath"
	"slices"
	"strconv"
	"testing"

	"github.com/agentsmith/agentsmith/bench/internal/toy"
	"github.com/agentsmith/agentsmith/bench/store"
	"github.com/agentsmith/agentsmith/internal/test/testenv"
)

// planned gives db a plan of the tasks 0 to n-1.
func planned(t *testing.T, db *store.DB, n int) {
	plan, err := toy.Experiment(toy.Suite{Tasks: n}, new(toy.Model)).Plan(t.Context())
	testenv.Check(t, err)
	_, err = db.Begin(t.Context(), plan)
	testenv.Check(t, err)
}

func numbers(from, to int) (ids []string) {
	for n := from; n < to; n++ {
		ids = append(ids, strconv.Itoa(n))
	}
	return ids
}

func TestALongListOfTasksPicksAcrossPagesThatHoldNone(t *testing.T) {
	each(t, func(t *testing.T, db *store.DB) {
		planned(t, db, 300)
		want := slices.Concat(numbers(60, 110), numbers(240, 300))
		var got []string
		for _, r := range results(t, db, store.Filter{TaskIDs: want, Planned: true}) {
			got = append(got, r.Job.TaskID)
		}
		if !slices.Equal(got, want) {
			t.Errorf("got the tasks %v", got)
		}
	})
}

func TestALongListOfTasksIsNotSentForEachPage(t *testing.T) {
	db := open(t, filepath.Join(t.TempDir(), "runs.db"))
	planned(t, db, 1000)
	allocations := func(ids []string) float64 {
		return testing.AllocsPerRun(1, func() { results(t, db, store.Filter{TaskIDs: ids, Planned: true}) })
	}
	if all, listed := allocations(nil), allocations(numbers(0, 1000)); listed > 1.2*all {
		t.Errorf("%g allocations with the tasks listed, and %g without", listed, all)
	}
}
