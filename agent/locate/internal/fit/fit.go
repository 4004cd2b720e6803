package main

import (
	"math"
	"slices"

	"github.com/agentsmith/agentsmith/agent/locate/internal/rank"
)

// stiffness is how hard each weight is held to what it is believed to deserve.
// Two repositories are a narrow sample, and weights fitted to one carried over
// to the other best when they were held this hard.
const stiffness = 5.0

// fit returns the weights under which the right answers are likeliest.
func fit(formula rank.Formula, examples []example) []float64 {
	beliefs, used := make([]float64, rank.NumSignals), make([]bool, rank.NumSignals)
	for i := range beliefs {
		if _, beliefs[i], used[i] = formula.Describe(i); !used[i] {
			beliefs[i] = 0
		}
	}
	loss := func(gradient, weights []float64) (sum float64) {
		for i, w := range weights {
			sum += stiffness * (w - beliefs[i]) * (w - beliefs[i]) / 2
			gradient[i] = stiffness * (w - beliefs[i])
		}
		for _, e := range examples {
			sum += e.loss(gradient, weights)
		}
		for i := range gradient {
			if !used[i] {
				gradient[i] = 0
			}
		}
		return sum
	}
	return descend(loss, beliefs)
}

// descend minimises loss by gradient steps of Barzilai and Borwein's length,
// shortened until the loss falls. A weight that starts above zero stays at or
// above it: evidence for a symbol must never count against it.
func descend(loss func(gradient, weights []float64) float64, start []float64) []float64 {
	weights, gradient := slices.Clone(start), make([]float64, len(start))
	value := loss(gradient, weights)
	for step, tries := 1e-3, 0; tries < 400 && step > 1e-9; tries++ {
		next, nextGradient := make([]float64, len(start)), make([]float64, len(start))
		for i := range next {
			if next[i] = weights[i] - step*gradient[i]; start[i] > 0 {
				next[i] = max(next[i], 0)
			}
		}
		nextValue := loss(nextGradient, next)
		if !(nextValue < value) {
			step /= 2
			continue
		}
		var distance, curvature float64
		for i := range next {
			distance += (next[i] - weights[i]) * (next[i] - weights[i])
			curvature += (next[i] - weights[i]) * (nextGradient[i] - gradient[i])
		}
		weights, gradient, value, step = next, nextGradient, nextValue, math.Abs(distance/curvature)
	}
	return weights
}

// loss returns minus the log of the chance that the weights give the example's
// answers, and adds its gradient.
func (e example) loss(gradient, weights []float64) (sum float64) {
	odds, slopes, total := make([]float64, len(e.rows)), make([]float64, len(e.rows)), 0.0
	for r := range e.rows {
		score := 0.0
		for i, value := range &e.rows[r] {
			score += weights[i] * float64(value)
		}
		odds[r] = e.stands[r] * math.Exp(score)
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
		for i, value := range &e.rows[r] {
			gradient[i] += slope * float64(value)
		}
	}
	return sum
}
