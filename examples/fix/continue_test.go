package main

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/agentsmith/agentsmith/internal/test/maintest"
	"github.com/agentsmith/agentsmith/internal/test/testenv"
	"github.com/agentsmith/agentsmith/internal/test/testrepo"
	"github.com/agentsmith/agentsmith/provider/providertest"
)

// asJSON runs cmd with --json, and expects an exit status.
func asJSON(t *testing.T, cmd *exec.Cmd, want int) (r result, log string) {
	t.Helper()
	cmd.Args = append(cmd.Args, "--json")
	stdout, log, status := maintest.Run(t, cmd)
	if err := json.Unmarshal([]byte(stdout), &r); err != nil || status != want {
		t.Fatalf("exit status %d, %v:\n%s%s", status, err, stdout, log)
	}
	return r, log
}

// lastPrompt returns all that the model was sent in its last request, but for the system prompt.
func lastPrompt(model *providertest.Script) string {
	var texts []string
	for _, message := range model.Requests()[len(model.Requests())-1].Messages[1:] {
		texts = append(texts, message.Text)
	}
	return strings.Join(texts, "\n")
}

func TestContinue(t *testing.T) {
	t.Parallel()
	dir, cache := testrepo.New(t, greeting), t.TempDir()
	const question = "Is it for a friend?"
	cmd, model := command(t, dir, []string{respell, `ask_user("` + question + `")`, answer, `edit_file("greeting", "Hello", "Hello!")` + "\n" + answer},
		"A typo", "--test", "grep Hello greeting", "--max-iterations", "1", "--strict", "--env", "WORD=s3cret", "--no-locate")
	cmd.Env = append(cmd.Env, "AGENTSMITH_CACHE="+cache)
	again := func(args ...string) *exec.Cmd { // where the first run began, and with none of its flags
		next := maintest.Command(t, append([]string{"--continue"}, args...)...)
		next.Dir, next.Env = cmd.Dir, cmd.Env
		return next
	}
	first, log := asJSON(t, cmd, notAccepted)
	contains(t, first.Status+first.Patch+log, "stopped", "+Hello", "to continue with a new budget: fix --continue "+first.Run)

	asked, log := asJSON(t, again(), 0)
	contains(t, asked.Status+asked.Patch+log, "question", "+Hello", "Question  "+question, "had --env")
	contains(t, lastPrompt(model), "A typo", respell, "new budget")

	done, _ := asJSON(t, again("Yes.", "--strict", "--branch", "typo"), 0)
	if !done.Accepted || !done.Proven || done.Steps != 1 || done.Tests.Command != "grep Hello greeting" {
		t.Errorf("got %+v", done)
	}
	contains(t, lastPrompt(model), question, "<feedback>\nYes.\n")

	asJSON(t, again(done.Run, "Be louder.", "--branch", "typo"), 0)
	contains(t, testrepo.Shell(t, dir, "git rev-list --count typo; git diff typo~ typo; git status -sb"), "3\n", "-Hello\n+Hello!", "## main\n")

	runs, _ := filepath.Glob(cache + "/repairs/*")
	for _, run := range runs {
		text, err := os.ReadFile(run)
		testenv.Check(t, err)
		contains(t, string(text), "+Hello", "!s3cret")
	}
	if len(runs) != 4 {
		t.Errorf("saved %q", runs)
	}
}

func TestContinueAfterTheFilesHaveChanged(t *testing.T) {
	t.Parallel()
	dir := testrepo.New(t, greeting)
	cmd, _ := command(t, dir, []string{respell + "\n" + answer}, "A typo", "--no-locate", "--branch", "typo")
	first, _ := asJSON(t, cmd, 0)

	files{"greeting": "Hello\n"}.Write(t, dir) // as git apply does
	cmd, model := command(t, dir, []string{`edit_file("greeting", "Hello", "Hi")` + "\n" + answer}, "--continue", first.Run, "Shorter.")
	second, _ := asJSON(t, cmd, 0)
	contains(t, second.Patch+lastPrompt(model), "-Hello\n+Hi", "the user has applied them")

	// The branch would get only what comes on top, and so lose the fix.
	cmd, _ = command(t, dir, nil, "--continue", first.Run, "--branch", "typo")
	if _, log, status := maintest.Run(t, cmd); status != 1 || !strings.Contains(log, "cannot be updated") {
		t.Errorf("status %d:\n%s", status, log)
	}

	greeting.Write(t, dir) // as git restore does
	cmd, _ = command(t, dir, []string{answer}, "--continue", second.Run)
	patch, _ := succeed(t, cmd, dir)
	contains(t, patch, "-Helo\n+Hi")

	files{"greeting": "Ahoy\n"}.Write(t, dir)
	cmd, model = command(t, dir, nil, "--continue", first.Run)
	if _, log, status := maintest.Run(t, cmd); status != 1 || !strings.Contains(log, "no longer applies") || len(model.Requests()) > 0 {
		t.Errorf("status %d:\n%s", status, log)
	}
}

func TestDecline(t *testing.T) {
	t.Parallel()
	const decline = `final_answer("It is spelled so on purpose.\nSee the licence.")`
	cmd, model := command(t, testrepo.New(t, greeting), []string{decline, decline}, "A typo", "--strict", "--no-locate")
	r, log := asJSON(t, cmd, notAccepted)
	contains(t, r.Status+log, "declined", "Result    declined: the model made no change\nReason    It is spelled so on purpose.\n          See the licence.\n")
	contains(t, lastPrompt(model), "If you cannot fix the issue, or nothing should change, edit nothing")
	contains(t, model.Requests()[0].Messages[0].Text, "If you cannot fix the issue")
}

func TestMistypedIDContinuesNoRun(t *testing.T) {
	t.Parallel()
	dir := testrepo.New(t, greeting)
	cmd, _ := command(t, dir, []string{respell + "\n" + answer}, "A typo", "--no-locate")
	first, _ := asJSON(t, cmd, 0)
	cut := first.Run[:len(first.Run)-1]
	for want, args := range map[string][]string{
		"there is no run " + cut + ". The nearest IDs are: " + first.Run: {cut},
		"The nearest IDs are: " + first.Run:                              {first.Run + "x", "Shorter."},
		"two arguments":                                                  {first.Run + " Shorter."},
	} {
		cmd, model := command(t, dir, nil, append([]string{"--continue"}, args...)...)
		if _, log, status := maintest.Run(t, cmd); status != 1 || !strings.Contains(log, want) || len(model.Requests()) > 0 {
			t.Errorf("%q: status %d:\n%s", args, status, log)
		}
	}
}

func TestResemblesID(t *testing.T) {
	const id = "20270102-114353-68344a"
	ids := []string{"20270103-090000-001bcd", id}
	for _, arg := range []string{
		id[:21], id[1:], id[:15], id[:8], id[16:], id + ".", " " + id, id + ".json", "repairs/" + id + ".json", strings.ToUpper(id),
		strings.ReplaceAll(id, "-", ""), "2O27O1O2-114353-68344a", id[:21] + " keep it", "20251111-222222-33",
	} {
		if !resemblesID(arg, ids) {
			t.Errorf("%q is taken for feedback", arg)
		}
	}
	for _, arg := range []string{"", " ", "Yes", "42", "2027", "1000000", "2027-01-02", "v1.2.3", "20270102 is the date", "See 20270102-114353.log", "As in " + id} {
		if resemblesID(arg, ids) {
			t.Errorf("%q is taken for an ID", arg)
		}
	}
	contains(t, errNoRun(id[16:], ids, "").Error(), "are: "+id+", "+ids[0])
}
