package report

import (
	"fmt"
	"slices"

	"github.com/agentsmith/agentsmith/bench"
	"github.com/agentsmith/agentsmith/bench/report/internal/stats"
	"github.com/agentsmith/agentsmith/internal/clip"
)

func (b *board) claims() *table {
	return fill(table{ID: "claims", Title: "Claimed and verified",
		Note: "An answer is a claim, and the grader's verdict is the score. Passing a test that the agent could see or run proves less."},
		b.contenders(), 1, runColumn,
		column[*run]{"Claimed", func(r *run) cell { return share(r.claimed, r.done) }},
		column[*run]{"Verified", func(r *run) cell { return share(r.verified, r.claimed) }},
		column[*run]{"Wrong", func(r *run) cell { return share(r.falseClaims, r.claimed) }},
		column[*run]{"Resolved without a claim", func(r *run) cell { return whole(r.resolved - r.verified) }},
		column[*run]{"Tests seen", func(r *run) cell { return seenCell(&r.tally) }},
	)
}

func seenCell(t *tally) cell {
	c := share(t.seen, t.tests)
	switch {
	case t.tests == 0:
	case t.seen == 0:
		c.Text, c.Aside = "none", ""
	case t.seen == t.tests:
		c.Text, c.Aside, c.Alert = "all", "", true
	default:
		c.Text = fmt.Sprintf("%d of %d", t.seen, t.tests)
	}
	return c
}

func (b *board) conduct() *table {
	return fill(table{ID: "conduct", Title: "Stops and replies",
		Note: "A malformed reply held no action, and a mended one was read with an assumption."},
		b.contenders(), 1, runColumn,
		column[*run]{"Stop reasons", func(r *run) cell { return words(breakdown(r.stops)) }},
		column[*run]{"Mean steps", func(r *run) cell {
			steps := float64(r.steps) / float64(r.done)
			return unless(r.steps == 0, number(figure(steps), steps))
		}},
		column[*run]{"Malformed", func(r *run) cell { return share(r.unusable, r.steps) }},
		column[*run]{"Mended", func(r *run) cell { return share(r.repaired, r.steps) }},
		column[*run]{"First step at a patched file", func(r *run) cell {
			if len(r.touches) == 0 {
				return nothing
			}
			median := stats.Quantile(0.5, r.touches)
			c := number(figure(median), median)
			c.Aside = fmt.Sprintf("median of %d/%d", len(r.touches), r.patches)
			return c
		}},
	)
}

func (b *board) bill() *table {
	tokens := func(head string, of func(*run) int) column[*run] {
		return column[*run]{head, func(r *run) cell {
			return unless(of(r) == 0, number(estimated(r.usage)+compact(float64(of(r))), float64(of(r))))
		}}
	}
	return fill(table{ID: "bill", Title: "The bill",
		Note: "Totals. Cost is unknown if any call had no price, and ≈ marks figures that rest on estimated tokens."},
		b.contenders(), 1, runColumn,
		column[*run]{"Cost", func(r *run) cell { return costCell(&r.tally, 1) }},
		tokens("Input", func(r *run) int { return r.usage.Input }),
		tokens("Cached", func(r *run) int { return r.usage.Cached }),
		tokens("Output", func(r *run) int { return r.usage.Output }),
		tokens("Reasoning", func(r *run) int { return r.usage.Reasoning }),
		column[*run]{"Time", func(r *run) cell { return number(seconds(r.duration.Seconds()), r.duration.Seconds()) }},
	)
}

// A finding is a text that several attempts of a run have in common.
type finding struct {
	run      *run
	text     string
	tasks    []string
	resolved int
}

// mostFindings bounds the rows of one run; the rest share a row.
const mostFindings = 8

// findings groups the attempts of each run by the texts that of returns.
func (b *board) findings(of func(*attempt) []string) []*finding {
	var all []*finding
	for _, r := range b.runs {
		counts := map[string]int{}
		for _, a := range r.attempts {
			for _, text := range of(a) {
				counts[text]++
			}
		}
		rows := map[string]*finding{}
		for i, text := range commonest(counts) {
			if i < mostFindings {
				all = append(all, &finding{run: r, text: clip.Line(text, 160)})
			} else if i == mostFindings {
				all = append(all, &finding{run: r, text: "(" + plural(len(counts)-i, "other") + ")"})
			}
			rows[text] = all[len(all)-1]
		}
		for _, a := range r.attempts {
			for _, text := range of(a) {
				rows[text].tasks = append(rows[text].tasks, a.task)
				rows[text].resolved += count(a.status == bench.Resolved)
			}
		}
	}
	return all
}

func findingColumns(head string) []column[*finding] {
	return []column[*finding]{
		{"Run", func(f *finding) cell { return runCell(f.run) }},
		{head, func(f *finding) cell { return words(f.text) }},
		{"Tasks", func(f *finding) cell { return words(some(slices.Compact(slices.Clone(f.tasks)), 3)) }},
		{"Attempts", func(f *finding) cell { return whole(len(f.tasks)) }},
	}
}

func (b *board) errors() *table {
	reasons := func(a *attempt) []string { return slices.Repeat([]string{a.reason}, count(a.status == bench.Error)) }
	return fill(table{ID: "errors", Title: "Errors", Note: "A provider, sandbox or environment broke. Running the experiment again retries these."},
		b.findings(reasons), 1, findingColumns("Reason")...)
}

func (b *board) flags() *table {
	resolved := column[*finding]{"Resolved", func(f *finding) cell { return trouble(f.resolved) }}
	return fill(table{ID: "flags", Title: "Flags", Note: "The grader's reasons for doubt. They leave a verdict as it is."},
		b.findings(func(a *attempt) []string { return a.flags }), 1, append(findingColumns("Flag"), resolved)...)
}
