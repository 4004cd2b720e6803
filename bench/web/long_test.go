//go:build linux

package web_test

import (
	"fmt"
	"strconv"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/bench/web"
	"github.com/agentsmith/agentsmith/internal/test/testbrowser"
	"github.com/agentsmith/agentsmith/internal/test/testenv"
	"github.com/agentsmith/agentsmith/internal/test/testrepo"
)

// longJob runs a job of so many steps, each with a thought, code and forty lines of output, and opens its page.
func longJob(t testing.TB, steps int) testbrowser.Tab {
	b, model := testbrowser.New(t), script()
	for i := range steps {
		model.Say(fmt.Sprintf("I will look at `part %d` **next**.\n```python\nfor line in range(40):\n    print(%[1]d, line, 'of what was found')\n```", i))
	}
	s := serve(t, model, web.Options{Runner: agent.Runner{Limits: agent.Limits{Steps: steps, InputTokens: 1e9, OutputTokens: 1e9}}})
	job := s.job(testrepo.New(t, sums))
	s.post(job+"/rounds", "model", "m")
	b.Look("light", 1280)
	b.Do(chromedp.Navigate(s.url + job + "?token=" + s.handler.Token() + "#end"))
	s.get(job + "/stream")
	b.Await(testbrowser.Count("#events .step")+" + ' ' + "+testbrowser.Count("#next"), fmt.Sprint(steps, " 1"))
	return b
}

const (
	laidOut = `[...document.querySelectorAll('#events .output')].filter(e => e.checkVisibility({contentVisibilityAuto: true})).length`
	atEnd   = `innerHeight + scrollY >= document.documentElement.scrollHeight - 2`
)

func TestBrowserFollowsALongJobAndLaysOutLittleOfIt(t *testing.T) {
	b := longJob(t, 100)
	b.Await(atEnd, "true")
	b.Await(laidOut+" < 20", "true")
	b.Eval("scrollTo(0, 0)")
	b.Click("#follow")
	b.Await(atEnd, "true")
	b.Do(chromedp.Navigate(b.Eval("location.origin") + "/jobs/1#step-50"))
	b.Await("document.elementFromPoint(640, 100).closest('.step')?.id", "step-50")
}

// BenchmarkScroll scrolls through a job of 500 steps and one of 50, by 300 pixels for each frame.
func BenchmarkScroll(b *testing.B) {
	const scroll = `new Promise(done => {
		const times = []; let last;
		const frame = now => {
			if (last) times.push(now - last);
			last = now;
			scrollTo(0, (scrollY + 300) % (document.documentElement.scrollHeight - innerHeight));
			times.length < 700 ? requestAnimationFrame(frame) : done(times.sort((a, b) => a - b)[Math.floor(times.length * 0.99)]);
		};
		scrollTo(0, 0);
		requestAnimationFrame(frame);
	})`
	var times [2]float64
	for i, steps := range []int{50, 500} {
		var err error
		times[i], err = strconv.ParseFloat(longJob(b, steps).Eval(scroll), 64)
		testenv.Check(b, err)
		b.ReportMetric(times[i], fmt.Sprintf("ms/frame-p99-of-%d", steps))
	}
	b.ReportMetric(times[1]/times[0], "ratio")
}
