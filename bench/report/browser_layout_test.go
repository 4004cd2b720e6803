package report

import (
	"fmt"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/agentsmith/agentsmith/bench"
)

// overlaps gives the labels of the plots in view that overlap another, or leave the card.
const overlaps = `[...document.querySelectorAll('.plot svg')].filter(svg => svg.checkVisibility()).flatMap(svg => {
	const card = svg.parentNode.getBoundingClientRect();
	const labels = [...svg.querySelectorAll(':scope > text, .point')].map(e => [e.lastChild.textContent, e.getBoundingClientRect()]);
	const meet = (a, b) => a !== b && a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
	return labels.filter(([, a]) => a.left < card.left || a.right > card.right || labels.some(([, b]) => meet(a, b))).map(([text]) => text);
}).join()`

func TestBrowserPlotLabelsNeverOverlap(t *testing.T) {
	b := newTab(t)
	for name, place := range map[string]func(i int) (string, float64){
		"same": func(int) (string, float64) { return "rrff", 0.01 },
		"close": func(i int) (string, float64) {
			return "rrr" + strings.Repeat("rf", 20)[i%2:][:37], 0.0000123 + float64(i)/1e7
		},
		"corners": func(i int) (string, float64) { return []string{"ffff", "rrrr"}[i%2], float64(i % 4 / 2) },
		"decades": func(i int) (string, float64) { return "rf", []float64{1e-6, 1e-4, 1e-2, 50}[i%4] },
	} {
		var rs results
		for i := range 16 {
			pattern, price := place(i)
			rs = append(rs, outcomes(fmt.Sprint("m", i), "s", pattern).with(func(r *bench.Result) { r.Usage.Dollars = &price })...)
		}
		b.open(rs.render(t, HTML), "")
		for _, width := range []int64{1280, 720, 390, 320} {
			b.Do(chromedp.EmulateViewport(width, 900))
			b.Await("[...document.querySelectorAll('.point')].filter(e => e.checkVisibility()).length", "16")
			if got := b.Eval(overlaps); got != "" {
				t.Errorf("%s at %d pixels: these labels overlap: %s", name, width, got)
			}
			b.Shoot(fmt.Sprint("plot-", name, "-", width), chromedp.Screenshot(chromedp.CSS(".plot")))
		}
	}
}

const (
	// hidden gives the cells, marks and controls that cannot be seen without scrolling sideways.
	hidden = `[...document.querySelectorAll('.sortable td, .blocks .mark, .controls > *')].filter(e => {
		const box = e.getBoundingClientRect(), card = e.closest('.card').getBoundingClientRect();
		return !e.checkVisibility() || box.left < card.left || box.right > card.right || box.right > innerWidth || e.scrollWidth > e.clientWidth + 2;
	}).map(e => e.dataset.head ?? e.className).join()`
	// unnamed counts the figures whose column's name shows neither above the table nor in the cell.
	unnamed = `[...document.querySelectorAll('.sortable td:not(.left)')].filter(td =>
		getComputedStyle(td.parentNode).display !== 'table-row' && getComputedStyle(td, '::before').content === 'none').length`
	// tiny gives the text of the plots that is drawn smaller than 10 pixels.
	tiny = `[...document.querySelectorAll('svg text')].filter(e => e.checkVisibility() &&
		parseFloat(getComputedStyle(e).fontSize) * e.getScreenCTM().a < 10).map(e => e.textContent).join()`
)

func TestBrowserPhoneHidesNoColumn(t *testing.T) {
	rs := invented(60).with(func(r *bench.Result) {
		r.Job.Model = strings.Replace(r.Job.Model, "large", "an_organisation/a_model_with_a_name_that_has_nowhere_to_break", 1)
	})
	b := newTab(t)
	b.open(rs.render(t, HTML), "")
	for _, view := range []struct {
		scheme string
		width  int64
	}{{"light", 1280}, {"dark", 1280}, {"light", 844}, {"light", 390}, {"light", 320}} {
		name := fmt.Sprint(view.scheme, "-", view.width)
		b.Look(view.scheme, view.width)
		for script, want := range map[string]string{"document.documentElement.scrollWidth <= innerWidth": "true", hidden: "", unnamed: "0", tiny: ""} {
			if got := b.Eval(script); got != want {
				t.Errorf("%s: got %.200q from %s", name, got, script)
			}
		}
		b.Shoot(name, chromedp.FullScreenshot(100))
		b.Eval("location.hash = '" + linkTo(rs[4]) + "'")
		b.Await("(d => d.open && d.scrollWidth <= d.clientWidth)(document.querySelector('dialog'))", "true")
		b.Shoot(name+"-trace", chromedp.CaptureScreenshot())
		b.Click("dialog [title=Close]")
		b.Await("location.hash", "")
	}
}
