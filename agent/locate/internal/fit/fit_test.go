package main

import (
	"math"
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
