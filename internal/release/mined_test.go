package release

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/agentsmith/agentsmith/bench"
	"github.com/agentsmith/agentsmith/bench/locbench"
	"github.com/agentsmith/agentsmith/bench/mine"
	"github.com/agentsmith/agentsmith/bench/swebench"
	"github.com/agentsmith/agentsmith/internal/test/testenv"
	"github.com/agentsmith/agentsmith/internal/test/testrepo"
	"github.com/agentsmith/agentsmith/sandbox/rlimit"
)

// shopHistory makes the very commits from which the samples were mined.
const shopHistory = `
export GIT_AUTHOR_NAME=Ann GIT_AUTHOR_EMAIL=ann@example.com GIT_AUTHOR_DATE=2026-03-01T10:00:00Z
export GIT_COMMITTER_NAME=Ann GIT_COMMITTER_EMAIL=ann@example.com GIT_COMMITTER_DATE=2026-03-01T10:00:00Z
git init -q -b main shop && cd shop
printf 'def boxes(units):\n    return units // 6\n' > orders.py
printf 'import unittest, orders\n\nclass T(unittest.TestCase):\n    def test_full(self): assert orders.boxes(12) == 2\n' > test_orders.py
git add . && git commit -qm 'Count boxes'
printf '# Six units fit.\n' >> orders.py
printf '    def test_none(self): assert orders.boxes(0) == 0\n' >> test_orders.py
git commit -qam 'Say what fits'
printf 'def boxes(units):\n    return (units + 5) // 6\n# Six units fit.\n' > orders.py
printf '    def test_part(self): assert orders.boxes(13) == 3\n' >> test_orders.py
git commit -qam 'Fix that 13 units get 2 boxes, not 3'`

// miningOptions are those under which the samples were mined.
func miningOptions(t *testing.T, output string) mine.Options {
	dir := t.TempDir()
	testrepo.Shell(t, dir, shopHistory)
	return mine.Options{Repo: filepath.Join(dir, "shop"), Test: "python3 -m unittest", Output: output, NoIssues: true, Opener: rlimit.Options{}}
}

// A task's hash covers all that was read of its row, and stored results are found by it.
func TestMinedTasksVersion1(t *testing.T) {
	check := func(hash string, suite bench.Suite, err error) {
		t.Helper()
		testenv.Check(t, err)
		list, err := suite.List(t.Context(), bench.Query{})
		testenv.Check(t, err)
		task := list.Tasks[0]
		got := fmt.Sprintln(len(list.Tasks), task.ID, task.Group, task.Created.Format(time.RFC3339), task.Hash)
		if want := fmt.Sprintln("1 shop-d57602c7346f shop 2026-03-01T10:00:00Z", hash); got != want {
			t.Errorf("%s: got %swant %s", list.Name, got, want)
		}
	}
	repairs, err := swebench.Load(t.Context(), "testdata/mined-1.jsonl", swebench.Options{})
	check("f2f35c87cafccd35", repairs, err)
	for _, sample := range []string{"testdata/mined-1.jsonl", "testdata/chats-1/test-tasks.jsonl"} { // the second is untested
		places, err := locbench.Load(t.Context(), sample, locbench.Options{})
		check("3236d89532ffb115", places, err)
	}
}

func TestMiningGoesOnFromVersion1(t *testing.T) {
	output := scratch(t, "mined-1.jsonl")
	testenv.Check(t, os.WriteFile(output+".rejected", read(t, "mined-1.jsonl.rejected"), 0o600))
	before, options := testrepo.Read(t, filepath.Dir(output)), miningOptions(t, output)
	options.OnCommit = func(o mine.Outcome, _ mine.Summary) {
		if o.Tested {
			t.Errorf("%q is tested again", o.Subject)
		}
	}
	summary, err := mine.Run(t.Context(), options)
	if err != nil || summary.Tasks != 1 || summary.Added != 0 || summary.Rejected["no_failing_test"] != 1 {
		t.Errorf("got %+v, %v", summary, err)
	}
	if after := testrepo.Read(t, filepath.Dir(output)); !maps.Equal(before, after) {
		t.Errorf("the files are now %q", after)
	}
}
