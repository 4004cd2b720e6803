package report

import (
	"fmt"
	"io"
	"iter"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/bench"
	"github.com/agentsmith/agentsmith/extract"
	"github.com/agentsmith/agentsmith/provider"
)

type results []bench.Result

func (rs results) all() iter.Seq2[bench.Result, error] {
	return func(yield func(bench.Result, error) bool) {
		for _, r := range rs {
			if !yield(r, nil) {
				return
			}
		}
	}
}

func (rs results) with(change func(*bench.Result)) results {
	for i := range rs {
		change(&rs[i])
	}
	return rs
}

func (rs results) render(t testing.TB, write func(io.Writer, iter.Seq2[bench.Result, error], Options) error) string {
	t.Helper()
	var out strings.Builder
	if err := write(&out, rs.all(), Options{}); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

// outcomes makes a run with a letter for each task: resolved, failed, error,
// skipped, or a dot if it has not run. Each pattern is one repeat.
func outcomes(model, scaffold string, patterns ...string) results {
	statuses := map[rune]bench.Status{'r': bench.Resolved, 'f': bench.Failed, 'e': bench.Error, 's': bench.Skipped}
	var rs results
	for repeat, pattern := range patterns {
		for i, letter := range pattern {
			r := bench.Result{Job: bench.Job{Suite: "toy", TaskID: fmt.Sprint(i + 1), Model: model, Scaffold: scaffold, Repeat: repeat}}
			if letter != '.' {
				r.Verdict.Status, r.Claimed = statuses[letter], letter != 'e'
				r.Usage, r.Duration = provider.Usage{Input: 80, Output: 20}, time.Second
			}
			rs = append(rs, r)
		}
	}
	return rs
}

const cartPatch = `diff --git a/shop/cart.py b/shop/cart.py
--- a/shop/cart.py
+++ b/shop/cart.py
@@ -10,3 +10,3 @@ def total(items):
     """Sum the prices."""
-    return sum(i.price for i in items[1:])
+    return sum(i.price for i in items)
`

// invented makes up an experiment with every kind of result in it: ten runs of
// n tasks.
func invented(n int) results {
	rng := rand.New(rand.NewPCG(5, 6))
	var rs results
	for task := range n {
		job := bench.Job{Suite: "invented", Variant: "test", DataHash: "5f3a9c01d2e4", SuiteVersion: "1", TaskID: fmt.Sprint("shop-", task+1),
			Group: []string{"cart", "billing", "search"}[task%3], Settings: bench.Settings{Limits: agent.Limits{Steps: 30, Time: 15 * time.Minute}}}
		hardness := rng.Float64()
		for m, model := range []string{"acme:small-8b", "acme:large-120b", "local:tiny"} {
			for s, scaffold := range []string{"oneshot", "codeact", "bash"} {
				job.Model, job.Scaffold, job.ScaffoldVersion = model, scaffold, fmt.Sprint(s+1)
				skill := []float64{0.3, 0.55, 0.1}[m] + []float64{0, 0.22, 0.15}[s] + rng.NormFloat64()/8
				r := inventResult(rng, job, skill > hardness, 1+s*(1+rng.IntN(4)), []float64{2e-7, 3e-6, 0}[m])
				if m == 2 && s == 2 && task > n*3/4 {
					r = bench.Result{Job: job}
				}
				rs = append(rs, r)
			}
		}
		job.Model, job.Scaffold = "", "reference"
		rs = append(rs, bench.Result{Job: job, Origin: bench.OriginControl, Solution: cartPatch, Verdict: bench.Verdict{Status: bench.Resolved}})
	}
	return rs
}

func inventResult(rng *rand.Rand, job bench.Job, solved bool, steps int, price float64) bench.Result {
	r := bench.Result{Job: job, Claimed: true, Solution: cartPatch, Started: time.Date(2026, 3, 1, 9, 0, 0, 0, time.UTC), Commit: "0123456789ab"}
	r.Trajectory = agent.Result{Stop: agent.StopAnswer, System: strings.Repeat("You solve tasks by writing Python.\n", 60)}
	for i := range steps {
		code := []string{"print(search_code('def total'))", "print(read_file('/testbed/shop/cart.py'))"}[min(i, 1)]
		step := agent.Step{Outcome: agent.OutcomeOK, Action: extract.Action{Thought: "The total skips an item, so I look at how it is summed.", Code: code}}
		for line := range 8 {
			step.Output += fmt.Sprintf("%d: price_%x = lookup(%d)\n", line+1, rng.Uint32(), rng.IntN(1e6))
		}
		step.Reply = provider.Reply{Message: provider.Message{Text: "```python\n" + code + "\n```"}, Latency: time.Duration(300+rng.IntN(2000)) * time.Millisecond,
			Usage: provider.Usage{Input: 900 * (i + 1), Output: 50 + rng.IntN(200)}}
		if price > 0 {
			step.Reply.Usage.Dollars = new(price * float64(step.Reply.Usage.Input))
		}
		if i == 0 {
			step.Prompt = "The cart's total leaves out the first item."
		}
		r.Trajectory.Steps = append(r.Trajectory.Steps, step)
		r.Calls = append(r.Calls, bench.Call{URL: "https://" + job.Model[:4] + ".example/v1", Attempts: 1 + rng.IntN(21)/20, Latency: step.Reply.Latency})
		r.Usage, r.Duration = r.Usage.Add(step.Reply.Usage), r.Duration+step.Reply.Latency
	}
	r.Verdict = bench.Verdict{Status: bench.Resolved, Metrics: map[string]float64{"patch_lines": float64(2 + rng.IntN(30))},
		Tests: []bench.Test{{Name: "test_total", Group: "FAIL_TO_PASS", Passed: solved}, {Name: "test_empty", Passed: true, Seen: true}}}
	switch luck := rng.IntN(60); {
	case luck == 0:
		r.Verdict, r.Claimed, r.Trajectory.Stop = bench.Verdict{Status: bench.Error, Reason: "the provider answered 503"}, false, agent.StopProvider
	case !solved:
		r.Verdict.Status, r.Verdict.Kind, r.Verdict.Reason = bench.Failed, []string{"tests_failed", "timeout"}[luck/55], "test_total failed"
	case luck == 1:
		r.Verdict.Flags = []string{"the patch changes conftest.py"}
	}
	return r
}

// hostile is markup of every kind. It would set window.ran, load a picture or
// end a cell if it were not kept as text.
const hostile = "</script></pre></title><script>window.ran=1</script><img id=x src=x onerror=window.ran=1>\"'><b>&amp; " +
	"![i](x.png) [l](x) *e* _u_ `c` ~~s~~ $m$ a|b\\|c http://localhost/ www.localhost.test me@localhost.test <!--"

// poisoned has hostile in every text of a result, in two runs.
func poisoned() results {
	const h = hostile
	rs := append(outcomes(h, h, "rfe"), outcomes(h, "other", "ffr")...)
	return rs.with(func(r *bench.Result) {
		r.Job.Suite, r.Job.Group, r.Job.TaskID = h, r.Job.TaskID+h, r.Job.TaskID+h
		r.Job.Settings = bench.Settings{Prompt: h, Labels: map[string]string{h: h + r.Job.Scaffold}}
		r.Solution, r.Error, r.Commit, r.Origin = cartPatch+"+"+h, h, h, h
		r.Calls = []bench.Call{{URL: h, Attempts: 1}}
		r.Verdict = bench.Verdict{Status: r.Verdict.Status, Reason: h, Kind: h, Rules: h, Flags: []string{h, "a\n\n# b\x1b[2J\u202e"}, Log: h,
			Tests: []bench.Test{{Name: h, Group: h}}, Metrics: map[string]float64{h: 1}}
		r.Trajectory = agent.Result{Stop: h, System: h, Steps: []agent.Step{{Prompt: h, Output: h, Outcome: h,
			Action: extract.Action{Thought: h, Code: h}, Reply: provider.Reply{Message: provider.Message{Text: h, Reasoning: h}}}}}
	})
}
