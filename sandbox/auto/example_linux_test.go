package auto_test

import (
	"context"
	"fmt"

	"github.com/agentsmith/agentsmith/sandbox"
	"github.com/agentsmith/agentsmith/sandbox/auto"
)

func ExampleStart() {
	ctx := context.Background()
	executor, err := auto.Start(ctx, auto.Options{})
	if err != nil {
		fmt.Println(err)
		return
	}
	defer executor.Close()
	box, err := executor.Open(ctx)
	if err != nil {
		fmt.Println(err)
		return
	}
	defer box.Close()
	result, err := box.Exec(ctx, sandbox.Code{Source: "print(6 * 7, end='')"})
	fmt.Println(result.Output, err)
	// Output: 42 <nil>
}
