package programs

import (
	"context"
	"fmt"
	"log"

	"github.com/agentsmith/agentsmith/sandbox"
	"github.com/agentsmith/agentsmith/sandbox/rlimit"
)

func Example_rlimit() {
	ctx := context.Background()
	server, err := rlimit.NewServer(ctx, rlimit.Options{Preload: []string{"math"}})
	if err != nil {
		log.Fatal(err)
	}
	defer server.Close()

	for _, source := range []string{"import math; math.comb(5, 2)", "'math' in dir()"} {
		box, err := server.Open(ctx, sandbox.Config{})
		if err != nil {
			log.Fatal(err)
		}
		result, err := box.Exec(ctx, sandbox.Code{Source: source})
		fmt.Println(result.Value, err, box.Close())
	}
	// Output:
	// 10 <nil> <nil>
	// False <nil> <nil>
}
