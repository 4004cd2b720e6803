//go:build linux

package web_test

import (
	"fmt"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/bench/web"
	"github.com/agentsmith/agentsmith/internal/test/testbrowser"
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
