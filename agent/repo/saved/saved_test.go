package saved_test

import (
	"fmt"
	"log"
	"os"
	"path/filepath"
	"testing"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/agent/repo/saved"
	"github.com/agentsmith/agentsmith/internal/test/testenv"
	"github.com/agentsmith/agentsmith/internal/test/testrepo"
	"github.com/agentsmith/agentsmith/provider"
)

func Example() {
	folder, _ := os.MkdirTemp("", "")
	defer os.RemoveAll(folder)
	runs := saved.Dir(folder)

	// A program does this from [repo.Issue.OnStep], and at the end.
	run := saved.Run{Repo: "/src/shop", Issue: "The total is wrong.", Trajectory: agent.Result{Usage: provider.Usage{Input: 900}}}
	if err := runs.Save(&run); err != nil {
		log.Fatal(err)
	}

	earlier, err := runs.Latest("/src/shop", "")
	if err != nil {
		log.Fatal(err)
	}
	next, issue := earlier.Continue("Keep the old signature.")
	fmt.Println(issue.Text, issue.Feedback, next.Spent().Input)
	// Output: The total is wrong. Keep the old signature. 900
}

func TestFeedbackLastsUntilTheModelHasReplied(t *testing.T) {
	runs := saved.Dir(t.TempDir())
	var run saved.Run
	for _, c := range []struct {
		says, want string
		steps      int
	}{{"Use v2.", "Use v2.", 0}, {"", "Use v2.", 0}, {"Use v2.", "Use v2.", 0}, {"Add a test.", "Use v2.\n\nAdd a test.", 1}, {"", "", 0}} {
		next, issue := run.Continue(c.says)
		if issue.Feedback != c.want {
			t.Errorf("for %q the model reads %q, want %q", c.says, issue.Feedback, c.want)
		}
		next.Trajectory.Steps = make([]agent.Step, c.steps)
		testenv.Check(t, runs.Save(&next))
		var err error
		run, err = runs.Load(next.ID)
		testenv.Check(t, err)
	}
}

func TestARunThatHasEndedIsOneFile(t *testing.T) {
	runs := saved.Dir(t.TempDir())
	var run saved.Run
	for i, verdict := range []string{"", "", "accepted", ""} {
		run.Verdict, run.Trajectory.Steps = verdict, append(run.Trajectory.Steps, agent.Step{Number: i + 1})
		testenv.Check(t, runs.Save(&run))
		got, err := runs.Latest("", "")
		testenv.Check(t, err)
		files := testrepo.Read(t, string(runs))
		if steps := got.Trajectory.Steps; len(steps) != i+1 || steps[i].Number != i+1 || (len(files) == 1) != (verdict != "") {
			t.Errorf("save %d has left %d steps in %d files", i, len(steps), len(files))
		}
	}
}

func TestLatest(t *testing.T) {
	runs := saved.Dir(filepath.Join(t.TempDir(), "runs"))
	for i, run := range []saved.Run{{Repo: "a", Dir: "home"}, {Repo: "a"}, {Repo: "b", Dir: "a"}, {Repo: "c"}} {
		run.ID, run.Issue = fmt.Sprintf("20270101-00000%d-000aaa", i), fmt.Sprint(i)
		testenv.Check(t, runs.Save(&run))
	}
	for place, want := range map[[2]string]string{{"a", ""}: "1", {"a", "a"}: "2", {"home", "home"}: "0", {"home", ""}: ""} {
		if run, err := runs.Latest(place[0], place[1]); run.Issue != want || (err != nil) != (want == "") {
			t.Errorf("%q: got run %q, %v", place, run.Issue, err)
		}
	}
	if info, err := os.Stat(string(runs)); err != nil || info.Mode().Perm()&0o077 != 0 {
		t.Errorf("others can read the runs: %v, %v", info.Mode(), err)
	}
}

func TestUnreadableRunIsNotPassedOver(t *testing.T) {
	const id = "20990101-000000-000aaa"
	for text, want := range map[string]string{`{"version": 3}`: "upgrade", `{}`: "no version", `{"version": 1, "repo`: "unexpected end"} {
		runs := saved.Dir(t.TempDir())
		testenv.Check(t, runs.Save(&saved.Run{Repo: "a"}))
		testrepo.Files{id + ".json": text}.Write(t, string(runs))
		_, err := runs.Latest("a", "")
		testrepo.Contains(t, fmt.Sprint(err), id, want)
	}
	_, err := saved.Dir(t.TempDir()).Load("../" + id)
	testrepo.Contains(t, fmt.Sprint(err), "not the ID")
}
