package main

import (
	"strings"

	"github.com/agentsmith/agentsmith/bench"
	"github.com/agentsmith/agentsmith/bench/locbench"
	"github.com/agentsmith/agentsmith/examples/internal/cli"
)

// denseScaffolds returns those of names that bring an embedding model, as in
// dense:PROVIDER:MODEL.
func denseScaffolds(names []string) (found []bench.Scaffold, err error) {
	for _, name := range names {
		kind, spec, _ := strings.Cut(name, ":")
		if kind != "dense" {
			continue
		}
		if spec == "" {
			return nil, cli.Usagef("--scaffold dense needs an embedding model: write dense:PROVIDER:MODEL")
		}
		embedder, err := cli.Providers().FromSpec(spec)
		if err != nil {
			return nil, err
		}
		scaffold := locbench.Dense(embedder, spec)
		scaffold.Name = name // so that a worker or a replay finds it again
		found = append(found, scaffold)
	}
	return found, nil
}
