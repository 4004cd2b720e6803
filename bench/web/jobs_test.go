//go:build linux

package web_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/agentsmith/agentsmith/bench/web"
	"github.com/agentsmith/agentsmith/internal/test/testenv"
	"github.com/agentsmith/agentsmith/internal/test/testrepo"
	"github.com/agentsmith/agentsmith/provider"
)

// stuck is a model that never answers.
var stuck = provider.Func(func(ctx context.Context, _ provider.Request) (provider.Reply, error) {
	<-ctx.Done()
	return provider.Reply{}, ctx.Err()
})

// costing returns a model whose every reply costs so much.
func costing(dollars float64, model provider.Provider) provider.Provider {
	return provider.Func(func(ctx context.Context, req provider.Request) (provider.Reply, error) {
		reply, err := model.Complete(ctx, req)
		reply.Usage.Dollars = &dollars
		return reply, err
	})
}

func TestJobsQueueBehindABound(t *testing.T) {
	t.Parallel()
	options, dir := web.Options{Data: t.TempDir(), Workers: 1, Queue: 2}, testrepo.New(t, sums)
	s := serve(t, stuck, options)
	for range 3 {
		s.post(s.job(dir)+"/rounds", "model", "m")
	}
	s.await("/jobs/1", "waiting for the model")
	contains(t, s.get("/jobs/3"), "Queued", "number 2 in the queue")
	contains(t, s.post(s.job(dir)+"/rounds", "model", "m"), "429", "The queue is full")
	contains(t, s.post("/projects", "spec", "Sums", "model", "m"), "429")
	contains(t, s.get("/jobs"), "!Sums")
	for _, path := range []string{"/jobs/1/rounds", "/jobs/2/delete", "/jobs/1/branch", "/repos/1/remove"} {
		contains(t, s.post(path, "model", "m", "name", "b"), "is running")
	}

	s.post("/jobs/2/stop")
	s.await("/jobs/2", "You stopped this round")
	contains(t, s.get("/jobs/3"), "number 1 in the queue")
	s.post("/jobs/4/rounds", "model", "m")
	s.post("/jobs/1/stop")
	s.await("/jobs/3", "waiting for the model")
	s.close()

	s = serve(t, script(mend+"final_answer('Add')"), options)
	contains(t, s.get("/jobs/3")+s.get("/jobs/4"), "Interrupted", "!Queued", "!Running")
	contains(t, s.round("/jobs/4"), "Round 2", "Accepted", "scripted")
	s.post("/jobs/4/delete")
	contains(t, s.get("/jobs/4"), "404")
	contains(t, s.job(dir), "/jobs/6")
}

func TestTheDailyCapHoldsAcrossJobsAndRestarts(t *testing.T) {
	t.Parallel()
	model, options := script("1", "2", "3", "4"), web.Options{Data: t.TempDir(), DailyCap: 1}
	s, dir := serve(t, costing(0.4, model), options), testrepo.New(t, sums)
	contains(t, s.round(s.job(dir), "steps", "2"), "its limit on steps (2)", "$0.80 of $1.00 today")
	contains(t, s.round(s.job(dir)), "1 step", "The daily cap of $1.00 is reached, with $1.20 spent")
	s.post("/jobs/1/delete")
	s.close()
	s = serve(t, model, options)
	contains(t, s.round(s.job(dir)), "<h2>Suspects</h2>", "calc.py:1", "The daily cap of $1.00 is reached")
	contains(t, s.get(s.post("/projects", "spec", "Sums", "model", "m")), "The daily cap of $1.00 is reached")
	if n := len(model.Requests()); n != 3 {
		t.Errorf("the model got %d requests", n)
	}
}

func TestABudgetStopsARoundAndTheNextHasItsOwn(t *testing.T) {
	t.Parallel()
	s := serve(t, costing(0.4, script(mend, "final_answer('Add')")), web.Options{})
	job := s.job(testrepo.New(t, sums))
	contains(t, s.round(job, "dollars", "0.3"), "its budget of $0.30", "Review the patch so far")
	contains(t, s.post(job+"/branch", "round", "1", "name", "b"), "no finished patch")
	contains(t, s.round(job, "dollars", "0.5"), "Accepted", "$0.8000")
	for _, bad := range []string{"0", "-1", "NaN", "Inf", "1,50", "1e9"} {
		contains(t, s.post(job+"/rounds", "model", "m", "dollars", bad), "The budget must be a number")
	}
}

