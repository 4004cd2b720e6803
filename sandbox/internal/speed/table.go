package main

import (
	"fmt"
	"io"
	"strings"
	"time"
)

// A table holds the rows of a Markdown table.
type table []string

func (t *table) add(cells ...any) {
	row := "|"
	for _, cell := range cells {
		row += fmt.Sprintf(" %v |", cell)
	}
	*t = append(*t, row)
}

// print prints the table, unless it is empty.
func (t table) print(w io.Writer, header ...string) {
	if len(t) > 0 {
		fmt.Fprintf(w, "\n| %s |\n|%s\n%s\n", strings.Join(header, " | "), strings.Repeat("---|", len(header)), strings.Join(t, "\n"))
	}
}

// A latency is a time that prints with about three digits.
type latency time.Duration

func (l latency) String() string {
	ms := 1000 * time.Duration(l).Seconds()
	switch {
	case ms < 10:
		return fmt.Sprintf("%.2f ms", ms)
	case ms < 100:
		return fmt.Sprintf("%.1f ms", ms)
	case ms < 5000:
		return fmt.Sprintf("%.0f ms", ms)
	}
	return fmt.Sprintf("%.1f s", ms/1000)
}

// within adds the target that our time is at most a multiple of a peer's.
func (b *benchmark) within(work string, ours latency, peer string, theirs latency, multiple float64) {
	ratio := float64(ours) / float64(theirs)
	b.targets.add(work, ours, fmt.Sprintf("%s, %s", peer, theirs), fmt.Sprintf("at most %g× its time", multiple),
		fmt.Sprintf("%.2f×: %s", ratio, verdict(ratio <= multiple)))
}

func verdict(met bool) string {
	if met {
		return "met"
	}
	return "**missed**"
}
