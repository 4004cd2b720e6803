package container

import (
	"slices"
	"testing"

	"github.com/agentsmith/agentsmith/sandbox"
)

func TestOnlyKnownRuntimesClaimTheCgroup(t *testing.T) {
	for runtime, want := range map[string]bool{
		"": true, "io.containerd.runc.v2": true, "/usr/bin/crun": true, "nvidia": true,
		"runsc": false, "io.containerd.runsc.v1": false, "io.containerd.kata.v2": false, "/opt/runc/mine": false,
	} {
		p, err := NewPlan(sandbox.Config{}, Engine{Name: "docker", Runtime: runtime})
		if err != nil {
			t.Fatal(err)
		}
		if got := slices.Contains(p.Info.Guards, sandbox.GuardCgroup); got != want {
			t.Errorf("%q claims the cgroup: %t, want %t", runtime, got, want)
		}
	}
}
