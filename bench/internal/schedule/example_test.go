package schedule_test

import (
	"fmt"

	"github.com/agentsmith/agentsmith/bench/internal/schedule"
	"github.com/agentsmith/agentsmith/provider"
)

func Example() {
	cost := schedule.Cost{}.Add(provider.Usage{Input: 300}) // from before the model had prices
	cost = cost.Add(provider.Usage{Input: 100, Dollars: new(0.25)})
	fmt.Println(cost.Dollars, cost.Estimate())
	// Output: 0.25 1
}
