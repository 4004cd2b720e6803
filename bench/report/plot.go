package report

import (
	"fmt"
	"math"
	"slices"

	"github.com/agentsmith/agentsmith/internal/stats"
)

// A plot sets the resolve rate against a cost.
type plot struct {
	Title, Note, Axis string
	Points            []point
	// Drawings holds it laid out for a wide screen and for a phone, since one drawing
	// scaled down has labels too small to read.
	Drawings []drawing
}

// A point is one run in a plot.
type point struct {
	Run        cell
	Rate, Cost string
	Colour     int
	rate       stats.Estimate
	cost       float64

	// The rest is its place in one drawing. Badge is nil if there is no room for one.
	spot
	Low, High float64
	Badge     *spot
	// Crowded reports that another point is too close for a badge to lie on this.
	Crowded bool
}

// Plots returns the score against dollars, for the runs that have a price, and
// against tokens unless all do.
func (b *board) Plots() (plots []plot) {
	all := onCommonTasks(b.contenders())
	apart := mapped(filter(all, func(r *run) bool { return r.apart }), (*run).numbered)
	runs := filter(all, func(r *run) bool { return !r.apart && r.tokens() > 0 })
	priced := filter(runs, func(r *run) bool { return r.usage.Dollars != nil })
	unknown := len(runs) - len(priced)
	note := func(aboutUnknown string) string {
		return join(" ", b.basis(), when(len(apart) > 0, "Left out for finishing too few of them: "+some(apart, 4)+"."),
			when(unknown > 0, fmt.Sprintf(aboutUnknown, plural(unknown, "run"))),
			"Bars are 95% intervals. The dashed line joins the live runs that no cheaper one beats.")
	}
	if slices.ContainsFunc(priced, func(r *run) bool { return *r.usage.Dollars > 0 }) {
		p := plot{Title: "Score against cost", Axis: "Dollars per attempt", Note: note("Left out for want of a price: %s.")}
		plots = append(plots, b.plot(p, priced, func(r *run) float64 { return *r.usage.Dollars }, dollars))
	}
	if len(runs) > 0 && (unknown > 0 || len(plots) == 0) {
		p := plot{Title: "Score against tokens", Axis: "Tokens per attempt", Note: note("The cost of %s is unknown, so tokens stand in for it.")}
		plots = append(plots, b.plot(p, runs, func(r *run) float64 { return float64(r.tokens()) }, compact))
	}
	return plots
}

// plot gives p a point for each run, at its total for one attempt.
func (b *board) plot(p plot, runs []*run, total func(*run) float64, format func(float64) string) plot {
	least, most, highest := math.Inf(1), 0.0, 0.0
	for _, r := range runs {
		cost := total(r) / float64(len(r.finished))
		least, most, highest = min(least, cost), max(most, cost), max(highest, r.rate.High)
		p.Points = append(p.Points, point{Run: runCell(r), Rate: flaggedRate(r), Cost: estimated(r.usage) + format(cost),
			Colour: b.colour(r), rate: r.rate, cost: cost})
	}
	x, y := linearAxis(most*1.05), linearAxis(highest)
	if least > 0 && most > 20*least {
		x, p.Axis = logAxis(least, most), p.Axis+" (logarithmic)"
	}
	p.Drawings = []drawing{draw("wide", 644, 370, p.Points, x, y, format), draw("narrow", 320, 340, p.Points, x, y, format)}
	return p
}

// colour returns one of the page's eight: that of r's model, or of its scaffold if
// there is only one model.
func (b *board) colour(r *run) int {
	key := (*run).model
	if len(groupBy(b.contenders(), key)) == 1 {
		key = func(r *run) string { return r.job.Scaffold }
	}
	return slices.Index(distinct(mapped(b.runs, key)), key(r)) % 8
}
