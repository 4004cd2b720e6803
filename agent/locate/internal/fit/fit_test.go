package main

import (
	"fmt"
	"math"
	"os"
	"regexp"
	"testing"

	"github.com/agentsmith/agentsmith/agent/locate/internal/rank"
)

func TestFitRecoversKnownOdds(t *testing.T) {
	// The row with signal 0 is right nine times in ten.
	var examples []example
	for i := range 2000 {
		examples = append(examples, example{
			rows: [][rank.NumSignals]float32{{1}, {}}, stands: []float64{1, 1},
			answers: []answer{{rows: []int{i % 10 / 9}, weight: 1}},
		})
	}
	if got := fit(rank.Text, examples)[0]; math.Abs(got-math.Log(9)) > 0.1 {
		t.Errorf("weight = %v, want about %v", got, math.Log(9))
	}
	if got := fit(rank.Graph, examples)[0]; got != 0 {
		t.Errorf("a signal that the formula does not use has weight %v", got)
	}
}

func TestEachSignalGetsItsOwnWeights(t *testing.T) {
	table, err := os.ReadFile("../rank/signal.go")
	if err != nil {
		t.Fatal(err)
	}
	numbers := make([]float64, rank.NumSignals)
	for i := range numbers {
		numbers[i] = float64(i)
	}
	table = withWeights(table, numbers, numbers, numbers)
	constants := regexp.MustCompile(`(?m)^\t([a-z]\w+)(?: signal = iota)?$`).FindAllSubmatch(table, -1)
	if len(constants) != rank.NumSignals || !originLine.Match(table) {
		t.Fatalf("found %d signals in\n%s", len(constants), table)
	}
	for i, c := range constants {
		if !regexp.MustCompile(fmt.Sprintf(`\t%s: .*weights\{%d\.00,`, c[1], i)).Match(table) {
			t.Errorf("the row of %s is out of order", c[1])
		}
	}
}
