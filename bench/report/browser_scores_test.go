package report

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/agentsmith/agentsmith/bench"
	"github.com/agentsmith/agentsmith/bench/internal/toy"
	"github.com/agentsmith/agentsmith/bench/store"
	"github.com/agentsmith/agentsmith/internal/test/testbrowser"
	"github.com/agentsmith/agentsmith/provider"
)

// cutShort runs two models that give the same answers on 30 tasks. The second
// finishes only the first 10, which are the hard ones, for the reason given.
func cutShort(t *testing.T, reason string) results {
	db, err := store.Open(t.Context(), filepath.Join(t.TempDir(), "results.db"))
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	suite := toy.Suite{Tasks: 30, OnPrepare: func(p *bench.Problem) {
		if p.Statement == "1" || p.Statement == "3" {
			p.Statement = "wrong"
		}
	}}
	second := &toy.Model{Dollars: new(1.0), Before: func(ctx context.Context, task string) error {
		switch n, _ := strconv.Atoi(task); {
		case n >= 10 && reason == "outage":
			return fmt.Errorf("%w: request %d", provider.ErrTransient, 7000+n)
		case n >= 10 && reason == "interruption":
			interrupt()
			return ctx.Err()
		}
		return nil
	}}
	for i, model := range []bench.Model{{Name: "whole", Provider: &toy.Model{Dollars: new(1.0)}}, {Name: "cut", Provider: second}} {
		e := toy.Experiment(suite)
		e.Models, e.Store, e.MaxDollars = []bench.Model{model}, db, float64(10*count(i == 1 && reason == "cap"))
		if summary, err := e.Run(ctx); summary.Done-summary.Errors != 30-20*i {
			t.Fatalf("%s: %+v, %v", model.Name, summary, err)
		}
	}
	var rs results
	for r, err := range db.Results(t.Context(), store.Filter{Planned: true}) {
		if err != nil {
			t.Fatal(err)
		}
		rs = append(rs, r)
	}
	return rs
}

func TestBrowserOutageCapAndInterruptionAreNoFinding(t *testing.T) {
	b := newTab(t)
	for reason, apart := range map[string]string{"outage": "20 errors", "cap": "20 not run", "interruption": "1 error, 19 not run"} {
		rs := cutShort(t, reason)
		b.open(rs.render(t, HTML), "")
		headline := []string{"resolved 80.0% and", "resolved 80.0% of the 10 tasks that both finished. These tasks show no difference, but do not rule one out",
			"(95% interval -16.3 to +16.3 points).", "Left out: 20 tasks", apart}
		b.wantText(".headline", headline...)
		b.Await(testbrowser.Texts(".pairs td:is([data-head=Difference], [data-head='Left out'], [data-head=Finding])"), "0.0 -16.3 to +16.3|20 #2: "+apart+"|could be chance")
		b.Await(testbrowser.Texts(".leaderboard [data-head='On 10 common tasks']"), "80.0% 49.0–94.3|80.0% 49.0–94.3")
		b.Await(testbrowser.Texts(".leaderboard [data-head='Cost/resolved']"), "$1.25|$1.25")
		b.Await(testbrowser.Texts(".plot li small"), "80.0% · $1.00 per attempt|80.0% · $1.00 per attempt")

		wantText(t, rs.render(t, Markdown), headline...)
		got, err := Compare(Side{rs.all(), "cut"}, Side{rs.all(), "whole"})
		if err != nil || got[0].RateA != got[0].RateB || len(got[0].LeftOut) != 20 {
			t.Fatalf("%s: %+v, %v", reason, got, err)
		}
		wantText(t, got[0].String(), "could be chance", "cut did not finish every task ("+apart+")")
	}
}

