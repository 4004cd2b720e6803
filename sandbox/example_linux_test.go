package sandbox_test

import (
	"context"
	"encoding/json"
	"fmt"
	"log"

	"github.com/agentsmith/agentsmith/sandbox"
	"github.com/agentsmith/agentsmith/sandbox/rlimit"
)

func Example() {
	ctx := context.Background()
	box, err := rlimit.Open(ctx, sandbox.Config{})
	if err != nil {
		log.Fatal(err)
	}
	defer box.Close()

	stock := sandbox.Func{Name: "stock", Params: []string{"sku"},
		Call: func(_ context.Context, args json.RawMessage) (json.RawMessage, error) {
			fmt.Println("the host is asked:", string(args))
			return json.Marshal(7)
		}}
	for _, source := range []string{"n = stock('A1')", "import os; n = 0; os._exit(1)", "n * 6"} {
		result, err := box.Exec(ctx, sandbox.Code{Source: source, Funcs: []sandbox.Func{stock}})
		if err != nil {
			log.Fatal(err)
		}
		fmt.Printf("%s %q %q\n", result.Status, result.Variables, result.Value)
	}
	// Output:
	// the host is asked: {"sku":"A1"}
	// ok "" ""
	// killed "rolled_back" ""
	// ok "" "42"
}

// A step waits in the middle of its code until a person has approved a call.
func Example_suspend() {
	ctx := context.Background()
	box, err := rlimit.Open(ctx, sandbox.Config{})
	if err != nil {
		log.Fatal(err)
	}
	defer box.Close()

	approved := false
	refund := sandbox.Func{Name: "refund", Params: []string{"amount"},
		Call: func(context.Context, json.RawMessage) (json.RawMessage, error) {
			if !approved {
				return nil, sandbox.ErrSuspend
			}
			return json.Marshal("refunded")
		}}
	code := sandbox.Code{Source: "print('asking')\nprint(refund(42))", Funcs: []sandbox.Func{refund}}
	result, err := box.Exec(ctx, code)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%s %q\n", result.Status, result.Output)

	approved, code.Resume = true, result.Ticket
	result, err = box.Exec(ctx, code)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%s %q\n", result.Status, result.Output)
	// Output:
	// suspended "asking\n"
	// ok "refunded\n"
}

func ExampleFork() {
	ctx := context.Background()
	box, err := rlimit.Open(ctx, sandbox.Config{})
	if err != nil {
		log.Fatal(err)
	}
	defer box.Close()
	if _, err := box.Exec(ctx, sandbox.Code{Source: "data = [3, 1, 2]"}); err != nil {
		log.Fatal(err)
	}

	for _, approach := range []string{"data.sort()", "data.clear()", "data.reverse()"} {
		fork, err := sandbox.Fork(ctx, box)
		if err != nil {
			log.Fatal(err) // errors.ErrUnsupported, on a host without user namespaces
		}
		result, err := fork.Exec(ctx, sandbox.Code{Source: approach + "\ndata"})
		fmt.Println(result.Value, err)
		fork.Close()
	}
	// Output:
	// [1, 2, 3] <nil>
	// [] <nil>
	// [2, 1, 3] <nil>
}
