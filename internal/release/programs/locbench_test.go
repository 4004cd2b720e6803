package programs

import (
	"context"
	"fmt"
	"log"

	"github.com/agentsmith/agentsmith/bench"
	"github.com/agentsmith/agentsmith/bench/locbench"
)

func Example_locbench() {
	ctx := context.Background()
	suite, err := locbench.Load(ctx, "testdata/locbench.jsonl", locbench.Options{})
	if err != nil {
		log.Fatal(err)
	}
	verdict, err := suite.Grade(ctx, bench.Submission{TaskID: "acme__shop-1", Solution: `{
		"files": ["shop/cart.py", "shop/money.py"],
		"symbols": [{"path": "shop/money.py", "name": "round_half_even"}]
	}`})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(verdict.Status, verdict.Metrics)
	// Output: resolved map[file@1:0 file@3:1 file@5:1 function@10:1 function@5:1]
}