func TestBrowserHeadlineIsFirstAgainstSecond(t *testing.T) {
	b := newTab(t)
	for want, rs := range map[string]results{
		// Each of the first two has a nearer partner than the other.
		"#1 m / a resolved 100.0% and #2 n / b resolved 87.5% of the 8 tasks that both finished. The difference of +12.5 points could be chance": slices.Concat(
			outcomes("m", "a", "rrrrrrrr"), outcomes("n", "b", "rrrrrrrf"), outcomes("m", "b", "rfffffff"), outcomes("", "reference", "rrrrrrrr").with(control)),
		"+100.0 points is statistically significant (95% interval +48.4 to +100.0, p = 0.00781).":                                 append(outcomes("m", "a", "rrrrrrrr"), outcomes("n", "a", "ffffffff")...),
		"#1 m / a resolved 50.0% and #2 n / a [scripted] resolved 100.0%":                                                         append(outcomes("m", "a", "rf"), outcomes("n", "a", "rr").with(scripted)...),
		"#1 m / a and n / a cannot be compared: there is no task that both finished (n / a: 2 errors)":                            append(outcomes("m", "a", "ff"), outcomes("n", "a", "ee")...),
		"#1 m / a resolved 50.0% of the 2 tasks that it finished. On those tasks, it had an unknown cost. There is no second run": outcomes("m", "a", "rfe"),
		"do not rule one out (95% interval -32.7 to +32.7 points). The cost of both is unknown.":                                  append(outcomes("m", "a", "rrrf"), outcomes("n", "a", "rrrf")...),
		"No run has finished a task": outcomes("m", "a", "es."),
	} {
		b.open(rs.render(t, HTML), "")
		b.wantText(".headline", want)
		wantText(t, strings.ReplaceAll(rs.render(t, Text), "\n", " "), want)
	}
}

func TestBrowserErrorsOfOneCauseAreOneRow(t *testing.T) {
	n := 0
	rs := append(outcomes("m", "s", "eeeeeeeeeeeer"), outcomes("n", "s", "eeeeeeeeeeerr")...).with(func(r *bench.Result) {
		n++
		r.Verdict.Reason = fmt.Sprintf("http://127.0.0.1:%d/v1: transient failure (HTTP %d): %s is overloaded, request %s at 10:%02d:07",
			40000+n, 503-3*count(n == 1), r.Job.Model, r.Job.Key(), n)
	})
	b := newTab(t)
	b.open(rs.render(t, HTML), "")
	b.Await(testbrowser.Texts(".errors [data-head=Attempts]"), "22|1")
	b.Await(testbrowser.Texts(".errors [data-head=Runs]"), "#1 n / s, #2 m / s|#2 m / s")
	b.wantText(".errors tr:first-child [data-head=Cause]", "(HTTP 503)", "one of 22 wordings")
}

func TestBrowserFlagsShowWithTheVerdict(t *testing.T) {
	rs := append(outcomes("m", "s", "rrr"), outcomes("n", "t", "rff")...)
	rs[0].Verdict.Flags, rs[1].Verdict.Flags = []string{"test_config_changed", "saw_tests"}, []string{"saw_tests"}
	b := newTab(t)
	b.open(rs.render(t, HTML), "")
	b.Await(testbrowser.Texts(".leaderboard [data-head=Resolved] .flag, .matrix .flag"), "2 flagged|2 flagged")
	b.wantText(".headline", "100.0% (2 flagged)")
	b.wantText(".plot li", "100.0% (2 flagged)")
	b.Await(testbrowser.Count(".blocks .flagged"), "2")
	b.Click(`.blocks .flagged[title$="resolved, flagged: test_config_changed, saw_tests"]`)
	b.Await(testbrowser.Texts("dialog h2 .pill"), "resolved|test_config_changed|saw_tests")

	wantText(t, rs.render(t, Markdown), "100.0% (43.9–100.0), 2 flagged", "test_config_changed")
	got, err := Compare(Side{rs.all(), "n"}, Side{rs.all(), "m"})
	if err != nil {
		t.Fatal(err)
	}
	wantText(t, got[0].String(), "100.0% (43.9–100.0), 2 flagged", "m / s has 2 flagged verdicts: saw_tests 2, test_config_changed 1")
}

func TestBrowserARunWithoutAScoreHasNoPlace(t *testing.T) {
	b := newTab(t)
	b.open(slices.Concat(outcomes("m", "s", "rr"), outcomes("n", "s", "ff"), outcomes("typo", "s", "e.")).render(t, HTML), "")
	b.Await(testbrowser.Texts(".leaderboard [data-head=Run]"), "1 m / s|2 n / s|typo / s")
	b.Await(testbrowser.Texts(".blocks th .number"), "1|2|–")
	b.Await(testbrowser.Count(".matrix"), "0")
}
