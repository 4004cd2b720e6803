package report

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"time"

	"github.com/samber/lo"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/bench"
	"github.com/agentsmith/agentsmith/internal/clip"
)

func (b *board) claims() *table {
	const note = "Claimed counts the attempts in which the agent gave an answer, and Correct those of them that the grader found correct. " +
		"Tests seen are those that the agent could read or run, so passing them is weaker evidence."
	return fill(table{ID: "claims", Title: "Claims", Note: note}, b.contenders(), 1, func(row *row, r *run) {
		claimed, wrong := r.claims()
		row.add("Run", runCell(r))
		row.add("Claimed", share(claimed, len(r.finished)))
		row.add("Correct", share(claimed-len(wrong), claimed))
		row.add("Wrong", share(len(wrong), claimed))
		row.add("Claimed but wrong on", unless(len(wrong) == 0, words(clip.List(slices.Compact(wrong), 5))))
		row.add("Resolved without a claim", whole(r.resolved-(claimed-len(wrong))))
		row.add("Tests seen", seenCell(r))
	})
}

// claims counts the answers that the grader judged, and lists the task of each that
// it found wrong.
func (r *run) claims() (claimed int, wrong []string) {
	claimed = lo.CountBy(r.finished, func(a *attempt) bool { return a.claimed })
	return claimed, mapped(filter(r.finished, func(a *attempt) bool { return a.FalseClaim }), (*attempt).taskID)
}

// seenCell says how many of the tests the agent could see or run.
func seenCell(r *run) cell {
	seen := lo.SumBy(r.finished, func(a *attempt) int { return a.seen })
	tests := lo.SumBy(r.finished, func(a *attempt) int { return a.tests })
	c := share(seen, tests)
	switch {
	case tests == 0:
	case seen == 0:
		c.Text, c.Aside = "none", ""
	case seen == tests:
		c.Text, c.Aside, c.Alert = "all", "", true
	default:
		c.Text = fmt.Sprintf("%d of %d", seen, tests)
	}
	return c
}

func (r *run) steps() int { return lo.SumBy(r.finished, func(a *attempt) int { return a.steps }) }

func (r *run) stopReasons() string {
	return breakdown(r.done, func(a *attempt) string { return string(a.stop) })
}

func malformedCell(r *run) cell {
	return share(lo.SumBy(r.finished, func(a *attempt) int { return a.unusable }), r.steps())
}

func (b *board) stops() *table {
	const note = "A malformed reply had no code or tool call to run. A mended reply broke the format, but the parser could guess what was meant."
	return fill(table{ID: "conduct", Title: "Stops and replies", Note: note}, b.tried(), 1, func(row *row, r *run) {
		row.add("Run", runCell(r))
		row.add("Stop reasons", words(r.stopReasons()))
		row.add("Mean steps", unless(r.steps() == 0, quotient(float64(r.steps()), len(r.finished), figure)))
		row.add("Malformed", malformedCell(r))
		row.add("Mended", share(lo.SumBy(r.finished, func(a *attempt) int { return a.repaired }), r.steps()))
		patches := filter(r.finished, func(a *attempt) bool { return a.patch })
		touched := filter(patches, func(a *attempt) bool { return a.touch > 0 })
		median := quantile(0.5, mapped(touched, func(a *attempt) float64 { return float64(a.touch) }), figure)
		row.add("First step at a patched file", median.with(when(len(touched) > 0, fmt.Sprintf("median of %d/%d", len(touched), len(patches)))))
	})
}

// A call is a model call as the table of providers sees it.
type call struct {
	*bench.Call
	run *run
	// cutOff reports that the task's own clock or the user ended the call, which is
	// no failure of the provider.
	cutOff bool
}

func (c call) answered() bool { return c.Error == "" }

func (c call) model() string { return cmp.Or(c.run.model(), c.Model) }

func (c call) retries() int { return max(c.Attempts-1, 0) }

// requests counts those that the provider had the time to answer.
func (c call) requests() int {
	switch {
	case c.answered():
		return c.retries() + 1
	case c.cutOff:
		return c.retries()
	}
	return c.Attempts
}

// endpoints groups the calls by provider and model. Those of a script stay apart
// from a live model's.
func (b *board) endpoints() [][]call {
	var calls []call
	for _, r := range b.runs {
		for _, a := range r.attempts {
			interrupted := a.stop == agent.StopCanceled || a.stop == agent.StopTime && a.Status != bench.Error
			for i := range a.calls {
				calls = append(calls, call{&a.calls[i], r, interrupted && i == len(a.calls)-1})
			}
		}
	}
	return sortedValues(lo.GroupBy(calls, func(c call) string { return host(c.URL) + "\x00" + c.model() + "\x00" + c.run.label }))
}

// host returns no more of address than names the provider.
func host(address string) string {
	if u, err := url.Parse(address); err == nil && u.Host != "" {
		return u.Host
	}
	return absent
}

func (b *board) providers() *table {
	const note = "Availability is the share of requests, retries included, that were answered. " +
		"Median and 95th pct. are latencies of answered calls, excluding waits for rate limits."
	return fill(table{ID: "providers", Title: "Providers", Note: note}, b.endpoints(), 1, func(row *row, calls []call) {
		answered := filter(calls, call.answered)
		streamed := filter(answered, func(c call) bool { return c.FirstToken > 0 })
		latencies := mapped(answered, func(c call) float64 { return c.Latency.Seconds() })
		waited := lo.SumBy(calls, func(c call) time.Duration { return c.Waited })
		row.add("Model", cell{Text: calls[0].model(), Label: calls[0].run.label, Left: true})
		row.add("Provider", words(host(calls[0].URL)))
		row.add("Calls", whole(len(calls)))
		row.add("Retries", whole(lo.SumBy(calls, call.retries)))
		row.add("Failed", trouble(lo.CountBy(calls, func(c call) bool { return !c.answered() && !c.cutOff })))
		row.add("Availability", quotient(float64(len(answered)), lo.SumBy(calls, call.requests), percent))
		row.add("Median", quantile(0.5, latencies, seconds))
		row.add("95th pct.", quantile(0.95, latencies, seconds))
		row.add("First token", quantile(0.5, mapped(streamed, func(c call) float64 { return c.FirstToken.Seconds() }), seconds))
		row.add("Waited", unless(waited == 0, quotient(waited.Seconds(), 1, seconds)))
	})
}
