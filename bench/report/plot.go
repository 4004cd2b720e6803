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
	// Pictures holds it drawn for a wide screen and for a phone, since one picture
	// scaled down has labels too small to read.
	Pictures []picture
}

type point struct {
	Run        cell
	Rate, Cost string
	Colour     int
	rate       stats.Estimate
	cost       float64
}

// plots returns the score against dollars, for the runs that have a price, and
// against tokens unless all do.
func (b *board) plots() []plot {
	var runs []*run
	var apart []string
	for _, r := range b.narrow(b.contenders()) {
		if r.apart {
			apart = append(apart, runCell(r).String())
		} else if r.tokens() > 0 {
			runs = append(runs, r)
		}
	}
	priced := slices.DeleteFunc(slices.Clone(runs), func(r *run) bool { return r.usage.Dollars == nil })
	unknown := len(runs) - len(priced)
	var plots []plot
	if slices.ContainsFunc(priced, func(r *run) bool { return *r.usage.Dollars > 0 }) {
		p := b.plot("Score against cost", "Dollars", priced, func(r *run) float64 { return *r.usage.Dollars }, dollars)
		p.Note = when(unknown > 0, fmt.Sprintf("Left out for want of a price: %s.", plural(unknown, "run")))
		plots = append(plots, p)
	}
	if len(runs) > 0 && (unknown > 0 || len(plots) == 0) {
		p := b.plot("Score against tokens", "Tokens", runs, (*run).tokens, compact)
		p.Note = when(unknown > 0, fmt.Sprintf("The cost of %s is unknown, so tokens stand in for it.", plural(unknown, "run")))
		plots = append(plots, p)
	}
	for i, p := range plots {
		plots[i].Note = join(" ", b.basis(), when(len(apart) > 0, "Left out for finishing too few of them: "+some(apart, 4)+"."), p.Note,
			"Bars are 95% intervals. The dashed line joins the live runs that no cheaper one beats.")
	}
	return plots
}

func (b *board) plot(title, unit string, runs []*run, total func(*run) float64, format func(float64) string) plot {
	p := plot{Title: title, Axis: unit + " per attempt"}
	colours := b.colours()
	least, most, highest := math.Inf(1), 0.0, 0.0
	for _, r := range runs {
		cost := total(r) / float64(r.finished)
		least, most, highest = min(least, cost), max(most, cost), max(highest, r.rate.High)
		p.Points = append(p.Points, point{runCell(r), flaggedRate(r), estimated(r.usage) + format(cost), colours[r.number-1], r.rate, cost})
	}
	x, y := linearAxis(most*1.05), linearAxis(highest)
	if least > 0 && most > 20*least {
		x, p.Axis = logAxis(least, most), p.Axis+" (logarithmic)"
	}
	for _, f := range []frame{newFrame("wide", 644, 370), newFrame("narrow", 320, 340)} {
		p.Pictures = append(p.Pictures, f.draw(p.Points, x, y, format))
	}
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
