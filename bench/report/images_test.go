package report

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/bench"
	"github.com/agentsmith/agentsmith/internal/test/testimage"
	"github.com/agentsmith/agentsmith/provider"
)

func TestBrowserShowsImagesThatThePageHoldsOnce(t *testing.T) {
	const markup = `"><img src=/x onerror=alert(1)></script>`
	design, page := testimage.New("design.png", 1600, 900), testimage.New(markup, 300, 200)
	rs := outcomes("m", "s", "rr").with(func(r *bench.Result) {
		r.Trajectory.Steps = []agent.Step{{
			Prompt: "Match the design.", PromptImages: []provider.Image{design}, Outcome: agent.OutcomeOK,
			Images: []provider.Image{page, design, {Name: "drawing", Data: []byte("<svg onload=alert(1)>")}},
		}}
	})
	html := rs.render(t, HTML)
	if n := strings.Count(html, design.URL()); n != 1 {
		t.Errorf("the image is there %d times", n)
	}
	b := newTab(t)
	b.open(html, linkTo(rs[1]))
	b.Await("[...document.querySelectorAll('img')].map(i => i.naturalWidth)", "1600,300,1600")
	b.wantText("figcaption", "design.png · 1600 × 900", markup, "drawing is not shown: it is an SVG")
	b.Shoot("images", chromedp.CaptureScreenshot())
	const width = "document.querySelector('img').width"
	b.Await(width+" <= 420", "true")
	b.Click("figure button")
	b.Await(width+" > 600", "true")
	b.Do(chromedp.EmulateViewport(360, 700))
	b.Await("(d => d.scrollWidth <= d.clientWidth)(document.querySelector('dialog'))", "true")
}

func TestImagesAddABoundedSizeToAPage(t *testing.T) {
	var al album
	var shown []traceImage
	for i := range 40 {
		image := testimage.New(fmt.Sprint(i), 1, 1)
		image.Data = slices.Concat(image.Data, make([]byte, 1e6))
		shown = append(shown, al.add([]provider.Image{image, image})...)
	}
	if size := len(strings.Join(al.elements, "")); size > imageBytes || len(al.elements) != 25 || shown[49].Hash == "" || shown[50].Hash != "" {
		t.Errorf("%d images in %d bytes", len(al.elements), size)
	}
	wantText(t, shown[50].Caption, "25 is not shown", "32 MiB")
}
