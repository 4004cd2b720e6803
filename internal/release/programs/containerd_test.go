package programs

import (
	"context"
	"fmt"
	"log"

	"github.com/agentsmith/agentsmith/sandbox"
	"github.com/agentsmith/agentsmith/sandbox/containerd"
)

func Example_containerd() {
	ctx := context.Background()
	client, err := containerd.New(ctx, containerd.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer client.Close()

	box, err := client.Open(ctx, sandbox.Config{Image: "python:3.12"})
	if err != nil {
		log.Fatal(err)
	}
	defer box.Close()
	result, err := box.Exec(ctx, sandbox.Code{Source: "6 * 7"})
	fmt.Println(result.Value, err)
}
