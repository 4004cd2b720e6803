package report

import "math"

// An axis places values between 0 and 1.
type axis struct {
	ticks []float64
	place func(float64) float64
}

// linearAxis runs from 0 to most or a little further, in round steps.
func linearAxis(most float64) axis {
	step := math.Pow(10, math.Floor(math.Log10(most/5)))
	for _, factor := range []float64{1, 2, 5, 10} {
		if 6*step*factor >= most {
			step *= factor
			break
		}
	}
	var ticks []float64
	for i := 0.0; i <= math.Ceil(most/step-1e-9) && i <= 10; i++ {
		ticks = append(ticks, i*step)
	}
	return axis{ticks, func(v float64) float64 { return v / ticks[len(ticks)-1] }}
}

// logAxis runs from a little below least to a little above most.
func logAxis(least, most float64) axis {
	low, high := math.Log10(least/1.4), math.Log10(most*1.4)
	var ticks []float64
	for power := math.Floor(low); power <= high; power++ {
		for _, factor := range []float64{1, 3}[:1+count(high-low < 3)] {
			if at := power + math.Log10(factor); low <= at && at <= high {
				ticks = append(ticks, factor*math.Pow(10, power))
			}
		}
	}
	return axis{ticks, func(v float64) float64 { return (math.Log10(v) - low) / (high - low) }}
}

func between(from, to, share float64) float64 { return math.Round(10*(from+share*(to-from))) / 10 }
