package report

import (
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/agentsmith/agentsmith/bench"
	"github.com/agentsmith/agentsmith/bench/internal/toy"
	"github.com/agentsmith/agentsmith/internal/test/testbrowser"
	"github.com/agentsmith/agentsmith/provider"
	"github.com/agentsmith/agentsmith/provider/providertest"
)

const openAttempt = "(d => d.open ? d.querySelector('h2').firstChild.data + d.querySelector('.number')?.nextSibling.data.trim() : 'closed')(document.querySelector('dialog'))"

func TestBrowserAttemptLinkOutlivesNewResults(t *testing.T) {
	rs := outcomes("m", "s", ".rf")
	rs[2].Solution = "the one that was linked"
	b := newTab(t)
	b.open(rs.render(t, HTML), "")
	b.Click(".blocks .failed")
	b.Await(openAttempt, "3 m / s")
	link := b.Eval("location.hash")

	// Another suite, a better run, a repeat and an earlier task all come before it now.
	other := outcomes("m", "s", "rrr").with(func(r *bench.Result) { r.Job.Suite = "another" })
	b.open(slices.Concat(other, outcomes("better", "s", "rrr"), outcomes("m", "s", "r..", "fff"), rs).render(t, HTML), link)
	b.Await(openAttempt, "3 m / s")
	b.Await(testbrowser.Texts("dialog pre"), rs[2].Solution)

	b.open(other.render(t, HTML), link)
	b.Await(testbrowser.Text("dialog[open] h2"), "No such attempt")
}

// wrongClaims has three, in two runs, beside a failure that was no claim.
func wrongClaims() results {
	rs := append(outcomes("m", "s", "rfrfr"), outcomes("n", "s", "frefe")...)
	rs[5].Claimed = false
	return rs
}

func TestBrowserClaimedButWrongIsMarkedAndFiltered(t *testing.T) {
	rs, b := wrongClaims(), newTab(t)
	b.open(rs.render(t, HTML), "")
	b.Await(testbrowser.Count(".blocks .wrong[title$='claimed but wrong']"), "3")
	b.Await("new Set([...document.querySelectorAll('.blocks .failed')].map(m => getComputedStyle(m, '::before').content)).size", "2")
	b.choose("show", "claim")
	b.Await(testbrowser.Texts(".blocks tbody th"), "2|4")
	b.Await(testbrowser.Count(".blocks .mark:not(.dim)"), "3")
	b.choose("run", rs[5].Job.RunID())
	b.Await(testbrowser.Texts(".blocks tbody th"), "4")
	b.Await(testbrowser.Count(".blocks .mark"), "1")
	b.Click(".blocks .mark")
	b.Await(openAttempt, "4 n / s")
	b.Await(testbrowser.Texts("dialog h2 .pill"), "failed|claimed but wrong")
}

func TestBrowserFilterHoldsThroughBackReloadAndArrows(t *testing.T) {
	rs, b := wrongClaims(), newTab(t)
	b.open(rs.render(t, HTML), "")
	b.choose("show", "claim")
	b.choose("run", rs[0].Job.RunID())
	holds := func(attempt string) {
		t.Helper()
		b.Await(openAttempt, attempt)
		b.Await(testbrowser.Texts("option:checked, .blocks tbody th"), "Claimed but wrong|1 m / s|2|4")
	}
	b.Click(".blocks .mark")
	holds("2 m / s")
	b.Do(chromedp.KeyEvent(kb.ArrowRight))
	holds("4 m / s")
	b.Await(testbrowser.Texts("dialog .place, dialog button:disabled"), "2 of 2|›")
	b.Do(chromedp.Reload())
	holds("4 m / s")
	b.Click("dialog [title='Previous result']")
	holds("2 m / s")
	b.Eval("history.back()")
	holds("closed")
	b.Do(chromedp.Reload())
	holds("closed")
	b.Click(".blocks .mark")
	holds("2 m / s")
	b.Do(chromedp.KeyEvent(kb.Escape))
	holds("closed")
	b.Await("location.hash.includes('attempt')", "false")
}

func TestBrowserFilterHoldsInEachSuite(t *testing.T) {
	rs := append(outcomes("m", "s", strings.Repeat("r", 250)), outcomes("m", "s", "rfr").with(func(r *bench.Result) { r.Job.Suite, r.Job.Group = "zoo & co", "a&b c" })...)
	b := newTab(t)
	b.open(rs.render(t, HTML), "")
	b.Click("#suite-0 .pager button:last-child")
	b.Do(chromedp.SendKeys(chromedp.CSS("#suite-1 input"), "2 a&b"))
	b.Click("nav a")
	b.Do(chromedp.Reload())
	b.Await(testbrowser.Texts(".pager output"), "201–250 of 250|1–1 of 1")
	b.Await("document.querySelector('#suite-1 input').value", "2 a&b")
}

func TestBrowserOneshotShowsWhatTheModelWrote(t *testing.T) {
	b := newTab(t)
	show := func(scaffold bench.Scaffold, model provider.Provider) {
		e := toy.Experiment(toy.Suite{Tasks: 1, OnPrepare: func(p *bench.Problem) { p.Language = "python" }}, model)
		e.Scaffolds = []bench.Scaffold{scaffold}
		var rs results
		e.OnResult = func(r bench.Result, _ bench.Summary) error { rs = append(rs, r); return nil }
		if _, err := e.Run(t.Context()); err != nil {
			t.Fatal(err)
		}
		b.open(rs.render(t, HTML), linkTo(rs[0]))
	}
	for _, reply := range []string{"Here it is.\n```python\ndef f():\n    return 0\n```\nIt is zero.", "```python\nfinal_answer = 0\n```"} {
		show(bench.OneShot(), providertest.New(reply))
		b.Await(testbrowser.Texts("dialog .step pre"), reply)
		b.Await("document.querySelector('dialog').textContent.includes('final_answer(')", "false")
	}
	// A call that the model did make still shows.
	show(bench.NativeTools(), providertest.New().Call("final_answer", map[string]string{"answer": "0"}))
	b.Await(testbrowser.Text("dialog .source")+"?.startsWith('final_answer(')", "true")
}
