package programs

import (
	"context"
	"fmt"
	"log"
	"testing/fstest"

	"github.com/agentsmith/agentsmith/agent/locate"
)

func Example_locate() {
	ctx := context.Background()
	repository := fstest.MapFS{"cart/cart.go": {Data: []byte(`package cart

// Total returns what the customer pays.
func Total(price float64) int { return cents(price) }

func cents(price float64) int { return int(price * 100) }
`)}}
	index, err := locate.Build(ctx, repository, locate.Options{})
	if err != nil {
		log.Fatal(err)
	}
	found, err := locate.Locator{}.Locate(ctx, index, "Total(0.29) returns 28")
	if err != nil {
		log.Fatal(err)
	}
	for _, hit := range found.Symbols {
		fmt.Println(hit.Symbol)
	}
	// Output:
	// cart/cart.go:4-4 Total
	// cart/cart.go:6-6 cents
}
