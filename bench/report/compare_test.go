package report

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/bench"
)

func TestCompare(t *testing.T) {
	rs := slices.Concat(outcomes("m", "a", "rfff", "ffff"), outcomes("m", "b", "rrre"), outcomes("n", "a", "rrr.").with(scripted), outcomes("n", "b", "ffff"),
		outcomes("o", "b", "rrff").with(func(r *bench.Result) { r.Job.Settings.Limits.Time, r.Commit = time.Minute, "abc" }))
	for _, c := range []struct {
		a, b string
		n    int
		want []string
	}{
		{"a", "b", 2, []string{"A: m / a\nB: m / b\nDiffers in scaffold: a → b\n", "sign-flip", "b did not finish every task (1 error)", "A: n / a [scripted]", "McNemar", "adjusted"}},
		{"n,a", "n, b", 1, []string{"3 tasks that both finished", "-100.0 points", "b lost 3 tasks: 1, 2, 3", "p = 0.25 ", "a is labelled scripted", "a did not finish every task (1 not run)", "Left out 1 task: 4"}},
		{"m,a", "n,b", 1, []string{"both model and scaffold differ"}},
		{"m,b", "m,b", 1, []string{"no setting differs", "p = 1 "}},
		{"m,a,repeat=0", "m,a,repeat=1", 1, []string{"B: m / a (repeat=1)", "no setting differs", "m / a (repeat=1) lost 1 task", "McNemar"}},
		{"m,b,limits.time=", "limits.time=1m0s", 1, []string{"limits.time: unset → 1m0s", "several settings differ", "commit unknown and o / b at abc"}},
		{"m,b", "m", 1, []string{"B: m / a"}},
		{rs.board(t).runs[0].id, "scaffold=a,model=m", 1, []string{"A: m / b"}},
	} {
		got, err := Compare(Side{rs.all(), c.a}, Side{rs.all(), c.b})
		if err != nil || len(got) != c.n {
			t.Fatalf("%s against %s: %d comparisons, %v", c.a, c.b, len(got), err)
		}
		var text strings.Builder
		for _, comparison := range got {
			text.WriteString(comparison.String())
		}
		wantText(t, text.String(), c.want...)
	}
}

func TestCompareWarnsOfExecutorsThatNoSettingNames(t *testing.T) {
	under := func(scaffold, executor string) Side {
		return Side{Results: outcomes("m", scaffold, "rf").with(func(r *bench.Result) { r.Executor = executor }).all()}
	}
	got, err := Compare(under("a", "rlimit"), under("b", "docker"))
	if err != nil || !slices.Equal(got[0].Warnings, []string{"a ran with the executor rlimit and b with docker"}) {
		t.Errorf("%+v, %v", got, err)
	}
}

func TestAHitAfterAMalformedReplyIsCountedApart(t *testing.T) {
	ranked := func(model string, outcome agent.Outcome) Side {
		return Side{Results: outcomes(model, "rerank", "rrrrrrf").with(func(r *bench.Result) {
			r.Trajectory.Steps = []agent.Step{{Outcome: outcome}}
			r.Verdict.Metrics = map[string]float64{"file@5": map[bench.Status]float64{bench.Resolved: 1}[r.Verdict.Status], "fallbacks": 1}
		}).all()}
	}
	got, err := Compare(ranked("stock", agent.OutcomeUnusable), ranked("tuned", agent.OutcomeOK))
	if err != nil {
		t.Fatal(err)
	}
	wantText(t, strings.Join(strings.Fields(got[0].String()), " "), "file@5 6 (85.7%) 6 (85.7%)", "file@5, malformed as a miss 0 (0.0%) 6 (85.7%)",
		"file@5: tuned won 0 tasks and lost 0, p = 1 ", "file@5, malformed as a miss: tuned won 6 tasks and lost 0, p = 0.0312 ")
}

func TestCompareRefuses(t *testing.T) {
	rs := append(outcomes("m", "a", "r."), outcomes("m", "b", ".r")...)
	for runs, want := range map[string]string{"c": "toy: m / a", "repeat=1": "no run with results", "b": "no task in common"} {
		if _, err := Compare(Side{rs.all(), "a"}, Side{rs.all(), runs}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", runs, err, want)
		}
	}
}

func TestEndpointsAndVersionsOfTasksAreKeptApart(t *testing.T) {
	at := func(endpoint, hashes, pattern string) results {
		return outcomes("m", "a", pattern).with(func(r *bench.Result) {
			hash := hashes[r.Job.TaskID[0]-'1']
			r.Job.Endpoint, r.Job.DataHash, r.Job.TaskHash, r.Outdated = endpoint, hashes, string(hash), hash == 'o'
		})
	}
	one, other := slices.Concat(at("http://one/v1", "o", "f"), at("http://one/v1", "xyz", "rrr")), at("http://other/v1", "xyZw", "rffr")
	got, err := Compare(Side{Results: one.all()}, Side{Results: other.all()})
	if err != nil || len(got) != 1 {
		t.Fatal(got, err)
	}
	wantText(t, got[0].String(), "2 tasks that both finished", "B lost 1 task: 2", "endpoint: http://one/v1 → http://other/v1")
	page := slices.Concat(one, other).render(t, Markdown)
	wantText(t, page, "earlier versions of tasks", "//other/v1")
	if strings.Contains(page, "different data") {
		t.Error("runs that share tasks are said to have different data")
	}
}
