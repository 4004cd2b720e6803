package programs

import (
	"context"
	"fmt"
	"log"

	"github.com/agentsmith/agentsmith/bench"
	"github.com/agentsmith/agentsmith/bench/swebench"
)

func Example_swebench() {
	ctx := context.Background()
	suite, err := swebench.Load(ctx, "testdata/swebench.json", swebench.Options{})
	if err != nil {
		log.Fatal(err)
	}
	verdict, err := suite.GradeLog(ctx, bench.TestLog{TaskID: "acme__stock-1", Text: `>>>>> Start Test Output
PASSED tests/test_orders.py::test_total
FAILED tests/test_orders.py::test_part_box - assert 2 == 3
>>>>> End Test Output`})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(verdict.Status, "by the rules of", verdict.Rules)
	fmt.Println(verdict.Reason)
	// Output:
	// failed by the rules of v4.1
	// 1 of 2 tests did not pass, first tests/test_orders.py::test_part_box
}
