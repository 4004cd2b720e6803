package report

import (
	"slices"
	"strings"
	"testing"

	"github.com/agentsmith/agentsmith/bench"
	"github.com/agentsmith/agentsmith/provider"
)

func TestRankIsHeadToHead(t *testing.T) {
	for want, rs := range map[string]results{
		// An outage took the easy tasks of one, whose own rate is the lower.
		"cut whole": append(outcomes("whole", "s", "rrrrrrff"), outcomes("cut", "s", "eeeeeerf")...),
		// It took the hard ones, so the own rate is the higher.
		"whole cut dead": slices.Concat(outcomes("whole", "s", "rrrrffff"), outcomes("cut", "s", "rrrf...."), outcomes("dead", "s", "eeeeeeee")),
		// Each beats the next, and the last the first.
		"a b c": slices.Concat(outcomes("a", "s", "r.f"), outcomes("b", "s", "fr."), outcomes("c", "s", ".fr")),
	} {
		var got []string
		for _, r := range rs.board(t).runs {
			got = append(got, r.job.Model)
		}
		if strings.Join(got, " ") != want {
			t.Errorf("got %q, want %s", got, want)
		}
	}
}

func TestASmallRunDoesNotShrinkTheCommonTasks(t *testing.T) {
	b := slices.Concat(outcomes("m", "s", "rrrrrrff"), outcomes("n", "s", "rrrrfffe"), outcomes("trial", "t", "f")).board(t)
	wantTable(t, b.matrix(), "Model|s|t", "m|85.7% (6/7)|not run", "n|57.1% (4/7, 1 error)|not run", "trial|not run|0.0% (0/1 on its own tasks)")
	if p := b.Plots()[0]; len(p.Points) != 2 {
		t.Errorf("%d points", len(p.Points))
	} else {
		wantText(t, p.Note, "the 7 tasks", "too few of those tasks: #3 trial / t.")
	}
}

func TestErrorsInRepeatsCountForNothing(t *testing.T) {
	rs := append(outcomes("m", "s", "rf", "rf", "rf"), outcomes("n", "s", "rf", "ee", "rf")...)
	wantTable(t, rs.board(t).passAtK(), "Run|pass@1|pass@2|pass@3", "#1 n / s|50.0%|50.0%|–", "#2 m / s|50.0%|50.0%|50.0%")
	got, err := Compare(Side{rs.all(), "m"}, Side{rs.all(), "n"})
	if err != nil {
		t.Fatal(err)
	}
	wantText(t, got[0].String(), "n minus m: 0.0 points", "n did not finish every repeat of the shared tasks (2 errors)")
}

func TestBrokenTriesAreInTheCostsButNotCompared(t *testing.T) {
	rs := outcomes("m", "s", "re").with(priced)
	rs[0].SetCalls([]bench.Call{{Usage: provider.Usage{Input: 900, Dollars: new(0.5)}, Discarded: true}, {Usage: rs[0].Usage}})
	b := rs.board(t)
	wantText(t, b.leaderboard().text(), "$0.01 ")
	wantText(t, b.costs().text(), "$0.52 ")
}

func TestAnOutagePutsNoOtherPairInThePlaceOfOne(t *testing.T) {
	rs := slices.Concat(outcomes("m", "a", "rf"), outcomes("m", "b", "ee"), outcomes("n", "a", "rf"), outcomes("n", "b", "rr"))
	if got, err := Compare(Side{rs.all(), "m,a"}, Side{rs.all(), "b"}); err == nil || !strings.Contains(err.Error(), "m / b: 2 errors") {
		t.Errorf("%+v, %v", got, err)
	}
	got, err := Compare(Side{rs.all(), "a"}, Side{rs.all(), "b"})
	if err != nil || len(got) != 1 {
		t.Fatalf("%+v, %v", got, err)
	}
	wantText(t, got[0].String(), "m / a and m / b finished no task in common")
}
