package report

import (
	"errors"
	"io"
	"iter"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/bench"
	"github.com/agentsmith/agentsmith/extract"
	"github.com/agentsmith/agentsmith/provider"
)

func (rs results) board(t *testing.T) *board {
	t.Helper()
	boards, err := collect(rs.all(), nil)
	if err != nil || len(boards) != 1 {
		t.Fatalf("got %d boards, %v", len(boards), err)
	}
	return boards[0]
}

// wantTable checks the head and the rows of a table, with bars between cells.
func wantTable(t *testing.T, table *table, want ...string) {
	t.Helper()
	var got []string
	for _, row := range table.aligned(plain) {
		for i := range row {
			row[i] = strings.TrimSpace(row[i])
		}
		got = append(got, strings.Join(row, "|"))
	}
	if !slices.Equal(got, want) {
		t.Errorf("%s:\n%s\nwant:\n%s", table.Title, strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

func wantText(t testing.TB, got string, want ...string) {
	t.Helper()
	for _, part := range want {
		if !strings.Contains(got, part) {
			t.Errorf("no %q in:\n%s", part, got)
		}
	}
}

func priced(r *bench.Result)   { r.Usage.Dollars = new(0.01) }
func scripted(r *bench.Result) { r.Origin = provider.OriginScript }
func control(r *bench.Result) {
	r.Origin, r.Usage, r.Claimed = bench.OriginControl, provider.Usage{}, false
}

func TestLeaderboard(t *testing.T) {
	partlyPriced := outcomes("half", "s", "rfff")
	priced(&partlyPriced[0])
	b := slices.Concat(outcomes("", "reference", "rrrf").with(control), outcomes("fake", "s", "rrrr").with(scripted),
		outcomes("later", "s", "...."), outcomes("paid", "s", "rres").with(priced), partlyPriced, outcomes("poor", "s", "ff..").with(priced)).board(t)
	wantTable(t, b.leaderboard(),
		"Run|On 2 common tasks|On its own tasks|Count|Errors|Skipped|Not run|Cost/resolved|Tokens/resolved|Time/resolved",
		"#1 paid / s|100.0% (34.2–100.0)|100.0% (34.2–100.0)|2/2|1|1|–|$0.01|100|1 s",
		"#2 half / s|50.0% (9.5–90.5)|25.0% (4.6–69.9)|1/4|0|–|–|unknown|200|2 s",
		"#3 poor / s|0.0% (0.0–65.8)|0.0% (0.0–65.8)|0/2|0|–|2|–|–|–",
		"#4 fake / s [scripted]|100.0% (34.2–100.0)|100.0% (51.0–100.0)|4/4|0|–|–|unknown|100|1 s",
		"#5 reference [control]|100.0% (34.2–100.0)|75.0% (30.1–95.4)|3/4|0|–|–|–|–|–",
		"later / s|–|not run|–|–|–|4|–|–|–")
	wantText(t, strings.Join(b.Cautions(), "\n"), "had no live model", "not all finished the same tasks", "reference shows 1 task to be broken: 4.")
}

func TestLabelsShowEverywhere(t *testing.T) {
	b := invented(30).with(func(r *bench.Result) {
		if r.Job.Model == "acme:small-8b" {
			r.Origin = provider.OriginReplay
		}
	}).board(t)
	for _, table := range b.Tables() {
		for line := range strings.Lines(table.text()) {
			if strings.Contains(line, "small-8b") && !strings.Contains(line, "[replayed]") ||
				strings.Contains(line, "reference") && !strings.Contains(line, "[control]") {
				t.Errorf("%s has no label in %s", table.Title, line)
			}
		}
	}
}

func TestRepeats(t *testing.T) {
	b := append(outcomes("m", "a", "rrff", "rfff", "rfff"), outcomes("m", "b", "rfff")...).board(t)
	wantTable(t, b.passAtK(), "Run|pass@1|pass@2|pass@3", "#1 m / a|33.3%|41.7%|50.0%", "#2 m / b|25.0%|–|–")
	wantText(t, b.leaderboard().text(), "33.3% (7.5–75.5)", "4/12 (4 tasks)")
	if outcomes("m", "a", "rf").board(t).passAtK() != nil {
		t.Error("pass@k shows without repeats")
	}
}

func TestLaterResultsReplaceEarlierOnes(t *testing.T) {
	r := slices.Concat(outcomes("m", "s", ".er"), outcomes("m", "s", "rr.")).board(t).runs[0]
	if len(r.done) != 3 || r.resolved != 3 || r.statuses[""] != 0 {
		t.Errorf("%d of %d resolved, %d pending", r.resolved, len(r.done), r.statuses[""])
	}
}

func TestCostsIncludeKilledJobs(t *testing.T) {
	rs := outcomes("m", "s", "r.").with(priced)
	rs[1].Usage.Input, rs[1].Usage.Estimated = 20, true
	wantTable(t, rs.board(t).costs(), "Run|Cost|Input|Output|Time", "#1 m / s|≈$0.02|≈100|≈20|1 s")
}

func TestOrderDoesNotMatter(t *testing.T) {
	rs := invented(40)
	want := rs.render(t, Markdown)
	rand.New(rand.NewPCG(1, 1)).Shuffle(len(rs), func(i, j int) { rs[i], rs[j] = rs[j], rs[i] })
	if rs.render(t, Markdown) != want {
		t.Error("shuffled results give another report")
	}
}

func TestGroupsKindsAndFlags(t *testing.T) {
	rs := outcomes("m", "s", "rffre.")
	for i := range rs {
		rs[i].Job.Group = []string{"easy", "hard"}[i/3]
	}
	rs[0].Verdict.Metrics, rs[1].Verdict.Metrics = map[string]float64{"coverage": 90}, map[string]float64{"coverage": 45}
	rs[2].Verdict.Metrics, rs[1].Verdict.Kind = map[string]float64{"coverage": math.NaN()}, "timeout"
	rs[0].Verdict.Flags, rs[1].Verdict.Flags, rs[4].Verdict.Reason = []string{"skip"}, []string{"skip"}, "quota spent"
	rs[0].Verdict.Tests, rs[3].Claimed = []bench.Test{{Seen: true}, {}, {}, {}}, false
	b := rs.board(t)
	wantTable(t, b.groups(), "Run|easy|hard", "#1 m / s|33.3% (1/3), 2 flagged|100.0% (1/1, 1 error, 1 not run)")
	wantTable(t, b.groupDetails(), "Run|Group|Resolved|Failures|coverage",
		"#1 m / s|easy|33.3% (6.1–79.2), 2 flagged|other 1, timeout 1|67.5 (2 of 3)", "#1 m / s|hard|100.0% (20.7–100.0)|–|–")
	wantTable(t, b.flags(), "Run|Flag|Tasks|Attempts|Resolved", "#1 m / s|skip|1, 2|2|1")
	wantTable(t, b.errors(), "Cause|Runs|Tasks|Attempts", "quota spent|#1 m / s|5|1")
	wantTable(t, b.claims(), "Run|Claimed|Correct|Wrong|Claimed but wrong on|Resolved without a claim|Tests seen",
		"#1 m / s|3 (75.0%)|1 (33.3%)|2 (66.7%)|2, 3|1|1 of 4 (25.0%)")
}

func TestStopsAndReplies(t *testing.T) {
	code := func(source string, notes ...string) agent.Step {
		return agent.Step{Action: extract.Action{Code: source, Notes: notes}}
	}
	rs := outcomes("m", "s", "rrf").with(func(r *bench.Result) { r.Solution, r.Trajectory.Stop = cartPatch, agent.StopAnswer })
	rs[0].Trajectory.Steps = []agent.Step{{Outcome: agent.OutcomeUnusable}, code("read('webshop/cart.py', 'shop/cart.pyc')"), code("read('/testbed/shop/cart.py')")}
	rs[1].Trajectory.Steps = []agent.Step{code("pass", "closed a fence"), {Tools: []agent.ToolUse{{Args: []byte(`{"path":"shop/cart.py"}`)}}}}
	rs[2].Trajectory.Stop = agent.StopSteps
	wantTable(t, rs.board(t).stops(), "Run|Stop reasons|Mean steps|Malformed|Mended|First step at a patched file",
		"#1 m / s|answer 2, step_limit 1|1.67|1 (20.0%)|1 (20.0%)|2.5 (median of 2/3)")
}

func TestPatchedFiles(t *testing.T) {
	diff := "--- a/old.py\n+++ /dev/null\n@@\n--- /dev/null\r\n+++ b/a b.py\t\r\n@@\n+++ i\n"
	if got := patchedFiles(diff); !slices.Equal(got, []string{"old.py", "a b.py"}) {
		t.Errorf("got %q", got)
	}
	if got := patchedFiles("s = '''\n" + cartPatch + "'''"); got != nil {
		t.Errorf("source code is taken for a patch of %q", got)
	}
}

func TestProviders(t *testing.T) {
	const url = "https://user:secret@api.example/v1?key=secret"
	rs := outcomes("m", "s", "ref")
	rs[0].Calls = []bench.Call{{URL: url, Attempts: 1, Latency: time.Second}, {URL: url, Attempts: 3, Latency: 3 * time.Second, Waited: time.Minute}}
	rs[1].Calls = []bench.Call{{URL: url, Attempts: 4, Latency: time.Hour, Error: "503"}}
	rs[2].Calls, rs[2].Trajectory.Stop = []bench.Call{{URL: url, Attempts: 1, Error: "deadline"}}, agent.StopTime
	wantTable(t, rs.board(t).providers(), "Model|Provider|Calls|Retries|Failed|Availability|Median|95th pct.|Waited",
		"m|api.example|4|5|1|25.0%|2 s|2.9 s|60 s")
}

func TestPairsChangeOneThing(t *testing.T) {
	ablated := outcomes("m", "b", "rrffffff").with(func(r *bench.Result) { r.Job.Settings.Without = []string{"run_tests"} })
	b := slices.Concat(outcomes("m", "b", "rrrrrrrr"), ablated, outcomes("m", "a", "ffffffff"), outcomes("n", "c", "rfffffff")).board(t)
	wantTable(t, b.comparisons(), "Run|Compared with|Differ in|Difference|Won–lost|p|Adjusted p|Finding",
		"#1 m / b|#2 m / b (without=run_tests)|without|+75.0 (+23.9 to +96.1)|6–0 (of 8)|0.0312|0.0312|m / b is better",
		"#1 m / b|#3 n / c|model, scaffold (both model and scaffold differ, so the difference cannot be attributed to either)|+87.5 (+35.5 to +100.0)|7–0 (of 8)|0.0156|0.0312|m / b is better",
		"#1 m / b|#4 m / a|scaffold|+100.0 (+48.4 to +100.0)|8–0 (of 8)|0.00781|0.0234|b is better")
	wantTable(t, b.matrix(), "Model|a|b|b, without=run_tests|c",
		"m|0.0% (0/8)|100.0% (8/8)|25.0% (2/8)|not run", "n|not run|not run|not run|12.5% (1/8)")
}

func TestPlotFallsBackToTokens(t *testing.T) {
	free := func(r *bench.Result) { r.Usage.Dollars = new(0.0) }
	for want, rs := range map[string]results{
		"Dollars 1;":          outcomes("m", "s", "rf").with(priced),
		"Tokens 1;":           outcomes("m", "s", "rf"),
		"Tokens 2;":           append(outcomes("m", "s", "rf"), outcomes("n", "s", "ff")...).with(free),
		"Dollars 1;Tokens 2;": append(outcomes("m", "s", "rf").with(priced), outcomes("n", "s", "rr")...),
		"":                    outcomes("", "reference", "rr").with(control),
	} {
		var got string
		for _, p := range rs.board(t).Plots() {
			got += strings.Fields(p.Axis)[0] + " " + whole(len(p.Points)).Text + ";"
			for _, f := range p.Drawings {
				for _, at := range f.Markers {
					if !(f.Left <= at.X && at.X <= f.Right && f.Top <= at.High && at.High <= at.Y && at.Y <= at.Low && at.Low <= f.Bottom) {
						t.Errorf("%+v lies outside the plot", at)
					}
				}
			}
		}
		if got != want {
			t.Errorf("got plots %q, want %q", got, want)
		}
	}
}

func TestFailuresWriteNothing(t *testing.T) {
	broken := errors.New("disk on fire")
	for _, write := range []func(io.Writer, iter.Seq2[bench.Result, error], Options) error{HTML, Markdown, Text} {
		var out strings.Builder
		if err := write(&out, func(yield func(bench.Result, error) bool) { yield(bench.Result{}, broken) }, Options{}); !errors.Is(err, broken) {
			t.Errorf("got %v", err)
		}
		if err := write(&out, results{}.all(), Options{}); err == nil || out.Len() > 0 {
			t.Errorf("without results: %v, %q", err, &out)
		}
		wantText(t, outcomes("m", "s", "..").render(t, write), "2 not run")
	}
}

func TestFigures(t *testing.T) {
	got := []string{figure(0.00012345), figure(99.96), figure(1200), figure(-2.5), compact(999_700), compact(15_320), dollars(0.004), dollars(12), seconds(0.25), seconds(300)}
	if want := "0.000123 100 1200 -2.5 1M 15.3k $0.004 $12.00 250 ms 5 min"; strings.Join(got, " ") != want {
		t.Errorf("got %q, want %s", got, want)
	}
	if got := slices.SortedFunc(slices.Values([]string{"t/10", "t/9b", "t", "t/9", "100", "11"}), natural); strings.Join(got, " ") != "11 100 t t/9 t/9b t/10" {
		t.Errorf("got %q", got)
	}
}
