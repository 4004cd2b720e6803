package report

import (
	"context"
	"flag"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/agentsmith/agentsmith/internal/testenv"
)

var screenshots = flag.String("screenshots", "", "write pictures of the page into this `folder`")

// A tab shows one page after another.
type tab struct {
	testing.TB
	ctx context.Context
}

func newTab(t testing.TB) tab {
	options := []chromedp.ExecAllocatorOption{chromedp.ExecPath(testenv.Program(t, "chromium")), chromedp.WSURLReadTimeout(2 * time.Minute)}
	for name := range strings.FieldsSeq("headless disable-gpu disable-quic no-first-run disable-background-networking disable-component-update disable-sync hide-scrollbars") {
		options = append(options, chromedp.Flag(name, true))
	}
	options = append(options, chromedp.Flag("no-sandbox", os.Geteuid() == 0))
	ctx, stop := context.WithTimeout(context.Background(), 8*time.Minute)
	ctx, quit := chromedp.NewExecAllocator(ctx, options...)
	ctx, shut := chromedp.NewContext(ctx)
	t.Cleanup(func() { shut(); quit(); stop() })
	return tab{t, ctx}
}

// open serves page on loopback, and fails the test if it asks for anything else.
func (b tab) open(page, fragment string) {
	var requests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		requests.Add(1)
		fmt.Fprint(w, page)
	}))
	b.Cleanup(func() {
		if server.Close(); requests.Load() != 1 {
			b.Errorf("the page took %d requests", requests.Load())
		}
	})
	b.do(chromedp.EmulateViewport(1280, 900), chromedp.Navigate(server.URL+fragment))
}

func (b tab) do(steps ...chromedp.Action[chromedp.Void]) {
	b.Helper()
	if err := chromedp.Do(b.ctx, steps...); err != nil {
		b.Fatal(err)
	}
}

func (b tab) eval(script string) string {
	b.Helper()
	value, err := chromedp.Run(b.ctx, chromedp.Evaluate[string]("Promise.resolve("+script+").then(String)", chromedp.EvalAwaitPromise))
	if err != nil {
		b.Fatalf("%s: %v", script, err)
	}
	return value
}

// await waits until script gives want.
func (b tab) await(script, want string) {
	b.Helper()
	for deadline := time.Now().Add(time.Minute); b.eval(script) != want; time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			b.Fatalf("%s = %q, want %q", script, b.eval(script), want)
		}
	}
}

func (b tab) click(selector string) { b.Helper(); b.do(chromedp.Click(chromedp.CSS(selector))) }

func textOf(selector string) string {
	return fmt.Sprintf("document.querySelector(%q)?.textContent", selector)
}

func countOf(selector string) string {
	return fmt.Sprintf("document.querySelectorAll(%q).length", selector)
}

func TestBrowser(t *testing.T) {
	browser := newTab(t)
	browser.do()
	for name, test := range map[string]func(tab){"markup": markupStaysText, "large": largeReport, "looks": looks} {
		t.Run(name, func(t *testing.T) { test(tab{t, browser.ctx}) })
	}
}

func markupStaysText(b tab) {
	var page strings.Builder
	if err := HTML(&page, poisoned().all(), Options{Title: hostile}); err != nil {
		b.Fatal(err)
	}
	// The page's policy would hide a failure to escape.
	b.open(strings.Replace(page.String(), "Content-Security-Policy", "none", 1), "#result-0")
	b.await(textOf("dialog pre.observation"), hostile)
	for _, selector := range []string{"title", "h1", "article h2", "dialog .thought", "dialog pre.source", "dialog .caution"} {
		b.await(textOf(selector), hostile)
	}
	b.await(textOf("dialog .added:last-child"), "+"+hostile)
	b.await(countOf("img, b, [onerror], script:not([type])"), "1")
	b.await("window.ran", "undefined")
}

