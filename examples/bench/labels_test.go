package main

import (
	"maps"
	"strings"
	"testing"

	"github.com/agentsmith/agentsmith/bench"
	"github.com/agentsmith/agentsmith/examples/internal/cli"
)

func TestLabelsFollowTheFlagsAlone(t *testing.T) {
	for args, want := range map[string]map[string]string{
		"":                                {},
		"--executor auto --network=false": {},
		"--executor docker --network":     {"executor": "docker", "network": "on"},
		"--allow-host b --allow-host a":   {"allow_hosts": "a,b"},
		"--repos clones --setup make":     {"workspace": "checkout", "setup": "make"},
	} {
		var tasks suiteFlags
		p := cli.New("", strings.Fields("--suite projects "+args))
		tasks.addName(p)
		tasks.add(p)
		p.Parse(0)
		suite := tasks.open(t.Context(), false)
		if err := p.Check(); err != nil {
			t.Fatal(err)
		}
		if list, err := suite.List(t.Context(), bench.Query{}); err != nil || !maps.Equal(list.Labels, want) {
			t.Errorf("%s: %v, %v, want %v", args, list.Labels, err, want)
		}
	}
}
