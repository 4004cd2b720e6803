package wait_test

import (
	"context"
	"fmt"
	"time"

	"github.com/agentsmith/agentsmith/internal/wait"
)

func Example() {
	ctx, cancel := context.WithCancel(context.Background())
	fmt.Println(wait.For(ctx, time.Millisecond))
	cancel()
	fmt.Println(wait.For(ctx, time.Hour))
	// Output:
	// true
	// false
}
