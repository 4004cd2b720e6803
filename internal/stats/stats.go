// Package stats holds the estimates and tests of a report.
//
// The task is the unit of sampling everywhere. Repeats sharpen a task's own
// rate and add no observations, because attempts at one task go together.
package stats

import (
	"math"
	"slices"

	"github.com/samber/lo"
)

// z is the 97.5th percentile of the standard normal distribution.
const z = 1.959963984540054

// A Score counts the attempts at one task.
type Score struct{ Passed, Tried int }

// Add returns s with one more attempt.
func (s Score) Add(passed bool) Score {
	if passed {
		s.Passed++
	}
	s.Tried++
	return s
}

// An Estimate is a value and its 95% interval.
type Estimate struct{ Value, Low, High float64 }

// Wilson returns the mean rate of the tasks and its Wilson score interval.
// With repeats the interval errs on the wide side: no quantity between 0 and 1
// varies more than a coin with the same mean.
func Wilson(tasks []Score) Estimate {
	if len(tasks) == 0 {
		return Estimate{High: 1}
	}
	n, p := float64(len(tasks)), PassAt(1, tasks)
	centre, scale := p+z*z/(2*n), 1+z*z/n
	half := z * math.Sqrt(p*(1-p)/n+z*z/(4*n*n))
	return Estimate{p, max(min((centre-half)/scale, p), 0), min(max((centre+half)/scale, p), 1)}
}

// PassAt returns the unbiased estimate of the chance that one of k attempts at
// a task passes. Every task needs k attempts or more.
func PassAt(k int, tasks []Score) float64 {
	var sum float64
	for _, t := range tasks {
		allFail := 1.0
		for i := range k {
			allFail *= float64(max(t.Tried-t.Passed-i, 0)) / float64(t.Tried-i)
		}
		sum += 1 - allFail
	}
	return sum / float64(len(tasks))
}

// Quantile returns the q-th quantile of values, which must not be empty,
// interpolating between neighbours.
func Quantile(q float64, values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	whole, part := math.Modf(q * float64(len(sorted)-1))
	low, high := sorted[int(whole)], sorted[min(int(whole)+1, len(sorted)-1)]
	return low + part*(high-low)
}

// Holm adjusts p-values for the number of tests, so that the chance of any
// false finding among them stays below the threshold. It maps each to its adjusted
// value, which is the same for equal ones.
func Holm(ps []float64) map[float64]float64 {
	adjusted, floor := map[float64]float64{}, 0.0
	for rank, p := range slices.Sorted(slices.Values(ps)) {
		floor = max(floor, min(p*float64(len(ps)-rank), 1))
		adjusted[p] = floor
	}
	return adjusted
}

// A Pair holds two runs' scores on one task.
type Pair struct{ A, B Score }

// Gain returns B's rate less A's.
func (p Pair) Gain() float64 {
	return float64(p.B.Passed*p.A.Tried-p.A.Passed*p.B.Tried) / float64(p.A.Tried*p.B.Tried)
}

// Difference returns the mean gain, with the interval of Agresti and Min: a
// Wald interval after adding half a task won, half a task lost and one tied.
func Difference(pairs []Pair) Estimate {
	var sum, squares float64
	for _, p := range pairs {
		sum, squares = sum+p.Gain(), squares+p.Gain()*p.Gain()
	}
	n, mean := float64(len(pairs)+2), sum/float64(max(len(pairs), 1))
	half := z * math.Sqrt(squares+1-sum*sum/n) / n
	return Estimate{mean, max(sum/n-half, -1), min(sum/n+half, 1)}
}

// SignFlip returns the exact two-sided p-value of the total gain, if each
// task's gain was as likely to have the other sign. With one attempt at each
// task this is McNemar's exact test.
func SignFlip(pairs []Pair) float64 {
	unit := float64(denominator(pairs))
	var weights []int
	var won, lost int
	for _, p := range pairs {
		if w := int(math.Round(p.Gain() * unit)); w > 0 {
			weights, won = append(weights, w), won+w
		} else if w < 0 {
			weights, lost = append(weights, -w), lost-w
		}
	}
	// chance[s] is the probability that the tasks so far add s to the smaller
	// side. Larger sums never return to the tail, so they are not kept.
	chance := make([]float64, min(won, lost)+1)
	chance[0] = 1
	for _, w := range weights {
		for s := len(chance) - 1; s >= 0; s-- {
			if s >= w {
				chance[s] += chance[s-w]
			}
			chance[s] /= 2
		}
	}
	return min(2*lo.Sum(chance), 1)
}

// finest bounds the work of SignFlip. Gains with no common denominator up to it
// are rounded to it, which leaves the test valid.
const finest = 240

// denominator returns the least number that makes every gain whole.
func denominator(pairs []Pair) int {
	d := 1
	for d < finest && slices.ContainsFunc(pairs, func(p Pair) bool { return d%p.A.Tried != 0 || d%p.B.Tried != 0 }) {
		d++
	}
	return d
}
