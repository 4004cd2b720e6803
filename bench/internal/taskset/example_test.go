package taskset_test

import (
	"context"
	"fmt"

	"github.com/agentsmith/agentsmith/bench"
	"github.com/agentsmith/agentsmith/bench/internal/taskset"
)

type capital struct{ Country, City string }

func (c capital) Entry() bench.Task { return bench.Task{ID: c.Country} }

func Example() {
	tasks := taskset.New(bench.Listing{Name: "capitals"}, []capital{{"Peru", "Lima"}})
	listing, _ := tasks.List(context.Background(), bench.Query{})
	fmt.Println(tasks.Find(listing.Tasks[0].ID))
	_, err := tasks.Find("Chad")
	fmt.Println(err)
	// Output:
	// {Peru Lima} <nil>
	// capitals has no task "Chad"
}
