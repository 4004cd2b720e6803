package external_test

import (
	"fmt"

	"github.com/agentsmith/agentsmith/bench"
	"github.com/agentsmith/agentsmith/bench/external"
)

func Example() {
	own, err := external.Load("testdata/shell.toml")
	if err != nil {
		fmt.Println(err)
		return
	}
	// With a suite and a model, this compares the three on the same tasks.
	e := bench.Experiment{Scaffolds: []bench.Scaffold{bench.CodeAct(), external.MiniSWEAgent(), own}}
	for _, s := range e.Scaffolds {
		fmt.Println(s.Name)
	}
	// Output:
	// codeact
	// mini-swe-agent
	// shell
}
