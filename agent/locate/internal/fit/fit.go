package main

import (
	"math"
	"slices"

	"github.com/agentsmith/agentsmith/agent/locate/internal/rank"
)

// An example is one task: the signals of its candidates, and the right answers.
type example struct {
	repo string
	rows [][]float32
	// counts says how many nodes each row represents, since most are only sampled.
	counts []float64
	// Each answer is a set of rows, of which any will do: those of one changed
	// function, or those of the changed files.
	answers []answer
}

type answer struct {
	rows   []int
	weight float64
}

// regularization is how hard each weight is held to what it is believed to deserve.
// Weights carried over to a repository that was left out best when they were held this hard.
const regularization = 5.0

// fit returns the weights under which the right answers are likeliest.
func fit(formula rank.Formula, examples []example) []float64 {
	beliefs, used := formula.Beliefs()
	return fitFrom(beliefs, used, examples)
}

// leaveOut returns for each repository the weights that were fitted to the others, and
// the mean loss of all examples under those for their own.
func leaveOut(beliefs []float64, used []int, examples []example) (weights map[string][]float64, loss float64) {
	weights = map[string][]float64{}
	for _, e := range examples {
		if weights[e.repo] == nil {
			others := slices.DeleteFunc(slices.Clone(examples), func(other example) bool { return other.repo == e.repo })
			weights[e.repo] = fitFrom(beliefs, used, others)
		}
		loss += e.loss(make([]float64, len(beliefs)), weights[e.repo], used) / float64(len(examples))
	}
	return weights, loss
}

func fitFrom(beliefs []float64, used []int, examples []example) []float64 {
	// The weights of the other signals start at zero and get no gradient.
	return descend(beliefs, func(weights []float64) (sum float64, gradient []float64) {
		gradient = make([]float64, len(weights))
		for _, i := range used {
			sum += regularization * (weights[i] - beliefs[i]) * (weights[i] - beliefs[i]) / 2
			gradient[i] = regularization * (weights[i] - beliefs[i])
		}
		for _, e := range examples {
			sum += e.loss(gradient, weights, used)
		}
		return sum, gradient
	})
}

// descend minimises loss by gradient steps of Barzilai and Borwein's length,
// shortened until the loss falls. A weight that starts above zero stays at or
// above it: evidence for a symbol must never count against it.
func descend(start []float64, loss func(weights []float64) (value float64, gradient []float64)) []float64 {
	weights := start
	value, gradient := loss(weights)
	for step, tries := 1e-3, 0; tries < 400 && step > 1e-9; tries++ {
		next := make([]float64, len(start))
		for i := range next {
			next[i] = weights[i] - step*gradient[i]
			if start[i] > 0 {
				next[i] = max(next[i], 0)
			}
		}
		nextValue, nextGradient := loss(next)
		if !(nextValue < value) { // which holds for NaN too
			step /= 2
			continue
		}
		var distance, curvature float64
		for i := range next {
			distance += (next[i] - weights[i]) * (next[i] - weights[i])
			curvature += (next[i] - weights[i]) * (nextGradient[i] - gradient[i])
		}
		if value-nextValue < 1e-4 && distance < 1e-6 { // the table has two decimals
			return next
		}
		weights, gradient, value, step = next, nextGradient, nextValue, math.Abs(distance/curvature)
	}
	return weights
}

// loss returns minus the log of the chance that the weights give the example's
// answers, and adds its gradient.
func (e example) loss(gradient, weights []float64, used []int) (sum float64) {
	odds, slopes, total := make([]float64, len(e.rows)), make([]float64, len(e.rows)), 0.0
	for r := range e.rows {
		score := 0.0
		for _, i := range used {
			score += weights[i] * float64(e.rows[r][i])
		}
		odds[r] = e.counts[r] * math.Exp(score)
		total += odds[r]
	}
	for _, a := range e.answers {
		right := 0.0
		for _, r := range a.rows {
			right += odds[r]
		}
		sum += a.weight * math.Log(total/right)
		for r := range slopes {
			slopes[r] += a.weight * odds[r] / total
		}
		for _, r := range a.rows {
			slopes[r] -= a.weight * odds[r] / right
		}
	}
	for r, slope := range slopes {
		for _, i := range used {
			gradient[i] += slope * float64(e.rows[r][i])
		}
	}
	return sum
}
