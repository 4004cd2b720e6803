package timelimit_test

import (
	"context"
	"fmt"
	"time"

	"github.com/agentsmith/agentsmith/internal/timelimit"
)

func Example() {
	ctx := context.Background()
	fmt.Println(timelimit.From(ctx), timelimit.From(timelimit.With(ctx, time.Minute)))
	// Output: 0s 1m0s
}
