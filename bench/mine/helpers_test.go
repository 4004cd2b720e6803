//go:build linux

package mine_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/agentsmith/agentsmith/bench"
	"github.com/agentsmith/agentsmith/bench/mine"
	"github.com/agentsmith/agentsmith/bench/swebench"
	"github.com/agentsmith/agentsmith/internal/test/testbox"
	"github.com/agentsmith/agentsmith/internal/test/testenv"
	"github.com/agentsmith/agentsmith/internal/test/testrepo"
	"github.com/agentsmith/agentsmith/internal/tools/must"
	"github.com/agentsmith/agentsmith/sandbox"
)

func TestMain(m *testing.M) {
	cache := must.Get(os.MkdirTemp("", "cache"))
	defer os.RemoveAll(cache)
	os.Setenv("AGENTSMITH_CACHE", cache)
	os.Setenv("GOMODCACHE", filepath.Join(cache, "mod"))
	for name, text := range (files{
		"example.com/shop@v1.0.0/shop.go": "a release", "example.com/shop/v2@v2.0.0/shop.go": "a release", "cache/vcs/0a1b/packed-refs": "a release",
		"cache/download/example.com/shop/@v/v1.0.0.zip": "a release", "example.com/shopping@v1.0.0/a.go": "a dependency",
		"cache/download/example.com/shopping/@v/v1.0.0.mod": "its download",
	}) {
		path := filepath.Join(cache, "mod", name)
		must.Do(errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(text+"\n"), 0o644)))
	}
	m.Run()
}

type files = testrepo.Files

// A task is a row as a user's program would read it.
type task struct {
	ID         string   `json:"instance_id"`
	Repo       string   `json:"repo"`
	Created    string   `json:"created_at"`
	Statement  string   `json:"problem_statement"`
	Source     string   `json:"statement_source"`
	Issues     []string `json:"issue_urls"`
	Flags      []string `json:"flags"`
	Patch      string   `json:"patch"`
	TestPatch  string   `json:"test_patch"`
	FailToPass []string `json:"FAIL_TO_PASS"`
	PassToPass []string `json:"PASS_TO_PASS"`
}

// A project is a repository and the options that mine it.
type project struct {
	t *testing.T
	mine.Options
	commits  int
	outcomes []mine.Outcome
	notes    string
}

func newProject(t *testing.T, test string, first files) *project {
	p := &project{t: t}
	p.Options = mine.Options{
		Repo: testrepo.New(t, first), Test: test, Output: filepath.Join(t.TempDir(), "tasks.jsonl"), Opener: testbox.Rlimit(t).Opener,
		Getenv:   func(string) string { return "" },
		OnCommit: func(o mine.Outcome, _ mine.Summary) { p.outcomes = append(p.outcomes, o) },
		Notify:   func(note string) { p.notes += note + "\n" },
	}
	return p
}

func (p *project) shell(script string) string {
	p.t.Helper()
	return testrepo.Shell(p.t, p.Repo, script)
}

// commit commits some files, each time a day later in January 2025.
func (p *project) commit(message string, changed files) {
	p.t.Helper()
	changed.Write(p.t, p.Repo)
	p.commits++
	testrepo.Pipe(p.t, p.Repo, message, fmt.Sprintf("git add -A && git commit -qF - --date 2025-01-%02dT12:00:00Z", p.commits))
}

func (p *project) mine() mine.Summary {
	p.t.Helper()
	p.outcomes = nil
	summary, err := mine.Run(p.t.Context(), p.Options)
	testenv.Check(p.t, err)
	return summary
}

func (p *project) tasks() (tasks []task) {
	p.t.Helper()
	data, err := os.ReadFile(p.Output)
	if err != nil {
		p.t.Fatalf("%v: %+v", err, p.outcomes)
	}
	for line := range strings.Lines(string(data)) {
		var row task
		testenv.Check(p.t, json.Unmarshal([]byte(line), &row))
		tasks = append(tasks, row)
	}
	return tasks
}

// tested returns the subjects of the commits whose tests the last run has run.
func (p *project) tested() (subjects []string) {
	for _, o := range p.outcomes {
		if o.Tested {
			subjects = append(subjects, o.Subject)
		}
	}
	return subjects
}

func (p *project) suite() *swebench.Suite {
	return must.Get(swebench.Load(p.t.Context(), p.Output, swebench.Options{Opener: p.Opener, Config: p.Config, Repos: p.Repo}))
}

// expect grades a patch, and compares the verdict's status and kind.
func (p *project) expect(row task, patch, want string) bench.Verdict {
	p.t.Helper()
	v, err := p.suite().Grade(p.t.Context(), bench.Submission{TaskID: row.ID, Solution: patch})
	testenv.Check(p.t, err)
	if got := strings.TrimSpace(string(v.Status) + " " + v.Kind); got != want {
		p.t.Errorf("got %s, want %s: %s\n%s", got, want, v.Reason, v.Log)
	}
	return v
}

// inSandbox returns what a script prints in the sandbox that an agent gets.
func (p *project) inSandbox(row task, script string) string {
	p.t.Helper()
	problem := must.Get(p.suite().Prepare(p.t.Context(), bench.Setup{TaskID: row.ID}))
	defer problem.Close() //nolint:errcheck // the output is in hand by then
	return must.Get(problem.Sandbox.Run(p.t.Context(), sandbox.Command{Args: []string{"bash", "-c", script}, Merge: true})).Output
}

func same[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func newFile(name, line string) string {
	return "diff --git a/" + name + " b/" + name + "\nnew file mode 100644\n--- /dev/null\n+++ b/" + name + "\n@@ -0,0 +1 @@\n+" + line + "\n"
}

// runScripts is a test runner that starts in no time. Each script in tests is a test.
const runScripts = `for f in tests/*.sh; do if sh "$f"; then echo "PASSED $f::all"; else echo "FAILED $f::all"; code=1; fi; done; exit ${code-0}`

func newScripts(t *testing.T) *project {
	return newProject(t, runScripts, files{"tests/old.sh": "true\n", "README.md": "Scripts.\n"})
}

// feature returns a script and the test that needs it.
func feature(name string) files {
	return files{name + ".sh": "echo " + name + "\n", "tests/" + name + ".sh": "sh " + name + ".sh\n"}
}
