package graph_test

import (
	"context"
	"fmt"
	"log"
	"testing/fstest"

	"github.com/agentsmith/agentsmith/agent/locate/internal/graph"
)

func Example() {
	g, err := graph.Build(context.Background(), fstest.MapFS{
		"a.go": {Data: []byte("package p\nfunc caller() { callee() }")},
		"b.go": {Data: []byte("package p\nfunc callee() {}")},
	}, graph.Options{})
	if err != nil {
		log.Fatal(err)
	}
	for _, e := range g.Users(g.Named("callee")[0]) {
		fmt.Println(g.Source(int(e.Node)))
	}
	// Output: func caller() { callee() }
}
