package main

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/agentsmith/agentsmith/internal/test/maintest"
	"github.com/agentsmith/agentsmith/internal/test/testbrowser"
	"github.com/agentsmith/agentsmith/internal/test/testenv"
	"github.com/agentsmith/agentsmith/internal/test/testforge"
	"github.com/agentsmith/agentsmith/internal/test/testrepo"
	"github.com/agentsmith/agentsmith/provider/providertest"
)

func script(steps ...string) *providertest.Script {
	model := providertest.New()
	for _, code := range steps {
		model.Say(maintest.Step(code))
	}
	return model
}

// told returns all that the model was sent in its latest request.
func told(model *providertest.Script) string {
	requests := model.Requests()
	var all strings.Builder
	for _, message := range requests[len(requests)-1].Messages {
		all.WriteString(message.Text)
	}
	return all.String()
}

const plot = `
` + "```python" + `
import matplotlib.pyplot as plt
from shop.prices import discount
print(read_file("shop/prices.py", 4, 6))
plt.figure(figsize=(5, 2))
plt.plot(range(21), [discount(500, p) for p in range(21)])
plt.show()
` + "```"

func TestBrowserRepairToABranch(t *testing.T) {
	u, dir, written := newUser(t), filepath.Join(t.TempDir(), "shop"), make(chan struct{})
	testenv.Check(t, os.Rename(testrepo.New(t, shop), dir)) // for the README's picture
	model := providertest.New(plot)
	thought := draft{1, "Thought: I will **plot** the price against the discount. " + hostile + "\n", written}
	for _, code := range []string{"print('''" + hostile + "''')\n" + mend + linger, addTest + explain, document + explain} {
		model.Say(maintest.Step(code))
	}
	u.logIn(start(t, nil, nil, scripted(t, model, thought)...))
	u.locate(dir, issue)
	u.screen("suspects")
	u.send("[name=dollars]", "lots")
	u.sees("[role=alert]", "The budget must be a number")
	u.send("[name=dollars]", "$0.50")

	u.sees("#live strong", "plot") // before the reply is whole
	u.sees("#events", "up to $0.5", "The tests pass")
	u.open("/jobs") // it goes on without its page
	u.sees("#jobs", "Running")
	close(written)
	u.sees("#jobs", "1 step", "$0.00")
	u.Click("#jobs a")
	u.sees("#live .output", "still here", hostile)
	u.sees("#live .code", "time.sleep")
	u.sees("#step-1", "percent // 10", hostile)
	u.Await("document.querySelector('#step-1 img').naturalWidth > 100", "true")
	u.sees("#meter", "1 step", "$0.00")
	u.screen("running")

	u.Click("#state button")
	u.sees("#state", "Stopped")
	u.sees("#events", "You stopped this round")
	live := u.Eval(testbrowser.Texts("#events > li"))
	u.screen("stopped")
	u.Do(chromedp.Reload())
	u.Await(testbrowser.Texts("#events > li"), live)
	u.send("#feedback", "")
	u.sees("#state", "Accepted")
	u.screen("accepted")

	u.Click("#to-review")
	u.sees(".added", "// 100", "test_ten")
	u.sees(".deleted", "// 10")
	u.sees("#proof", "Proven", "Fails before, passes after", "test_ten", "0 != 450")
	u.screen("review")
	testrepo.Shell(t, dir, "touch later; git add later; git commit -qm later") // the patch was not tested with this
	u.Do(chromedp.SendKeys(chromedp.CSS("#feedback"), "Say how it rounds."))
	u.send("#name", "main")
	u.sees("[role=alert]", "there is a branch main already")
	u.send("#name", "fix-discount")
	u.sees("#branch", "round 2", "git switch")

	u.Await("document.querySelector('#feedback').value", "Say how it rounds.") // it has outlasted the new page
	u.Click("#next button")
	u.sees("#events", "Round 3", "Say how it rounds.")
	u.sees("#state", "Accepted")
	testrepo.Contains(t, told(model), "makes an item free", "still here", "Say how it rounds.")
	u.Click("#to-review")
	u.send("#name", "fix-discount")
	u.sees("#branch", "round 3")
	u.screen("review-with-a-branch")
	testrepo.Contains(t, testrepo.Shell(t, dir, "git log -2 --first-parent --format=%s fix-discount; git diff main fix-discount; git status -s"),
		"Divide a percentage by 100", "rounded up", "// 100", "!M shop")
	_, patch := u.get(t, u.Eval("document.querySelector('[download]').getAttribute('href')"))
	testrepo.Contains(t, testrepo.Pipe(t, dir, patch, "git apply && python3 -m unittest 2>&1"), "Ran 2 tests", "OK")
	u.Click(".rounds a")
	u.sees("main", "You stopped this round", "// 100", "!test_ten")

	u.open("/")
	u.sees("#jobs", "A discount of 10%", "Accepted", "Proven", "4 steps", "branch fix-discount", "$0.0")
	u.screen("home")
}

