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

	"github.com/chromedp/chromedp"

	"github.com/agentsmith/agentsmith/bench"
	"github.com/agentsmith/agentsmith/internal/test/testenv"
)

var screenshots = flag.String("screenshots", "", "write pictures of the page into this `folder`")

// A tab shows one page after another.
type tab struct {
	testing.TB
	ctx context.Context
}

func newTab(t testing.TB) tab {
	testenv.Long(t) // a browser takes seconds to start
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
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.RequestURI() != "/" {
			requests.Add(1)
		}
		fmt.Fprint(w, page)
	}))
	b.Cleanup(func() {
		if server.Close(); requests.Load() != 0 {
			b.Errorf("the page made %d requests", requests.Load())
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

func linkTo(r bench.Result) string { return "#attempt=" + r.Job.Key()[:linkLength] }

func textOf(selector string) string {
	return fmt.Sprintf("document.querySelector(%q)?.textContent", selector)
}

func countOf(selector string) string {
	return fmt.Sprintf("document.querySelectorAll(%q).length", selector)
}

// textsOf gives the text of every element that selector matches, between bars.
func textsOf(selector string) string {
	return fmt.Sprintf("[...document.querySelectorAll(%q)].map(e => e.textContent.trim()).join('|')", selector)
}

func (b tab) wantText(selector string, want ...string) {
	b.Helper()
	wantText(b, b.eval(textsOf(selector)), want...)
}

// choose picks an option of a filter.
func (b tab) choose(name, value string) {
	b.Helper()
	b.eval(fmt.Sprintf("(s => { s.value = %q; s.dispatchEvent(new Event('change')) })(document.querySelector('[name=%s]'))", value, name))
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
