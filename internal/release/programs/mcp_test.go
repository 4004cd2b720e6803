package programs

import (
	"context"
	"fmt"
	"log"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/mcp"
)

func Example_mcp() {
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