func largeReport(b tab) {
	rs := invented(500)
	b.open(rs.render(b, HTML), "")
	b.await(countOf(".leaderboard tbody tr"), "10")
	b.await(textOf(".pager output"), "1–125 of 500")
	b.await("document.querySelectorAll('*').length < 10000", "true")

	// Unknown costs sort last in both directions.
	costs := "[...document.querySelectorAll('.leaderboard td:nth-child(6)')].map(c => c.textContent[0]).join('')"
	for _, first := range []string{"large", "small"} {
		b.click(".leaderboard th:nth-child(6) button")
		b.await(costs+".slice(0, 7).replace(/[u–]/, '?')", "$$$$$$?")
		b.await(textOf(".leaderboard td")+".includes('"+first+"')", "true")
	}

	b.click(".pager button:last-child")
	b.await(textOf(".blocks tbody th"), "shop-126")
	b.eval("(s => { s.value = 'pending'; s.dispatchEvent(new Event('change')) })(document.querySelector('select'))")
	b.await(textOf(".pager output"), "1–124 of 124")
	b.do(chromedp.SendKeys(chromedp.CSS("input"), "shop-500"))
	b.await(countOf(".blocks tbody tr"), "1")
	b.await(countOf(".blocks .pending"), "1")

	// The last task's trace lies in the last chunk.
	want := rs[len(rs)-6]
	b.click(fmt.Sprintf(`.blocks a[title*="%s / %s"]`, want.Job.Model, want.Job.Scaffold))
	b.await(textOf("dialog pre.observation"), want.Trajectory.Steps[0].Observation())
	b.await(countOf("dialog .step"), fmt.Sprint(len(want.Trajectory.Steps)))
	b.await(textOf("dialog .removed"), "-    return sum(i.price for i in items[1:])\n")
	b.do(chromedp.KeyEvent(kb.ArrowRight))
	b.await(textOf("dialog .number"), "2")
	b.do(chromedp.KeyEvent(kb.Escape))
	b.await(countOf("dialog[open]"), "0")
}

// looks checks that nothing spills sideways, and takes pictures on request.
func looks(b tab) {
	b.open(invented(60).render(b, HTML), "")
	for _, view := range []struct {
		name, scheme string
		width        int64
	}{{"light", "light", 1280}, {"dark", "dark", 1280}, {"narrow", "light", 390}} {
		scheme := emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: view.scheme}}}
		if _, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, scheme); err != nil {
			b.Fatal(err)
		}
		b.do(chromedp.EmulateViewport(view.width, 900))
		b.await("document.documentElement.scrollWidth <= innerWidth", "true")
		b.shoot(view.name, chromedp.FullScreenshot(100))
		b.eval("location.hash = 'result-4'")
		b.await("(d => d.open && d.scrollWidth <= d.clientWidth)(document.querySelector('dialog'))", "true")
		b.shoot(view.name+"-trace", chromedp.CaptureScreenshot())
		b.click("dialog [title=Close]")
		b.await("location.hash", "#closed")
	}
}

func (b tab) shoot(name string, capture chromedp.Action[[]byte]) {
	if *screenshots == "" {
		return
	}
	picture, err := chromedp.Run(b.ctx, capture)
	if err == nil {
		err = os.WriteFile(filepath.Join(*screenshots, name+".png"), picture, 0o644)
	}
	if err != nil {
		b.Fatal(err)
	}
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
		browser.eval("new Promise(painted => requestAnimationFrame(() => setTimeout(painted)))")
		load, start = load+time.Since(start), time.Now()
		browser.eval("location.hash = 'result-4000'")
		browser.await(countOf("dialog[open]"), "1")
		trace += time.Since(start)
	}
	for unit, total := range map[string]time.Duration{"write-ms": write, "load-ms": load, "trace-ms": trace} {
		b.ReportMetric(float64(total.Milliseconds())/float64(b.N), unit)
	}
	b.ReportMetric(float64(len(page))/1e6, "MB")
}
