package report

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/agentsmith/agentsmith/internal/test/testbrowser"
)

func TestBrowserMarkupStaysText(t *testing.T) {
	b := newTab(t)
	var page strings.Builder
	if err := HTML(&page, poisoned().all(), Options{Title: hostile}); err != nil {
		b.Fatal(err)
	}
	// The page's policy would hide a failure to escape.
	b.open(strings.Replace(page.String(), "Content-Security-Policy", "none", 1), linkTo(poisoned()[0]))
	b.Await(testbrowser.Text("dialog pre.observation"), hostile)
	for _, selector := range []string{"title", "h1", "article h2", "dialog .thought", "dialog pre.source", "dialog .caution", "dialog h2 .flag"} {
		b.Await(testbrowser.Text(selector), hostile)
	}
	b.Await(testbrowser.Text("dialog .added:last-child"), "+"+hostile)
	b.Await(testbrowser.Count("img, b, [onerror], script:not([type])"), "1")
	b.Await("window.ran", "undefined")
}

func TestBrowserLargeReport(t *testing.T) {
	b := newTab(t)
	rs := invented(500)
	b.open(rs.render(b, HTML), "")
	b.Await(testbrowser.Count(".leaderboard tbody tr"), "10")
	b.Await(testbrowser.Text(".pager output"), "1–125 of 500")
	b.Await("document.querySelectorAll('*').length < 10000", "true")

	// Unknown costs sort last in both directions.
	costs := "[...document.querySelectorAll('.leaderboard td:nth-child(7)')].map(c => c.textContent[0]).join('')"
	for _, first := range []string{"large", "small"} {
		b.Click(".leaderboard th:nth-child(7) button")
		b.Await(costs+".slice(0, 7).replace(/[u–]/, '?')", "$$$$$$?")
		b.Await(testbrowser.Text(".leaderboard td")+".includes('"+first+"')", "true")
	}

	b.Click(".pager button:last-child")
	b.Await(testbrowser.Text(".blocks tbody th"), "shop-126")
	b.choose("show", "pending")
	b.Await(testbrowser.Text(".pager output"), "1–124 of 124")
	b.Do(chromedp.SendKeys(chromedp.CSS("input"), "shop-500"))
	b.Await(testbrowser.Count(".blocks tbody tr"), "1")
	b.Await(testbrowser.Count(".blocks .pending"), "1")

	b.choose("show", "all")

	// The last task's trace lies in the last chunk.
	want := rs[len(rs)-6]
	b.Click(fmt.Sprintf(`.blocks a[title*="%s / %s"]`, want.Job.Model, want.Job.Scaffold))
	b.Await(testbrowser.Text("dialog pre.observation"), want.Trajectory.Steps[0].Observation())
	b.Await(testbrowser.Count("dialog .step"), fmt.Sprint(len(want.Trajectory.Steps)))
	b.Await(testbrowser.Text("dialog .removed"), "-    return sum(i.price for i in items[1:])\n")
	b.Await(testbrowser.Text("dialog .place"), "1 of 9")
	b.Do(chromedp.KeyEvent(kb.ArrowRight))
	b.Await(testbrowser.Text("dialog .number"), "2")
	b.Do(chromedp.KeyEvent(kb.Escape))
	b.Await(testbrowser.Count("dialog[open]"), "0")
}

// BenchmarkPage writes a report of 5,000 results, loads it and opens a trace.
func BenchmarkPage(b *testing.B) {
	rs, browser := invented(500), newTab(b)
	browser.open(outcomes("m", "s", "r").render(b, HTML), "")
	var write, load, trace time.Duration
	var page string
	for b.Loop() {
		start := time.Now()
		page = rs.render(b, HTML)
		write, start = write+time.Since(start), time.Now()
		browser.open(page, "")
		browser.Eval("new Promise(painted => requestAnimationFrame(() => setTimeout(painted)))")
		load, start = load+time.Since(start), time.Now()
		browser.Eval("location.hash = '" + linkTo(rs[4000]) + "'")
		browser.Await(testbrowser.Count("dialog[open]"), "1")
		trace += time.Since(start)
	}
	for unit, total := range map[string]time.Duration{"write-ms": write, "load-ms": load, "trace-ms": trace} {
		b.ReportMetric(float64(total.Milliseconds())/float64(b.N), unit)
	}
	b.ReportMetric(float64(len(page))/1e6, "MB")
}
