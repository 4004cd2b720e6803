package programs

import (
	"context"
	"fmt"

	"github.com/agentsmith/agentsmith/provider"
	"github.com/agentsmith/agentsmith/provider/providertest"
)

func Example_provider() {
	spent := provider.Func(func(context.Context, provider.Request) (provider.Reply, error) {
		return provider.Reply{Attempts: 1}, provider.ErrQuota
	})
	spare := provider.WithPrices(providertest.New("Paris."), provider.Prices{"scripted": {Input: 0.3, Output: 0.6}})

	reply, err := provider.Fallback(spent, spare).Complete(context.Background(), provider.Request{
		Messages: []provider.Message{{Role: provider.RoleUser, Text: "The capital of France?"}},
	})
	fmt.Println(reply.Message.Text, reply.Attempts, *reply.Usage.Dollars > 0, err)
	// Output: Paris. 2 true <nil>
}
