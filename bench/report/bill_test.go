package report

import (
	"strings"
	"testing"

	"github.com/agentsmith/agentsmith/bench"
	"github.com/agentsmith/agentsmith/internal/test/testenv"
	"github.com/agentsmith/agentsmith/internal/test/testrepo"
	"github.com/agentsmith/agentsmith/provider"
	"github.com/agentsmith/agentsmith/provider/models"
)

// calling gives each result of a run the same calls.
func calling(model string, calls ...bench.Call) results {
	return outcomes(model, "codeact", "rf").with(func(r *bench.Result) { r.SetCalls(calls) })
}

func squeezed(text string) string { return strings.Join(strings.Fields(text), " ") }

func TestTheBillNamesItsSources(t *testing.T) {
	call := func(dollars *float64, source string) bench.Call {
		return bench.Call{Usage: provider.Usage{Input: 100, Dollars: dollars, PricedBy: source}}
	}
	rs := calling("hosted", call(new(0.5), "catalogue 2026-01-01"), call(new(0.25), "provider"))
	rs = append(rs, calling("ollama", call(new(0.0), "local"))...)
	rs = append(rs, calling("proxy", call(nil, "local"))...)
	testrepo.Contains(t, squeezed(rs.render(t, Text)), "hosted / codeact $1.50 catalogue 2026-01-01, provider",
		"ollama / codeact local", "proxy / codeact local", "list prices", "!$0.00")
	testrepo.Contains(t, rs.render(t, HTML), "50.0% · local", "may be a proxy to a paid model: 1 local run", "!because the cost is unknown", "!so this plot shows tokens")
}

func TestStoredCallsArePricedAsTheyAreRead(t *testing.T) {
	rs := calling("m", bench.Call{Model: "m", Usage: provider.Usage{Input: 1e6}})
	var out strings.Builder
	testenv.Check(t, Text(&out, Priced(rs.all(), (&models.Source{Prices: provider.Prices{"m": {Input: 2}}}).Pricer()), Options{}))
	testrepo.Contains(t, squeezed(out.String()), "m / codeact $4.00 file")
	if rs[0].Calls[0].Usage.Dollars != nil {
		t.Error("the caller's results were changed")
	}
}

func TestAMixIsShownAsAMix(t *testing.T) {
	by := func(name string) bench.Call { return bench.Call{Model: "asked", AnsweredBy: name} }
	rs := calling("router", by("big"), by("big"), by("big"), by(hostile), bench.Call{Model: "asked", Error: "503"}, bench.Call{Model: "earlier", Discarded: true})
	rs = append(rs, calling("dated", by(""), by("asked-2026-01-01"))...)
	testrepo.Contains(t, squeezed(rs.render(t, Text)), "router / codeact (mix of 2 models) resolved", "comes from several models. Its calls were answered by big 75%",
		"(mix of 2 models) big 6 75.0%", "dated / codeact asked-2026-01-01 4 100.0%", "!dated / codeact (mix")
	testrepo.Contains(t, rs.render(t, HTML), "Who answered", "!<img id=x")

	comparisons, err := Compare(Side{Results: rs.all(), Runs: "dated"}, Side{Results: rs.all(), Runs: "router"})
	testenv.Check(t, err)
	testrepo.Contains(t, comparisons[0].String(), "B: router / codeact (mix of 2 models)", "router is a mix of models")
}

func TestStoredCallsArePricedUnderTheirProvidersName(t *testing.T) {
	price := (&models.Source{Prices: provider.Prices{
		"lab:big": {Input: 1}, "other:big": {Input: 2}, "big": {Input: 3}, "big@cheap.test": {Input: 4}, "ollama:q:7b": {Input: 5}, "openai:mystery": {Input: 6},
	}}).Pricer()
	const one, two = "http://127.0.0.1:1/v1", "http://127.0.0.1:2/v1"
	for _, c := range []struct {
		job, endpoint, model, url string
		want                      float64 // or 0 for unknown
	}{
		{"lab:big", one, "big", one, 1},
		{"other:big", one, "big", one, 2},
		{"third:big", one, "big", one, 3},
		{"big", one, "big", one, 3},
		{"lab:big", "", "big", "http://cheap.test/v1", 4},
		{"lab:big|other:big", one + "|" + two, "big", two, 2},
		{"lab:small|other:big", one + "|" + one, "big", one, 2},
		{"ollama:q:7b", one, "q:7b", one, 5},
		{"openai:mystery", one, "mystery", one, 6},
		{"lab:mystery", one, "mystery", one, 0},
	} {
		calls := []bench.Call{{Model: c.model, URL: c.url, Usage: provider.Usage{Input: 1e6}}}
		solved := bench.Result{Job: bench.Job{Model: c.job, Endpoint: c.endpoint}}
		solved.SetCalls(calls)
		judged := bench.Result{Job: bench.Job{Settings: bench.Settings{Labels: map[string]string{"judge": c.job}}}, Judging: calls}
		rs := results{solved}
		if !strings.Contains(c.job, "|") { // a judge has no fallbacks
			rs = append(rs, judged)
		}
		for r := range Priced(rs.all(), price) {
			if got := r.Usage.Add(r.Summary().JudgeUsage).Dollars; (got == nil) != (c.want == 0) || got != nil && *got != c.want {
				t.Errorf("%+v: got %+v", c, r)
			}
		}
	}
}

func TestHeadlinesSayWhatEachRunCost(t *testing.T) {
	local := func(dollars *float64) func(*bench.Result) {
		return func(r *bench.Result) { r.Usage.Dollars, r.Usage.PricedBy = dollars, provider.PricedByLocal }
	}
	for want, small := range map[string]results{
		"On those tasks, each cost $0.04.":                        outcomes("small", "s", "rfffr").with(priced), // the fifth task is not shared
		"big cost $0.04 and small cost $0.08 in 8 attempts.":      outcomes("small", "s", "rfff", "ffff").with(priced),
		"big cost $0.04 and small had an unknown cost.":           outcomes("small", "s", "rfff"),
		"big cost $0.04 and small ran locally.":                   outcomes("small", "s", "rfff").with(local(new(0.0))),
		"big cost $0.04 and small ran locally at an unknown cost": outcomes("small", "s", "rfff").with(local(nil)),
	} {
		rs := append(outcomes("big", "s", "rrrr").with(priced), small...)
		got, err := Compare(Side{rs.all(), "small"}, Side{rs.all(), "big"})
		testenv.Check(t, err)
		wantText(t, rs.board(t).Headline(), want)
		wantText(t, got[0].String(), want, "big resolved 100.0% and small resolved", "big minus small: +")
	}
}
