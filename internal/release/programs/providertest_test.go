package programs

import (
	"context"
	"fmt"
	"log"
	"net/http/httptest"

	"github.com/agentsmith/agentsmith/provider"
	"github.com/agentsmith/agentsmith/provider/openai"
	"github.com/agentsmith/agentsmith/provider/providertest"
)

func Example_providertest() {
	script := providertest.New("Let me look.").Call("stock", map[string]string{"sku": "A1"})
	req := provider.Request{Messages: []provider.Message{{Role: provider.RoleUser, Text: "How many A1?"}}}

	first, _ := script.Complete(context.Background(), req)
	second, _ := script.Complete(context.Background(), req)
	fmt.Println(first.Message.Text, first.Origin)
	fmt.Printf("%s %s\n", second.Message.Calls[0].Name, second.Message.Calls[0].Args)
	// Output:
	// Let me look. scripted
	// stock {"sku":"A1"}
}

func Example_providertestHandler() {
	server := httptest.NewServer(providertest.Handler(providertest.New("One.\nTwo.")))
	defer server.Close()

	client, err := openai.New(openai.Config{Model: "any", URL: server.URL + "/v1"})
	if err != nil {
		log.Fatal(err)
	}
	reply, err := client.Complete(context.Background(), provider.Request{
		Messages: []provider.Message{{Role: provider.RoleUser, Text: "Count."}},
		OnDelta:  func(d provider.Delta) { fmt.Printf("%q\n", d.Text) },
	})
	fmt.Println(reply.Finish, reply.Attempts, err)
	// Output:
	// "One.\n"
	// "Two."
	// stop 1 <nil>
}
