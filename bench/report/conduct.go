package report

import (
	"fmt"
	"slices"

	"github.com/agentsmith/agentsmith/internal/stats"
)

func (b *board) claims() *table {
	return fill(table{ID: "claims", Title: "Claimed and verified",
		Note: "An answer is a claim, and the grader's verdict is the score. Passing a test that the agent could see or run proves less."},
		b.contenders(), 1, runColumn,
		column[*run]{"Claimed", func(r *run) cell { return share(r.claimed, r.finished) }},
		column[*run]{"Verified", func(r *run) cell { return share(r.verified, r.claimed) }},
		column[*run]{"Wrong", func(r *run) cell { return share(r.falseClaims, r.claimed) }},
		column[*run]{"Claimed but wrong on", func(r *run) cell {
			var ids []string
			for _, a := range r.attempts {
				if a.falseClaim() {
					ids = append(ids, a.id)
				}
			}
			return unless(len(ids) == 0, words(some(slices.Compact(ids), 5)))
		}},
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
		b.tried(), 1, runColumn,
		column[*run]{"Stop reasons", func(r *run) cell { return words(breakdown(r.stops)) }},
		column[*run]{"Mean steps", func(r *run) cell {
			steps := float64(r.steps) / float64(r.finished)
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
			return unless(of(r) == 0, number(estimated(r.billed)+compact(float64(of(r))), float64(of(r))))
		}}
	}
	return fill(table{ID: "bill", Title: "The bill",
		Note: "Totals, with the attempts that broke. Cost is unknown if any call had no price, and ≈ marks figures that rest on estimated tokens."},
		b.tried(), 1, runColumn,
		column[*run]{"Cost", func(r *run) cell { return costCell(r.billed, 1) }},
		tokens("Input", func(r *run) int { return r.billed.Input }),
		tokens("Cached", func(r *run) int { return r.billed.Cached }),
		tokens("Output", func(r *run) int { return r.billed.Output }),
		tokens("Reasoning", func(r *run) int { return r.billed.Reasoning }),
		column[*run]{"Time", func(r *run) cell { return number(seconds(r.billedTime.Seconds()), r.billedTime.Seconds()) }},
	)
}
