package report

import (
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/samber/lo"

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
	Text     string
	Aside    string // less important than Text
	Label    string // the origin of results that are not a live model's
	Run      int    // the number of the run that Text names
	Unranked bool   // that run has no score, so its number is not shown
	Flagged  int    // the number of flagged verdicts behind a score
	Left     bool   // Text is words, not a figure

	// The page alone uses the rest.
	Column string          // the head of its column
	Sort   string          // the number to sort by
	Bar    *stats.Estimate // drawn beside the text
	Heat   string          // the strength of the background, from 0 to 1
	Alert  bool
}

// String returns c as plain text.
func (c cell) String() string {
	text := join(" ", when(c.Run > 0 && !c.Unranked, "#"+strconv.Itoa(c.Run)), c.Text) + when(c.Aside != "", " ("+c.Aside+")")
	return labelled(text+when(c.Flagged > 0, fmt.Sprintf(", %d flagged", c.Flagged)), c.Label)
}

// Empty reports whether c holds no figure.
func (c cell) Empty() bool { return c.Text == absent }

// with returns c with an aside.
func (c cell) with(aside string) cell {
	c.Aside = aside
	return c
}

// A row collects the cells for one item of a table.
type row []cell

func (r *row) add(column string, c cell) {
	c.Column = column
	*r = append(*r, c)
}

// fill gives t a row for each item. Describe must add the same columns to each. Fill
// leaves out the columns that have nothing to say, and returns nil if only the first
// few, which name a row, are left.
func fill[T any](t table, items []T, naming int, describe func(*row, T)) *table {
	rows := make([]row, len(items))
	for i, item := range items {
		describe(&rows[i], item)
	}
	t.Rows = make([][]cell, len(rows))
	for i := 0; len(rows) > 0 && i < len(rows[0]); i++ {
		cells := mapped(rows, func(r row) cell { return r[i] })
		if i >= naming && lo.EveryBy(cells, cell.Empty) {
			continue
		}
		t.Head = append(t.Head, cell{Text: cells[0].Column, Left: slices.ContainsFunc(cells, func(c cell) bool { return c.Left })})
		for j, c := range cells {
			t.Rows[j] = append(t.Rows[j], c)
		}
	}
	if len(t.Head) <= naming {
		return nil
	}
	return &t
}

var nothing = cell{Text: absent}

// unless returns c, or nothing if the figure does not exist.
func unless(missing bool, c cell) cell {
	if missing {
		return nothing
	}
	return c
}

func words(text string) cell { return cell{Text: text, Left: true} }

// number shows text, and sorts by value.
func number(text string, value float64) cell {
	return cell{Text: text, Sort: strconv.FormatFloat(value, 'g', -1, 64)}
}

// quotient writes total/n in a format, or nothing if n is 0.
func quotient(total float64, n int, format func(float64) string) cell {
	if n == 0 {
		return nothing
	}
	return number(format(total/float64(n)), total/float64(n))
}

// quantile writes the q-th quantile of values in a format, or nothing without values.
func quantile(q float64, values []float64, format func(float64) string) cell {
	if len(values) == 0 {
		return nothing
	}
	return quotient(stats.Quantile(q, values), 1, format)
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
	part := float64(n) / float64(all)
	return unless(all == 0, number(strconv.Itoa(n), part).with(percent(part)))
}

func runCell(r *run) cell {
	return cell{Text: r.name(), Label: r.label, Run: r.number, Unranked: r.unranked, Left: true, Sort: strconv.Itoa(r.number)}
}

// rateCell writes a resolve rate with its interval.
func rateCell(r *run) cell {
	switch {
	case len(r.done) == 0:
		return cell{Text: "not run"}
	case len(r.finished) == 0:
		return cell{Text: "no score"}
	}
	c := number(percent(r.rate.Value), r.rate.Value)
	c.Flagged = r.flagged
	return c.with(fmt.Sprintf("%.1f–%.1f", 100*r.rate.Low, 100*r.rate.High))
}

// barCell is a rateCell that the page also draws.
func barCell(r *run) cell {
	c := rateCell(r)
	if len(r.finished) > 0 {
		c.Bar = &r.rate
	}
	return c
}

// heatCell writes a resolve rate with its counts, for a grid. A rate that stands
// apart from the common tasks has no colour to compare.
func heatCell(r *run) cell {
	c := rateCell(r)
	if len(r.finished) > 0 {
		c.Aside = fmt.Sprintf("%d/%d", r.resolved, len(r.finished)) + when(r.apart, " on its own tasks")
		c.Heat = fmt.Sprintf("%.2f", r.rate.Value*float64(count(!r.apart)))
	}
	return c.with(join(", ", c.Aside, when(len(r.done) > 0, unfinished(r.statuses))))
}

// costCell writes the cost of u, shared among n.
func costCell(u provider.Usage, n int) cell {
	if u.Local() {
		return number("local", 0)
	}
	if u.Dollars == nil {
		return unless(u.Input+u.Output <= 0, cell{Text: "unknown"})
	}
	return quotient(*u.Dollars, n, func(v float64) string { return estimated(u) + dollars(v) })
}

// tokensCell writes some of the tokens of u, shared among n.
func tokensCell(u provider.Usage, tokens, n int) cell {
	return unless(tokens == 0, quotient(float64(tokens), n, func(v float64) string { return estimated(u) + compact(v) }))
}

// timeCell writes the time that attempts took, shared among n.
func timeCell(attempts []*attempt, n int) cell {
	return quotient(lo.SumBy(attempts, func(a *attempt) time.Duration { return a.duration }).Seconds(), n, seconds)
}

func costPerResolved(r *run) cell { return costCell(r.usage, r.resolved) }

func tokensPerResolved(r *run) cell { return tokensCell(r.usage, r.tokens(), r.resolved) }

func timePerResolved(r *run) cell {
	c := timeCell(r.finished, r.resolved)
	return unless(c.Sort == "0", c)
}
