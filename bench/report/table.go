package report

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/agentsmith/agentsmith/internal/stats"
	"github.com/agentsmith/agentsmith/provider"
)

// A table is one section of a report, in no format yet.
type table struct {
	ID, Title, Note string
	Head            []cell
	Rows            [][]cell
}

// A cell is one entry of a table. All its text is untrusted.
type cell struct {
	Text    string
	Aside   string // less important than Text
	Label   string // the origin of results that are not a live model's
	Run     int    // the number of the run that Text names
	Flagged int    // the number of verdicts in doubt behind a score
	Left    bool   // Text is words, not a figure

	// The page alone uses the rest.
	Sort  string          // the number to sort by
	Bar   *stats.Estimate // drawn beside the text
	Heat  string          // the strength of the background, from 0 to 1
	Alert bool
}

// String returns c as plain text.
func (c cell) String() string {
	text := c.Text
	if c.Run > 0 {
		text = join(" ", "#"+strconv.Itoa(c.Run), text)
	}
	if c.Aside != "" {
		text += " (" + c.Aside + ")"
	}
	return labelled(text+when(c.Flagged > 0, fmt.Sprintf(", %d flagged", c.Flagged)), c.Label)
}

// Empty reports whether c holds no figure.
func (c cell) Empty() bool { return c.Text == absent }

// A column says how to fill one column from the items of a table.
type column[T any] struct {
	head string
	cell func(T) cell
}

// fill gives t a row for each item. It leaves out the columns that have nothing
// to say, and returns nil if only the first few, which name a row, are left.
func fill[T any](t table, items []T, naming int, columns ...column[T]) *table {
	t.Rows = make([][]cell, len(items))
	for i, col := range columns {
		cells := make([]cell, len(items))
		for row, item := range items {
			cells[row] = col.cell(item)
		}
		if i >= naming && !slices.ContainsFunc(cells, func(c cell) bool { return !c.Empty() }) {
			continue
		}
		t.Head = append(t.Head, cell{Text: col.head, Left: slices.ContainsFunc(cells, func(c cell) bool { return c.Left })})
		for row, c := range cells {
			t.Rows[row] = append(t.Rows[row], c)
		}
	}
	if len(t.Head) <= naming {
		return nil
	}
	return &t
}

var nothing = cell{Text: absent}

func words(text string) cell { return cell{Text: text, Left: true} }

func number(text string, value float64) cell {
	return cell{Text: text, Sort: strconv.FormatFloat(value, 'g', -1, 64)}
}

func whole(n int) cell { return number(strconv.Itoa(n), float64(n)) }

// trouble is a count that should be zero.
func trouble(n int) cell {
	c := whole(n)
	c.Alert = n > 0
	return c
}

// share writes n and its part of all.
func share(n, all int) cell {
	if all == 0 {
		return nothing
	}
	c := number(strconv.Itoa(n), float64(n)/float64(all))
	c.Aside = percent(float64(n) / float64(all))
	return c
}

// unless returns c, or nothing if the figure does not exist.
func unless(missing bool, c cell) cell {
	if missing {
		return nothing
	}
	return c
}

func runCell(r *run) cell {
	return cell{Text: r.name(), Label: r.label(), Run: r.number, Left: true, Sort: strconv.Itoa(r.number)}
}

var runColumn = column[*run]{"Run", runCell}

// rateCell writes a resolve rate with its interval.
func rateCell(t *tally) cell {
	switch {
	case t.done == 0:
		return cell{Text: "not run"}
	case t.finished == 0:
		return cell{Text: "no score"}
	}
	c := number(percent(t.rate.Value), t.rate.Value)
	c.Flagged = t.flagged
	c.Aside = fmt.Sprintf("%.1f–%.1f", 100*t.rate.Low, 100*t.rate.High)
	return c
}

// heatCell writes a resolve rate with its counts, for a grid. A rate that stands
// apart from the common tasks has no colour to compare.
func heatCell(t *tally, apart bool) cell {
	c := rateCell(t)
	if t.finished > 0 {
		c.Aside = fmt.Sprintf("%d/%d", t.resolved, t.finished) + when(apart, " on its own tasks")
		c.Heat = fmt.Sprintf("%.2f", t.rate.Value*float64(count(!apart)))
	}
	c.Aside = join(", ", c.Aside, when(t.done > 0, t.unfinished()))
	return c
}

// perResolved shares a total among the attempts that resolved their task.
func perResolved(t *tally, total float64, format func(float64) string) cell {
	if t.resolved == 0 || total == 0 {
		return nothing
	}
	return number(format(total/float64(t.resolved)), total/float64(t.resolved))
}

func costCell(u provider.Usage, n int) cell {
	if u.Dollars == nil || n == 0 {
		return cell{Text: cost(u, n)}
	}
	return number(cost(u, n), *u.Dollars/float64(n))
}

func tokensPerResolved(t *tally) cell {
	return perResolved(t, t.tokens(), func(v float64) string { return estimated(t.usage) + compact(v) })
}

func timePerResolved(t *tally) cell { return perResolved(t, t.duration.Seconds(), seconds) }
