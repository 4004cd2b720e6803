package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
)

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
		m.Crowded = countIf(d.Markers, func(other point) bool { return m.within(badgeSize, other.spot) }) > 1 // it counts itself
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
