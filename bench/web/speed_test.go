//go:build linux

package web_test

import (
	"fmt"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/agentsmith/agentsmith/bench/web"
	"github.com/agentsmith/agentsmith/internal/test/testenv"
	"github.com/agentsmith/agentsmith/internal/test/testrepo"
)

// median returns the milliseconds that f takes, of five tries.
func median(f func()) float64 {
	var times []float64
	for range 5 {
		start := time.Now()
		f()
		times = append(times, time.Since(start).Seconds()*1000)
	}
	slices.Sort(times)
	return times[2]
}

// BenchmarkDjango sets each page against git grep, which reads every file once.
func BenchmarkDjango(b *testing.B) {
	clone, s := testenv.Var(b, "AGENTSMITH_CLONE", "a clone of Django"), serve(b, nil, web.Options{})
	suspects := func() { contains(b, s.post("/repos/1/issues", "issue", "bulk_create ignores batch_size"), "/jobs/") }
	start := time.Now()
	s.post("/repos", "source", clone)
	suspects()
	first := time.Since(start).Seconds() * 1000
	grep := median(func() { testrepo.Shell(b, clone, "git grep -iIFc get_queryset") })
	page := func(path string) float64 { return median(func() { contains(b, s.get("/repos/1/"+path), "200 OK") }) }
	for name, took := range map[string]float64{
		"import": first, "suspects": median(suspects), "folder": page("code/django/db/models"),
		"file": page("code/django/db/models/query.py"), "search": page("search?q=get_queryset"),
	} {
		b.ReportMetric(took, name+"-ms")
		b.ReportMetric(took/grep, name+"/grep")
	}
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
		tab := longJob(b, steps)
		b.ReportMetric(median(func() { tab.Do(chromedp.Reload()) }), fmt.Sprintf("ms/load-of-%d", steps))
		tab.Eval("document.querySelector('#task summary').click()") // so that it stops following the end
		var err error
		times[i], err = strconv.ParseFloat(tab.Eval(scroll), 64)
		testenv.Check(b, err)
		b.ReportMetric(times[i], fmt.Sprintf("ms/frame-p99-of-%d", steps))
	}
	b.ReportMetric(times[1]/times[0], "ratio")
}
