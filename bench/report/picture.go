package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
)

// Lengths in the units of a picture, which are about a pixel.
const (
	badgeSize = 23.0 // a run's number in its circle, with room around it
	dotRoom   = 16.0 // from the middle of a badge to a dot that it leaves visible
	charWidth = 8.0  // the most that a character of a tick takes
)

// A frame is the size of a picture and the edges of the area within its axes.
type frame struct {
	Name                     string
	Width, Height            float64
	Left, Right, Top, Bottom float64
}

func newFrame(name string, width, height float64) frame {
	return frame{name, width, height, 54, width - 14, 14, height - 54}
}

// A picture is a plot laid out in a frame.
type picture struct {
	frame
	XTicks, YTicks []tick
	Markers        []marker
	Frontier       string // the corners of a line
}

type tick struct {
	At   float64
	Text string
}

type spot struct{ X, Y float64 }

// A marker is a point in a picture. Its Badge is nil if there is no room for one.
type marker struct {
	point
	spot
	Low, High float64
	Badge     *spot
	// Crowded reports that another point is too close for a badge to lie on this.
	Crowded bool
}

func (f frame) draw(points []point, x, y axis, format func(float64) string) picture {
	p := picture{frame: f}
	across := func(v float64) float64 { return between(f.Left, f.Right, x.place(v)) }
	up := func(v float64) float64 { return between(f.Bottom, f.Top, y.place(v)) }
	for _, v := range x.ticks {
		p.XTicks = append(p.XTicks, tick{across(v), format(v)})
	}
	f.thin(p.XTicks)
	for _, v := range y.ticks {
		p.YTicks = append(p.YTicks, tick{up(v), figure(100*v) + "%"})
	}
	for _, pt := range points {
		p.Markers = append(p.Markers, marker{point: pt, spot: spot{across(pt.cost), up(pt.rate.Value)}, Low: up(pt.rate.Low), High: up(pt.rate.High)})
	}
	f.placeBadges(p.Markers)
	p.Frontier = frontier(p.Markers)
	return p
}

// thin takes the text from the ticks that would run into the one before, or out of
// the picture.
func (f frame) thin(ticks []tick) {
	free := 0.0
	for i, t := range ticks {
		if half := charWidth * float64(len(t.Text)) / 2; t.At-half < free || t.At+half > f.Width+charWidth {
			ticks[i].Text = ""
		} else {
			free = t.At + half + charWidth/2
		}
	}
}

// placeBadges puts each badge on its point, or if that is crowded at the nearest
// place where it covers no badge and no point.
func (f frame) placeBadges(markers []marker) {
	for i := range markers {
		m := &markers[i]
		for j, other := range markers {
			m.Crowded = m.Crowded || i != j && m.within(badgeSize, other.spot)
		}
		if !m.Crowded {
			m.Badge = &m.spot
		}
	}
	for i := range markers {
		if m := &markers[i]; m.Crowded {
			m.Badge = f.freeSpot(m.spot, markers)
		}
	}
}

func (f frame) freeSpot(near spot, markers []marker) *spot {
	const step = 4
	var best *spot
	least := math.Inf(1)
	for y := f.Top; y <= f.Bottom; y += step {
		for x := f.Left; x <= f.Right; x += step {
			at, distance := spot{x, y}, math.Hypot(x-near.X, 1.5*(y-near.Y)) // sideways is off the interval's bar
			covered := func(m marker) bool {
				return at.within(dotRoom, m.spot) || m.Badge != nil && at.within(badgeSize, *m.Badge)
			}
			if distance < least && !slices.ContainsFunc(markers, covered) {
				best, least = &spot{x, y}, distance
			}
		}
	}
	return best
}

func (s spot) within(room float64, other spot) bool {
	return math.Abs(s.X-other.X) < room && math.Abs(s.Y-other.Y) < room
}

func frontier(markers []marker) string {
	markers = slices.SortedFunc(slices.Values(markers), func(a, b marker) int { return cmp.Or(cmp.Compare(a.X, b.X), cmp.Compare(a.Y, b.Y)) })
	var corners []string
	best := math.Inf(1)
	for _, m := range markers {
		if m.Run.Label == "" && m.Y < best {
			corners, best = append(corners, fmt.Sprint(m.X, ",", m.Y)), m.Y
		}
	}
	return strings.Join(corners, " ")
}
