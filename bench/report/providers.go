package report

import (
	"cmp"
	"net/url"
	"time"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/bench"
	"github.com/agentsmith/agentsmith/internal/stats"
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
			interrupted := a.stop == agent.StopCanceled || a.stop == agent.StopTime && a.status != bench.Error
			for i, call := range a.calls {
				e := endpoint{host: host(call.URL), model: cmp.Or(r.job.Model, call.Model), label: r.label()}
				key := e.host + "\x00" + e.model + "\x00" + e.label
				if byKey[key] == nil {
					byKey[key] = &e
				}
				byKey[key].add(call, interrupted && i == len(a.calls)-1)
			}
		}
	}
	var endpoints []*endpoint
	for _, e := range sorted(byKey) {
		endpoints = append(endpoints, e)
	}
	return endpoints
}

// host returns no more of address than names the provider.
func host(address string) string {
	if u, err := url.Parse(address); err == nil && u.Host != "" {
		return u.Host
	}
	return absent
}

func (b *board) providers() *table {
	quantile := func(q float64, values []float64) cell {
		if len(values) == 0 {
			return nothing
		}
		v := stats.Quantile(q, values)
		return number(seconds(v), v)
	}
	return fill(table{ID: "providers", Title: "Providers",
		Note: "Availability is the share of requests, retries included, that were answered. Latency is that of answered calls, less waits on rate limits."},
		b.endpoints(), 1,
		column[*endpoint]{"Model", func(e *endpoint) cell { return cell{Text: e.model, Label: e.label, Left: true} }},
		column[*endpoint]{"Provider", func(e *endpoint) cell { return words(e.host) }},
		column[*endpoint]{"Calls", func(e *endpoint) cell { return whole(e.calls) }},
		column[*endpoint]{"Retries", func(e *endpoint) cell { return whole(e.retries) }},
		column[*endpoint]{"Failed", func(e *endpoint) cell { return trouble(e.failed) }},
		column[*endpoint]{"Availability", func(e *endpoint) cell {
			answered := float64(len(e.latencies)) / float64(max(e.requests, 1))
			return unless(e.requests == 0, number(percent(answered), answered))
		}},
		column[*endpoint]{"Median", func(e *endpoint) cell { return quantile(0.5, e.latencies) }},
		column[*endpoint]{"95th pct.", func(e *endpoint) cell { return quantile(0.95, e.latencies) }},
		column[*endpoint]{"First token", func(e *endpoint) cell { return quantile(0.5, e.firstTokens) }},
		column[*endpoint]{"Waited", func(e *endpoint) cell {
			return unless(e.waited == 0, number(seconds(e.waited.Seconds()), e.waited.Seconds()))
		}},
	)
}
