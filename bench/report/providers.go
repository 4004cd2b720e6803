package report

import (
	"cmp"
	"net/url"
	"time"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/bench"
)

// An endpoint sums the calls of one model at one provider.
type endpoint struct {
	host, model, label     string
	calls, failed, retries int
	requests               int // without those that we cut off
	latencies, firstTokens []float64
	waited                 time.Duration
}

func (e *endpoint) add(call bench.Call, cutOff bool) {
	e.calls++
	e.retries += max(call.Attempts-1, 0)
	e.waited += call.Waited
	switch {
	case call.Error == "":
		e.requests += max(call.Attempts, 1)
		e.latencies = append(e.latencies, call.Latency.Seconds())
		if call.FirstToken > 0 {
			e.firstTokens = append(e.firstTokens, call.FirstToken.Seconds())
		}
	case cutOff:
		e.requests += max(call.Attempts-1, 0)
	default:
		e.requests += call.Attempts
		e.failed++
	}
}

func (b *board) endpoints() []*endpoint {
	byKey := map[string]*endpoint{}
	for _, r := range b.runs {
		for _, a := range r.attempts {
			// A call that the task's own clock or the user ended is no failure of the provider.
			interrupted := a.stop == agent.StopCanceled || a.stop == agent.StopTime && a.Status != bench.Error
			for i, call := range a.calls {
				e := endpoint{host: host(call.URL), model: cmp.Or(r.job.Model, call.Model), label: r.label}
				key := e.host + "\x00" + e.model + "\x00" + e.label
				if byKey[key] == nil {
					byKey[key] = &e
				}
				byKey[key].add(call, interrupted && i == len(a.calls)-1)
			}
		}
	}
	return sortedValues(byKey)
}

// host returns no more of address than names the provider.
func host(address string) string {
	if u, err := url.Parse(address); err == nil && u.Host != "" {
		return u.Host
	}
	return absent
}

func (b *board) providers() *table {
	const note = "Availability is the share of requests, retries included, that were answered. Latency is that of answered calls, less waits on rate limits."
	return fill(table{ID: "providers", Title: "Providers", Note: note}, b.endpoints(), 1, func(row *row, e *endpoint) {
		row.add("Model", cell{Text: e.model, Label: e.label, Left: true})
		row.add("Provider", words(e.host))
		row.add("Calls", whole(e.calls))
		row.add("Retries", whole(e.retries))
		row.add("Failed", trouble(e.failed))
		row.add("Availability", quotient(float64(len(e.latencies)), e.requests, percent))
		row.add("Median", quantile(0.5, e.latencies, seconds))
		row.add("95th pct.", quantile(0.95, e.latencies, seconds))
		row.add("First token", quantile(0.5, e.firstTokens, seconds))
		row.add("Waited", unless(e.waited == 0, quotient(e.waited.Seconds(), 1, seconds)))
	})
}
