package stats

import "math"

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
	var tail float64
	for _, c := range chance {
		tail += c
	}
	return min(2*tail, 1)
}

// finest bounds the work of SignFlip. Gains with no common denominator up to it
// are rounded to it, which leaves the test valid.
const finest = 240

// denominator returns the least number that makes every gain whole.
func denominator(pairs []Pair) int {
	d := 1
	for _, p := range pairs {
		for _, n := range []int{p.A.Tried, p.B.Tried} {
			if d *= n / gcd(d, n); d > finest {
				return finest
			}
		}
	}
	return d
}

func gcd(a, b int) int {
	for b != 0 {
		a, b = b, a%b
	}
	return a
}
