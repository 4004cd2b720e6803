package programs

import (
	"fmt"
	"log"
	"time"

	"github.com/agentsmith/agentsmith/bench"
	"github.com/agentsmith/agentsmith/bench/report"
	"github.com/agentsmith/agentsmith/provider"
)

// results stands in for a store: two scaffolds on 20 tasks.
func results(yield func(bench.Result, error) bool) {
	for scaffold, solved := range map[string]int{"oneshot": 8, "codeact": 15} {
		for task := range 20 {
			r := bench.Result{
				Job:     bench.Job{Suite: "demo", TaskID: fmt.Sprint(task), Model: "m", Scaffold: scaffold},
				Verdict: bench.Verdict{Status: bench.Failed},
				Claimed: true, Origin: provider.OriginScript, Usage: provider.Usage{Input: 600}, Duration: time.Second,
			}
			if task < solved {
				r.Verdict.Status = bench.Resolved
			}
			if !yield(r, nil) {
				return
			}
		}
	}
}

func Example_report() {
	comparisons, err := report.Compare(report.Side{Results: results, Runs: "oneshot"}, report.Side{Results: results, Runs: "codeact"})
	if err != nil {
		log.Fatal(err)
	}
	c := comparisons[0]
	fmt.Println(c.A, "against", c.B)
	fmt.Printf("%.2f against %.2f, p = %.3f (%s)\n", c.RateA, c.RateB, c.P, c.Test)
	// Output:
	// m / oneshot [scripted] against m / codeact [scripted]
	// 0.40 against 0.75, p = 0.016 (exact McNemar test)
}
