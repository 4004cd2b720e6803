package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/agentsmith/agentsmith/internal/clip"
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
	local := len(filter(runs, func(r *run) bool { return r.usage.Dollars == nil && r.usage.Local() }))
	unknown := len(runs) - len(priced) - local
	note := func(aboutUnknown, aboutLocal string) string {
		return join(" ", b.basis(), when(len(apart) > 0, "Not shown, because they finished too few of those tasks: "+clip.List(apart, 4)+"."),
			when(unknown > 0, fmt.Sprintf(aboutUnknown, clip.Count(unknown, "run"))),
			when(local > 0, fmt.Sprintf(aboutLocal, clip.Count(local, "local run"))),
			"Bars are 95% intervals. The dashed line is the Pareto frontier: for each run on it, no cheaper run scores higher. It ignores scripted and replayed runs.")
	}
	if slices.ContainsFunc(priced, func(r *run) bool { return *r.usage.Dollars > 0 }) {
		p := plot{Title: "Score against cost", Axis: "Dollars per attempt",
			Note: note("Not shown, because the cost is unknown: %s.", "Not shown, because a local server may be a proxy to a paid model: %s.")}
		plots = append(plots, b.plot(p, priced, func(r *run) float64 { return *r.usage.Dollars }, dollars, "per attempt"))
	}
	if len(runs) > 0 && (len(priced) < len(runs) || len(plots) == 0) {
		p := plot{Title: "Score against tokens", Axis: "Tokens per attempt",
			Note: note("The cost of %s is unknown, so this plot shows tokens.", "This plot shows tokens, because there is no price to compare for %s.")}
		plots = append(plots, b.plot(p, runs, func(r *run) float64 { return float64(r.tokens()) }, compact, "tokens per attempt"))
	}
	return plots
}

// plot gives p a point for each run, at its total for one attempt. The unit labels
// that figure in the legend, since the leaderboard above has another, per resolved task.
func (b *board) plot(p plot, runs []*run, total func(*run) float64, format func(float64) string, unit string) plot {
	least, most, highest := math.Inf(1), 0.0, 0.0
	for _, r := range runs {
		cost := total(r) / float64(len(r.finished))
		least, most, highest = min(least, cost), max(most, cost), max(highest, r.rate.High)
		text := estimated(r.usage) + format(cost) + " " + unit
		if cost == 0 && r.usage.Local() {
			text = "local"
		}
		p.Points = append(p.Points, point{Run: runCell(r), Rate: flaggedRate(r), Cost: text, Colour: b.colour(r), rate: r.rate, cost: cost})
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
	if len(lo.UniqBy(b.contenders(), key)) == 1 {
		key = func(r *run) string { return r.job.Scaffold }
	}
	return slices.Index(lo.Uniq(mapped(b.runs, key)), key(r)) % 8
}

// Lengths in the units of a drawing, which are about a pixel.
const (
	badgeSize = 23.0 // a run's number in its circle, with room around it
	dotRoom   = 16.0 // from the middle of a badge to a dot that it leaves visible
	charWidth = 8.0  // the most that a character of a tick takes
)

// A drawing is a plot laid out in one size.
type drawing struct {
	Name          string
	Width, Height float64
	// These are the edges of the area within the axes.
	Left, Right, Top, Bottom float64
	XTicks, YTicks           []tick
	Markers                  []point
}

type tick struct {
	At   float64
	Text string
}

type spot struct{ X, Y float64 }

// draw lays points out at one size. The margins leave room for the ticks' text.
func draw(name string, width, height float64, points []point, x, y axis, format func(float64) string) drawing {
	d := drawing{Name: name, Width: width, Height: height, Left: 54, Right: width - 14, Top: 14, Bottom: height - 54}
	across := func(v float64) float64 { return between(d.Left, d.Right, x.place(v)) }
	up := func(v float64) float64 { return between(d.Bottom, d.Top, y.place(v)) }
	d.XTicks = mapped(x.ticks, func(v float64) tick { return tick{across(v), format(v)} })
	d.YTicks = mapped(y.ticks, func(v float64) tick { return tick{up(v), figure(100*v) + "%"} })
	d.Markers = mapped(points, func(p point) point {
		p.spot, p.Low, p.High = spot{across(p.cost), up(p.rate.Value)}, up(p.rate.Low), up(p.rate.High)
		return p
	})
	d.thin()
	d.placeBadges()
	return d
}

// thin takes the text from the ticks that would run into the one before, or out of
// the drawing.
func (d drawing) thin() {
	free := 0.0
	for i, t := range d.XTicks {
		if half := charWidth * float64(len(t.Text)) / 2; t.At-half < free || t.At+half > d.Width+charWidth {
			d.XTicks[i].Text = ""
		} else {
			free = t.At + half + charWidth/2
		}
	}
}

// placeBadges puts each badge on its point, or if that is crowded at the nearest
// place where it covers no badge and no point.
func (d drawing) placeBadges() {
	for i := range d.Markers {
		m := &d.Markers[i]
		m.Crowded = lo.CountBy(d.Markers, func(other point) bool { return m.within(badgeSize, other.spot) }) > 1 // it counts itself
		if !m.Crowded {
			m.Badge = &m.spot
		}
	}
	for i, m := range d.Markers {
		if m.Crowded {
			d.Markers[i].Badge = d.freeSpot(m.spot)
		}
	}
}

// freeSpot returns nil if the drawing is full.
func (d drawing) freeSpot(near spot) (best *spot) {
	const step = 4
	least := math.Inf(1)
	for y := d.Top; y <= d.Bottom; y += step {
		for x := d.Left; x <= d.Right; x += step {
			at, distance := spot{x, y}, math.Hypot(x-near.X, 1.5*(y-near.Y)) // sideways is off the interval's bar
			covered := func(m point) bool {
				return at.within(dotRoom, m.spot) || m.Badge != nil && at.within(badgeSize, *m.Badge)
			}
			if distance < least && !slices.ContainsFunc(d.Markers, covered) {
				best, least = &spot{x, y}, distance
			}
		}
	}
	return best
}

func (s spot) within(room float64, other spot) bool {
	return math.Abs(s.X-other.X) < room && math.Abs(s.Y-other.Y) < room
}

// Frontier returns the corners of the line through the live runs that no cheaper one
// beats. The Y of a drawing grows downwards.
func (d drawing) Frontier() string {
	markers := slices.SortedFunc(slices.Values(d.Markers), func(a, b point) int { return cmp.Or(cmp.Compare(a.X, b.X), cmp.Compare(a.Y, b.Y)) })
	var corners []string
	best := math.Inf(1)
	for _, m := range markers {
		if m.Run.Label == "" && m.Y < best {
			corners, best = append(corners, fmt.Sprint(m.X, ",", m.Y)), m.Y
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

// between returns the place at a share of the way, to a tenth of a unit.
func between(from, to, share float64) float64 { return math.Round(10*(from+share*(to-from))) / 10 }
