package report

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/agentsmith/agentsmith/bench"
	"github.com/agentsmith/agentsmith/internal/test/testbrowser"
)

// A tab shows one page after another.
type tab struct{ testbrowser.Tab }

func newTab(t testing.TB) tab { return tab{testbrowser.New(t)} }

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
	b.Do(chromedp.EmulateViewport(1280, 900), chromedp.Navigate(server.URL+fragment))
}

func linkTo(r bench.Result) string { return "#attempt=" + r.Job.Key()[:linkLength] }

func (b tab) wantText(selector string, want ...string) {
	b.Helper()
	wantText(b, b.Eval(testbrowser.Texts(selector)), want...)
}

// choose picks an option of a filter.
func (b tab) choose(name, value string) {
	b.Helper()
	b.Eval(fmt.Sprintf("(s => { s.value = %q; s.dispatchEvent(new Event('change')) })(document.querySelector('[name=%s]'))", value, name))
}
