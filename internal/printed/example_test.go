package printed_test

import (
	"context"
	"fmt"

	"github.com/agentsmith/agentsmith/internal/printed"
)

func Example() {
	var short string
	ctx := printed.Into(context.Background(), &short) // by the sandbox, before a call
	printed.As(ctx, "the first lines")                // by the function that it calls
	fmt.Println(short)
	// Output: the first lines
}