func TestBrowserFromAnIssuesURLToAPullRequest(t *testing.T) {
	u, site := newUser(t), testforge.Gitea(t, "")
	alice := site.User(t, "alice")
	remote := site.PrivateRepo(t, alice, "shop", testrepo.New(t, shop))
	url := remote.Issue(t, alice, "A discount of 10% makes an item free", "discount(500, 10) gives 0.", "It should give 450.")
	model := script(`print(run_command("env; cat .git/config"))`+"\n"+mend, explain, addTest+explain)
	u.logIn(start(t, nil, []string{"GITEA_URL=" + site.URL, "GITEA_TOKEN=" + alice.Token}, scripted(t, model)...))

	u.send("#source", strings.Replace(remote.URL, "://", "://alice:hunter22@", 1))
	u.sees("[role=alert]", "refuses the login")
	u.sees("html", "!hunter22")
	u.screen("clone-refused")
	u.Click("[action$=update] button")
	u.send("#issue", url)
	u.sees("#task", "It should give 450.", url)
	u.send("[name=model]", "scripted")
	u.sees("#state", "Accepted")
	u.Click("#to-review")
	u.sees("#proof", "!Proven")
	u.Click("[action$=pull] button")
	u.sees("#pull", "Draft pull request 2", "round 1")

	u.send("#feedback", "Add a test.")
	u.sees("#events", "Round 2")
	u.sees("#state", "Accepted")
	u.Click("#to-review")
	u.Click("[action$=pull] button")
	u.sees("#pull", "Pull request 2", "round 2")
	u.screen("pull-request")
	pulls := remote.Pulls(t)
	if len(pulls) != 1 || pulls[0].Draft {
		t.Fatalf("the forge has %+v", pulls)
	}
	testrepo.Contains(t, pulls[0].Body, "#1", "test_ten", "3 steps")
	_, page := u.get(t, "/jobs/1")
	u.stop()
	for name, content := range testrepo.Read(t, u.data) {
		if strings.Contains(content+page+told(model), alice.Token) || strings.Contains(content, "hunter22") {
			t.Errorf("a secret is in %s, in the page or with the model", name)
		}
	}
}

func TestBrowserRestartInTheMiddleOfAJob(t *testing.T) {
	u, model := newUser(t), script(mend, linger, addTest+explain)
	flags := scripted(t, model)
	first := start(t, nil, nil, flags...)
	u.logIn(first)
	u.locate(testrepo.New(t, shop), issue)
	u.send("[name=model]", "scripted")
	u.sees("#live .output", "still here")
	spent := u.Eval(testbrowser.Text("#meter"))
	first.killed()
	u.Await("document.querySelector('#offline').hidden", "false")

	u.server = start(t, first, nil, flags...)
	u.sees("#state", "Interrupted") // in the tab that was open, with its cookie
	u.sees("#events", "cut short", "time.sleep", "The work so far is kept")
	u.sees("#meter", spent)
	u.screen("interrupted")
	if copies, _ := filepath.Glob(filepath.Join(u.tmp, "agentsmith-job-*")); len(copies) > 0 {
		t.Errorf("the killed job has left %s", copies)
	}
	first.base = u.base
	if status, _ := first.get(t, "/"); status != http.StatusUnauthorized {
		t.Errorf("the old token got status %d", status)
	}
	u.Click("#to-review")
	u.sees(".added", "// 100")
	u.sees("#proof", "No test has been run")
	u.send("#feedback", "")
	u.sees("#state", "Accepted")
	u.Click("#to-review")
	u.sees(".added", "// 100", "test_ten")
	u.sees("#proof", "Proven")
	testrepo.Contains(t, told(model), "makes an item free", `edit_file("shop/prices.py"`)
}

func TestBrowserAtTheDailyCap(t *testing.T) {
	u, model := newUser(t), script(mend, explain)
	u.logIn(start(t, nil, nil, append(scripted(t, model), "--daily-cap", "0.0001")...))
	u.locate(testrepo.New(t, shop), issue)
	u.send("[name=model]", "scripted")
	u.sees("#state", "Daily cap")
	u.sees("#to-review", "so far")

	u.open("/repos/1")
	u.send("#issue", "total is too low")
	u.sees("#next", "The daily cap of $0.0001 is reached")
	u.send("[name=model]", "scripted")
	u.sees(".ended", "The daily cap of $0.0001 is reached", "--daily-cap")
	u.Await("document.querySelector('#suspects .source').checkVisibility()", "true")
	u.screen("capped")
	if n := len(model.Requests()); n != 1 {
		t.Errorf("the model got %d requests", n)
	}
}
