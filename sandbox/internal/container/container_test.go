package container

import (
	"fmt"

	"github.com/agentsmith/agentsmith/sandbox"
)

func Example() {
	plan, err := NewPlan(sandbox.Config{Mount: "/testbed/"}, Engine{Name: "docker"})
	fmt.Println(plan.Config.Image, plan.Info.Workspace, plan.Mounts, plan.UID, err)
	// Output: python:3.12 /testbed [] 0 <nil>
}
