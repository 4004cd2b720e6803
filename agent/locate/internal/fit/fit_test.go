package main

import (
	"fmt"
	"math"
	"os"
	"regexp"
	"strconv"
	"testing"

	"github.com/agentsmith/agentsmith/agent/locate/internal/rank"
)

func TestFitRecoversKnownOdds(t *testing.T) {
	// The row with signal 0 is right nine times in ten.
	beliefs, _ := rank.Text.Beliefs()
	with, without := make([]float32, len(beliefs)), make([]float32, len(beliefs))
	with[0] = 1
	var examples []example
	for i := range 2000 {
		examples = append(examples, example{
			rows: [][]float32{with, without}, counts: []float64{1, 1},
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

func TestARepositoryHasNoPartInItsOwnWeights(t *testing.T) {
	// Signal 0 is always right in one repository, and always wrong in the other.
	var examples []example
	for i := range 200 {
		examples = append(examples, example{
			repo: fmt.Sprint(i % 2), rows: [][]float32{{1}, {0}}, counts: []float64{1, 1}, answers: []answer{{rows: []int{i % 2}, weight: 1}},
		})
	}
	if weights, loss := leaveOut([]float64{0}, []int{0}, examples); weights["0"][0] > -1 || weights["1"][0] < 1 || loss < 1 {
		t.Errorf("weights = %v, loss = %v", weights, loss)
	}
}

func TestEachSignalGetsItsOwnWeights(t *testing.T) {
	table, err := os.ReadFile("../rank/signal.go")
	if err != nil {
		t.Fatal(err)
	}
	// Written as weights, the beliefs must come to stand beside themselves.
	beliefs, _ := rank.Hybrid.Beliefs()
	inGraph, used := rank.Graph.Beliefs()
	for _, s := range used {
		beliefs[s] = inGraph[s]
	}
	table = withWeights(table, beliefs, beliefs, beliefs)
	rows := regexp.MustCompile(`([-\d.]+), weights\{([-\d.]+),`).FindAllStringSubmatch(string(table), -1)
	if len(rows) != len(beliefs) || !originLine.Match(table) {
		t.Fatalf("found %d signals in\n%s", len(rows), table)
	}
	for _, row := range rows {
		if belief, _ := strconv.ParseFloat(row[1], 64); fmt.Sprintf("%.2f", belief) != row[2] {
			t.Errorf("a signal got another's weights: %s", row[0])
		}
	}
}