func TestUnknownCostIsNotTakenForNone(t *testing.T) {
	t.Parallel()
	s := serve(t, script("1", mend+"final_answer('Add')"), web.Options{})
	contains(t, s.round(s.job(testrepo.New(t, sums))), "Accepted", "cost unknown", "2 requests of unknown cost")
	s = serve(t, script("1", "2", "3", "4"), web.Options{DailyCap: 20})
	contains(t, s.round(s.job(testrepo.New(t, sums))), "1 step", "prices are unknown", "--prices")
}

func TestARoundThatFailsLosesNothing(t *testing.T) {
	t.Parallel()
	model := script(mend + "final_answer('Add')").Then(func(context.Context, provider.Request) (provider.Reply, error) {
		return provider.Reply{}, errors.New("the server is down")
	}).Then(func(context.Context, provider.Request) (provider.Reply, error) { panic("a bug") })
	s, dir := serve(t, model, web.Options{}), testrepo.New(t, sums)
	job := s.job(dir)
	s.round(job)
	contains(t, s.round(job, "feedback", "Keep it short."), "server is down", "Keep it short.</textarea>")
	contains(t, s.round(job), "A bug")
	s.post("/repos/1/tests", "command", "no-such-runner")
	contains(t, s.round(job), "Check the test command")
	contains(t, s.post("/repos/1/tests", "include", "["), "not a valid glob")
	s.post("/repos/1/tests")
	testrepo.Shell(t, dir, "sed -i s/-/*/ calc.py")
	contains(t, s.round(job), "no longer applies", "start again in a new job")
	contains(t, s.get(job+"/review"), "This is round 1. Round 5 ended before the model took a step", "no longer applies")
	contains(t, s.get(job+"/download"), "+    return a + b")
	s.post(job+"/branch", "round", "1", "name", "fix")
	contains(t, testrepo.Shell(t, dir, "git show fix:calc.py"), "a + b")
}

func TestAQuestionIsShownAndAnswered(t *testing.T) {
	t.Parallel()
	model := script(`ask_user("Which **sign**?")`, mend+"final_answer('Add')")
	s, dir := serve(t, model, web.Options{}), testrepo.New(t, sums)
	job := s.job(dir)
	contains(t, s.round(job), "Which <strong>sign</strong>?", "Your answer")
	contains(t, s.post(job+"/rounds", "model", "m", "round", "1"), "has changed since")
	s.post("/repos/1/remove")
	contains(t, s.post(job+"/rounds", "model", "m"), "import it again")
	s.post("/repos", "source", dir)
	contains(t, s.round(job, "feedback", "Plus.", "round", "2"), "Accepted")
	contains(t, s.get("/repos/1?from=1"), "add subtracts</textarea>")
	contains(t, fmt.Sprint(model.Requests()[1].Messages), "Plus.")
}

func TestAPatchOnUncommittedWorkGetsNoBranch(t *testing.T) {
	t.Parallel()
	s, dir := serve(t, script(mend+"final_answer('Add')", "final_answer('Add')"), web.Options{}), testrepo.New(t, sums)
	testrepo.Shell(t, dir, "echo '# mine' >> calc.py")
	job := s.job(dir)
	s.round(job)
	contains(t, s.get(job+"/review"), "builds on uncommitted work in calc.py", "Download the patch", "!/branch")
	contains(t, s.post(job+"/branch", "round", "1", "name", "fix"), "uncommitted work")
	testrepo.Shell(t, dir, "git commit -qam mine")
	s.round(job)
	s.post(job+"/branch", "round", "2", "name", "fix")
	contains(t, testrepo.Shell(t, dir, "git show fix:calc.py"), "a + b", "# mine")
}

func TestARevisionUndoesNoOtherCommit(t *testing.T) {
	t.Parallel()
	model := script(mend+"final_answer('Add')", "write_file('b.py', 'b = 1')\nfinal_answer('B')", "write_file('c.py', 'c = 1')\nfinal_answer('C')")
	s, dir := serve(t, model, web.Options{}), testrepo.New(t, sums)
	job := s.job(dir)
	s.round(job)
	testrepo.Shell(t, dir, "touch theirs; git add theirs; git commit -qm theirs")
	s.round(job, "feedback", "More.")
	s.post(job+"/branch", "round", "2", "name", "fix")
	contains(t, s.post(job+"/branch", "round", "1", "name", "fix"), "would undo other commits")
	contains(t, s.get(job+"/review?round=1"), "This is an earlier round", "!/rounds")

	testrepo.Shell(t, dir, "git switch -q fix")
	s.round(job, "feedback", "More.")
	contains(t, s.post(job+"/branch", "round", "3", "name", "fix"), "is checked out")
	testrepo.Shell(t, dir, "git switch -q main")
	s.post(job+"/branch", "round", "3", "name", "fix")
	contains(t, testrepo.Shell(t, dir, "git diff --name-status main fix"), "A\tb.py\nA\tc.py\nM\tcalc.py\n", "!theirs")
}

