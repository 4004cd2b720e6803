package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
)

// The edges of a plot's area, in the units of its picture.
const (
	plotLeft, plotRight = 48.0, 620.0
	plotTop, plotBottom = 16.0, 316.0
)

// A plot sets the resolve rate against a cost.
type plot struct {
	Title, Note, Axis string
	XTicks, YTicks    []tick
	Points            []point
	Frontier          string // the corners of a line
}

type tick struct {
	At   float64
	Text string
}

type point struct {
	Run             cell
	Rate, Cost      string
	Colour          int
	X, Y, Low, High float64
}

// plots returns the score against dollars, for the runs that have a price, and
// against tokens unless all do.
func (b *board) plots() []plot {
	runs := slices.DeleteFunc(b.contenders(), func(r *run) bool { return r.tokens() == 0 })
	priced := slices.DeleteFunc(slices.Clone(runs), func(r *run) bool { return r.usage.Dollars == nil })
	unknown := len(runs) - len(priced)
	var plots []plot
	if slices.ContainsFunc(priced, func(r *run) bool { return *r.usage.Dollars > 0 }) {
		p := b.plot("Score against cost", "Dollars", priced, func(r *run) float64 { return *r.usage.Dollars }, dollars)
		if unknown > 0 {
			p.Note = fmt.Sprintf("Left out for want of a price: %s. %s", plural(unknown, "run"), p.Note)
		}
		plots = append(plots, p)
	}
	if len(runs) > 0 && (unknown > 0 || len(plots) == 0) {
		p := b.plot("Score against tokens", "Tokens", runs, (*run).tokens, compact)
		if unknown > 0 {
			p.Note = fmt.Sprintf("The cost of %s is unknown, so tokens stand in for it. %s", plural(unknown, "run"), p.Note)
		}
		plots = append(plots, p)
	}
	return plots
}

func (b *board) plot(title, unit string, runs []*run, total func(*run) float64, format func(float64) string) plot {
	p := plot{Title: title, Axis: unit + " per attempt", Note: "Bars are 95% intervals. The dashed line joins the live runs that no cheaper one beats."}
	costs, highest := make([]float64, len(runs)), 0.0
	for i, r := range runs {
		costs[i], highest = total(r)/float64(r.done), max(highest, r.rate.High)
	}
	x, y := linearAxis(slices.Max(costs)*1.05), linearAxis(highest)
	if least := slices.Min(costs); least > 0 && slices.Max(costs) > 20*least {
		x, p.Axis = logAxis(least, slices.Max(costs)), p.Axis+" (logarithmic)"
	}
	across := func(v float64) float64 { return between(plotLeft, plotRight, x.place(v)) }
	up := func(v float64) float64 { return between(plotBottom, plotTop, y.place(v)) }
	for _, v := range x.ticks {
		p.XTicks = append(p.XTicks, tick{across(v), format(v)})
	}
	for _, v := range y.ticks {
		p.YTicks = append(p.YTicks, tick{up(v), figure(100*v) + "%"})
	}
	colours := b.colours()
	for i, r := range runs {
		p.Points = append(p.Points, point{
			Run: runCell(r), Rate: percent(r.rate.Value), Cost: estimated(r.usage) + format(costs[i]), Colour: colours[r.number-1],
			X: across(costs[i]), Y: up(r.rate.Value), Low: up(r.rate.Low), High: up(r.rate.High),
		})
	}
	p.Frontier = frontier(p.Points)
	return p
}

// colours returns a colour for each run: its model's, or its scaffold's if
// there is only one model.
func (b *board) colours() []int {
	key := func(r *run) string { return r.job.Model }
	if len(groupBy(b.contenders(), key)) == 1 {
		key = func(r *run) string { return r.job.Scaffold }
	}
	var seen []string
	var colours []int
	for _, r := range b.runs {
		if !slices.Contains(seen, key(r)) {
			seen = append(seen, key(r))
		}
		colours = append(colours, slices.Index(seen, key(r))%8)
	}
	return colours
}

func frontier(points []point) string {
	points = slices.SortedFunc(slices.Values(points), func(a, b point) int { return cmp.Or(cmp.Compare(a.X, b.X), cmp.Compare(a.Y, b.Y)) })
	var corners []string
	best := math.Inf(1)
	for _, p := range points {
		if p.Run.Label == "" && p.Y < best {
			corners, best = append(corners, fmt.Sprint(p.X, ",", p.Y)), p.Y
		}
	}
	return strings.Join(corners, " ")
}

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
