package mcp_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"sync"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/mcp"
)

func Example() {
	ctx, stop := context.WithCancel(context.Background())
	defer stop()

	type order struct {
		SKU  string `json:"sku"`
		From string `json:"from"`
	}
	server := mcp.Server{Tools: []agent.Tool{
		agent.NewTool("count-stock", "Units on hand.", func(_ context.Context, in order) (int, error) { return len(in.From), nil }),
	}}
	listener, err := server.Listen(":0")
	if err != nil {
		log.Fatal(err)
	}
	go func() { _ = server.Serve(ctx, listener) }()

	client, err := mcp.Connect(ctx, mcp.Config{URL: "http://" + listener.Addr().String() + "/mcp"})
	if err != nil {
		log.Fatal(err)
	}
	defer client.Close()
	tool := client.Tools()[0] // for agent.Runner.Tools
	result, err := tool.Call(ctx, agent.ToolCall{Args: []byte(`{"sku": "A1", "from_": "Oslo"}`)})
	fmt.Println(tool.Spec().Name, tool.Spec().Params, result.Value, err)
	// Output: count_stock [sku from_] 4 <nil>
}

func ExampleOAuth() {
	server := newGuarded() // an MCP server and its authorization server, on loopback
	defer server.close()

	ctx := context.Background()
	client, err := mcp.Connect(ctx, mcp.Config{URL: server.url, OAuth: &mcp.OAuth{
		Visit: func(ctx context.Context, page string) error {
			fmt.Println("Please sign in.") // and show page
			return approve(ctx, page)      // which a person does in a browser
		},
	}})
	if err != nil {
		log.Fatal(err)
	}
	defer client.Close()
	result, err := client.Tools()[0].Call(ctx, agent.ToolCall{})
	fmt.Println(result.Value, err)
	// Output:
	// Please sign in.
	// 1 <nil>
}

// A client goes on when its server has restarted.
func ExampleClient_restart() {
	ctx := context.Background()
	start := func(addr, version string) (at string, stop func()) {
		server := mcp.Server{Tools: []agent.Tool{
			agent.NewTool("version", "", func(context.Context, struct{}) (string, error) { return version, nil }),
		}}
		listener, err := server.Listen(addr)
		if err != nil {
			log.Fatal(err)
		}
		ctx, cancel := context.WithCancel(ctx)
		var serving sync.WaitGroup
		serving.Go(func() { _ = server.Serve(ctx, listener) })
		return listener.Addr().String(), func() { cancel(); serving.Wait() }
	}
	addr, stop := start(":0", "old")
	client, err := mcp.Connect(ctx, mcp.Config{URL: "http://" + addr + "/mcp"})
	if err != nil {
		log.Fatal(err)
	}
	stop()
	_, stop = start(addr, "new")
	defer stop()
	defer client.Close()

	version := client.Tools()[0]
	result, err := version.Call(ctx, agent.ToolCall{})
	if errors.Is(err, mcp.ErrMayHaveRun) { // only you know that this call is safe to repeat
		result, err = version.Call(ctx, agent.ToolCall{})
	}
	fmt.Println(result.Value, err)
	// Output: new <nil>
}

func ExampleClient_Tools() {
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	balance := agent.NewTool("get-balance", "", func(context.Context, struct{}) (int, error) { return 7, nil })
	server := mcp.Server{Instructions: "get-balance counts in cents.", Tools: []agent.Tool{agent.ReadOnly(balance)}}
	listener, err := server.Listen(":0")
	if err != nil {
		log.Fatal(err)
	}
	go func() { _ = server.Serve(ctx, listener) }()

	client, err := mcp.Connect(ctx, mcp.Config{Name: "bank", URL: "http://" + listener.Addr().String() + "/mcp"})
	if err != nil {
		log.Fatal(err)
	}
	defer client.Close()
	spec := client.Tools()[0].Spec()
	fmt.Println(spec.ReadOnly)
	fmt.Println(spec.Instructions)
	// Output:
	// true
	// The MCP server "bank" says this about its tools (get_balance):
	// > get-balance counts in cents.
	// Here, get-balance is called get_balance.
}

func ExampleLoadConfig() {
	configs, err := mcp.LoadConfig("testdata/.vscode/mcp.json")
	if err != nil {
		log.Fatal(err)
	}
	for _, config := range configs { // for mcp.ConnectAll
		fmt.Println(config.Name, config.Args, config.SSE)
	}
	// Output:
	// notes [--project testdata --limit 10] false
	// tickets [] true
}
