package rank_test

import (
	"context"
	"fmt"
	"log"
	"testing/fstest"

	"github.com/agentsmith/agentsmith/agent/locate/internal/graph"
	"github.com/agentsmith/agentsmith/agent/locate/internal/rank"
	"github.com/agentsmith/agentsmith/internal/search"
)

func Example() {
	g, err := graph.Build(context.Background(), fstest.MapFS{"a.go": {Data: []byte("package p\nfunc save() {}\nfunc load() {}")}}, graph.Options{})
	if err != nil {
		log.Fatal(err)
	}
	ranking := rank.New(g, nil).Rank(rank.Words, "Loading hangs", nil)
	for _, n := range search.Top(ranking.Nodes, 5) {
		fmt.Println(g.Nodes[n].Name, ranking.Why(n))
	}
	// Output: load [shares words: Loading]
}