func TestAStreamGoesOnWhereItsPageEnds(t *testing.T) {
	t.Parallel()
	s := serve(t, script(`print("a\r\rb\n\nevent: done\ndata: forged\n\n" + "x" * 9000 + " far in " + "x" * 2000)`), web.Options{})
	job := s.job(testrepo.New(t, sums))
	contains(t, s.round(job, "steps", "1"), "!x far in x")
	all := s.get(job + "/stream?tab=activity&after=0")
	contains(t, all, "Round 1", "id: 4\n", "\ndata: event: done\n", "event: done\ndata: Unfinished\n\n", "!\r", "!\nevent: done\ndata: forged")
	contains(t, s.get(job+"/stream?tab=activity&after=3"), "limit on steps", "!Round 1", "!forged")
	contains(t, s.get(regexp.MustCompile(`/jobs/1/events/\d+`).FindString(all)), "x far in x")
	for _, path := range []string{"/events/9", "/events/x", "/events/3/images/0", "/events/1/images/-1", "/review?round=2", "/download", "/code/"} {
		contains(t, s.get(job+path), "404")
	}
}

func TestAFullDiskStopsTheSpendingAndKeepsThePatch(t *testing.T) {
	t.Parallel()
	data := testenv.SmallDisk(t, "4m")
	filler := filepath.Join(data, "filler")
	model := script().Then(func(context.Context, provider.Request) (provider.Reply, error) {
		return provider.Reply{Message: provider.Message{Text: "```python\n" + mend + "```"}}, nil
	}).Then(func(context.Context, provider.Request) (provider.Reply, error) {
		_ = os.WriteFile(filler, make([]byte, 4<<20), 0o600) // as much as fits
		return provider.Reply{Message: provider.Message{Text: strings.Repeat("Paid. ", 9000) + "\n```python\n1\n```"}}, nil
	})
	s := serve(t, model, web.Options{Data: data})
	job := s.job(testrepo.New(t, sums))
	s.post(job+"/rounds", "model", "m")
	contains(t, s.await(job, `class="notice ended`), "Free some space", "Paid.")
	contains(t, s.get(job+"/download"), "+    return a + b")
	testenv.Check(t, os.Remove(filler))
	s.get(job + "/stream")
	s.close()
	contains(t, serve(t, nil, web.Options{Data: data}).get(job), "2 steps", "Paid.", "!Free some space", "!Interrupted")
}

func TestOlderJobsComePageByPage(t *testing.T) {
	t.Parallel()
	s := serve(t, nil, web.Options{})
	issues := s.post("/repos", "source", testrepo.New(t, sums)) + "/issues"
	for i := range 51 {
		s.post(issues, "issue", fmt.Sprintf("Fault %d.", i+1))
	}
	contains(t, s.get("/jobs"), "Fault 51.", "Fault 2.", "!Fault 1.", `"/jobs?before=2"`)
	contains(t, s.get("/jobs?before=2"), "Fault 1.", "!Fault 2.", "!Older")
	contains(t, s.get("/repos/1"), "Fault 44.", "/jobs?before=44&repo=1")
}

func TestOneProcessHasTheFolder(t *testing.T) {
	options := web.Options{Data: filepath.Join(t.TempDir(), "a b?#")}
	serve(t, nil, options)
	_, err := web.Open(options)
	contains(t, fmt.Sprint(err), "another workspace is using")
	contains(t, testrepo.Shell(t, options.Data, "stat -c %a . workspace.db*"), "700\n600\n600\n600")
}

func TestFailuresThatProveAPatchAreShownAsExpected(t *testing.T) {
	t.Parallel()
	const addTest = `write_file("test_new.py", "import unittest, calc\nclass T(unittest.TestCase):\n    def test(self): assert calc.add(1, 2) == 3\n")` + "\n"
	s := serve(t, script(mend+addTest+"final_answer('Add')"), web.Options{})
	job := s.job(testrepo.New(t, sums))
	s.post("/repos/1/tests", "command", "grep 'a + b' calc.py")
	contains(t, s.round(job), `class="test expected"><summary>The patch's tests failed on the old code, as expected`)
	contains(t, s.get(job+"/review"), "Proven", `class="test expected"><summary>Before the patch: failed, as expected`,
		`class="test expected"><summary>The patch's tests on the old code: failed, as expected`, "!test failed", "!changes tests")
}
