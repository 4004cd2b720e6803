//go:build linux

package mine_test

import (
	"context"
	"errors"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/agentsmith/agentsmith/bench"
	"github.com/agentsmith/agentsmith/bench/locbench"
	"github.com/agentsmith/agentsmith/bench/mine"
	"github.com/agentsmith/agentsmith/bench/swebench"
	"github.com/agentsmith/agentsmith/internal/test/testenv"
	"github.com/agentsmith/agentsmith/internal/test/testforge"
	"github.com/agentsmith/agentsmith/internal/test/testrepo"
	"github.com/agentsmith/agentsmith/internal/tools/must"
)

func (p *project) reasons() map[string]mine.Reason {
	reasons := map[string]mine.Reason{}
	for _, o := range p.outcomes[:len(p.outcomes)-1] { // the last is the first commit
		reasons[o.Subject] = o.Reason
	}
	return reasons
}

func TestEachCommitHasItsReason(t *testing.T) {
	t.Parallel()
	p := newScripts(t)
	p.Setup = "[ ! -e unbuildable.sh ]"
	state := t.TempDir()
	p.Config.Write = []string{state}
	p.commit("docs", files{"README.md": "More.\n", "tests/more.sh": "true\n"})
	p.commit("untested", files{"plain.sh": "true\n"})
	p.commit("tidied", files{"plain.sh": "true # so\n", "tests/plain.sh": "sh plain.sh\n"})
	p.commit("first try", feature("a"))
	p.shell("git revert --no-edit HEAD")
	p.commit("second try", feature("a"))
	p.commit("set-up fails", feature("unbuildable"))
	p.shell("git rm -q unbuildable.sh tests/unbuildable.sh")
	p.commit("mend the set-up", nil)
	// With the fix, this test passes only the first time.
	p.commit("flaky", files{"once.sh": "mkdir " + state + "/seen\n", "tests/once.sh": "[ -e last.sh ] || sh once.sh\n"})
	many := feature("many")
	for i := range 100 {
		many["data/"+strings.Repeat("x", i+1)] = ""
	}
	p.commit("many files", many)
	p.commit("long", files{"last.sh": strings.Repeat("true\n", 200_000), "tests/last.sh": "true\n"})

	summary := p.mine()
	same(t, "reasons", p.reasons(), map[string]mine.Reason{
		"docs": mine.NoCode, "untested": mine.NoTests, "tidied": mine.NoFailingTest, "first try": mine.Duplicate,
		`Revert "first try"`: mine.NoFailingTest, "second try": "", "set-up fails": "", "mend the set-up": mine.CannotRun,
		"flaky": mine.Flaky, "many files": mine.TooLarge, "long": mine.TooLarge,
	})
	testrepo.Contains(t, summary.String(), "12 of 12", "2, of which 2 are new", "2 no_failing_test, 2 too_large, 1 cannot_run", "1 no_parent")
	testrepo.Contains(t, string(must.Get(os.ReadFile(p.Output+".rejected"))), "with the fix, the set-up command")
}

func TestACommitWithMissingFilesIsPassedOver(t *testing.T) {
	t.Parallel()
	p := newScripts(t)
	p.commit("before", feature("a"))
	adding, beside, changing := feature("b"), feature("c"), feature("d")
	adding["lib/lost.sh"], changing["lib/lost.sh"] = "echo lost\n", "echo found\n"
	p.commit("adds it", adding)
	p.commit("beside it", beside)
	p.commit("changes it", changing)
	p.commit("after", feature("e"))
	p.shell("rm -f .git/objects/$(git rev-parse HEAD~2:lib/lost.sh | sed 's|..|&/|')")
	p.mine()
	same(t, "reasons", p.reasons(), map[string]mine.Reason{
		"before": "", "adds it": mine.Incomplete, "beside it": mine.Incomplete, "changes it": mine.Incomplete, "after": "",
	})
	testrepo.Contains(t, p.notes, "Mine a full clone")
}

func TestHangingTests(t *testing.T) {
	testenv.Long(t)
	t.Parallel()
	p := newScripts(t)
	p.TestTimeout = 3 * time.Second
	p.commit("hangs without", files{"quick.sh": "", "tests/quick.sh": "[ -e quick.sh ] || sleep 60\n"})
	p.mine()
	same(t, "reasons", p.reasons(), map[string]mine.Reason{"hangs without": mine.Timeout})
}

func TestAMergeStandsForABranchWithoutATask(t *testing.T) {
	t.Parallel()
	p := newScripts(t)
	p.shell("git checkout -qb apart")
	p.commit("Test b\n\nSigned-off-by: Ann <ann@example.com>", files{"tests/b.sh": "sh b.sh\n"})
	p.commit("Add b", files{"b.sh": "true\n"})
	p.shell("git checkout -q -; git merge -q --no-ff apart -m 'Merge pull request #3 from ann/apart' -m 'We need b'; git checkout -qb whole")
	p.commit("Add c", feature("c"))
	p.commit("Describe c", files{"README.md": "c\n"})
	p.shell("git checkout -q -; git merge -q --no-ff whole -m 'Merge c'")
	p.mine()
	same(t, "reasons", p.reasons(), map[string]mine.Reason{
		"Test b": mine.NoCode, "Add b": mine.NoTests, "Merge pull request #3 from ann/apart": "",
		"Add c": "", "Describe c": mine.NoCode, "Merge c": mine.Merge,
	})
	merge := p.tasks()[1]
	same(t, "the merge", []string{merge.Statement, merge.Created}, []string{"We need b\n\nTest b\n\nAdd b", "2025-01-01T12:00:00Z"})
}

func TestRowsRunAsTheyAre(t *testing.T) {
	t.Parallel()
	long := strings.Repeat("true\n", 30)
	p := newProject(t, runScripts, files{
		"tests/old.sh": "true\n", "old name.sh": long, "gone.sh": "false\n", "latin.sh": "# caf\xe9\n", "CHANGES.md": "None.\n",
		"dos.sh": "# one\r\n", ".gitattributes": "*.sh diff=mine\n",
	})
	p.shell("git config diff.noprefix true; git config diff.mine.command false; git mv 'old name.sh' 'nëw name.sh'; git rm -q gone.sh")
	p.commit("Call it with: exec cmp tests/data/in.bin out.bin # (now)", files{
		"latin.sh": "# th\xe9\n", "dos.sh": "# two\r\n", "CHANGES.md": "Some.\n", "out.bin": "\x00\x01", "tests/data/in.bin": "\x00\x01",
		"run.sh":       "#!/bin/sh\nexec cmp tests/data/in.bin out.bin # (now)\n",
		"tests/new.sh": "./run.sh && sh 'nëw name.sh' && [ ! -e gone.sh ] && grep -q th latin.sh && grep -q two dos.sh\n",
	})
	before := testrepo.Read(t, p.Repo)
	p.mine()
	if !maps.Equal(before, testrepo.Read(t, p.Repo)) {
		t.Error("the repository has changed")
	}
	row := p.tasks()[0]
	testrepo.Contains(t, row.Patch, "rename from old name.sh", "!b/tests/")
	same(t, "flags", p.expect(row, row.Patch, "resolved").Flags, []string{"statement_gives_fix"})
	p.expect(row, "", "failed empty_patch")
	p.expect(row, newFile("tests/new.sh", "true"), "failed tests_failed")
	seen := p.inSandbox(row, `echo commits $(git cat-file --batch-all-objects --batch-check | grep -c commit); ls . tests `+p.Repo+`; cat .git/config`)
	testrepo.Contains(t, seen, "commits 1", "old.sh", "!new.sh", "!run.sh", "!url")

	located := must.Get(locbench.Load(t.Context(), p.Output, locbench.Options{Repos: p.Repo}))
	testrepo.Contains(t, must.Get(located.Prepare(t.Context(), bench.Setup{TaskID: row.ID})).Reference, "dos.sh", "!CHANGES.md")
	for _, suite := range []bench.Suite{located, p.suite()} {
		same(t, "the date", must.Get(suite.List(t.Context(), bench.Query{})).Tasks[0].Created, time.Date(2025, 1, 1, 12, 0, 0, 0, time.UTC))
	}

	_, err := swebench.Load(t.Context(), p.Output, swebench.Options{Opener: p.Opener})
	wantError(t, err, "--repos")
	testenv.Check(t, os.WriteFile(p.Output, []byte(strings.Replace(string(must.Get(os.ReadFile(p.Output))), `_version":1`, `_version":2`, 1)), 0o644))
	_, err = swebench.Load(t.Context(), p.Output, swebench.Options{})
	wantError(t, err, `tasks.jsonl:1: field "mined_version" is 2`)
}

func wantError(t *testing.T, err error, wants ...string) {
	t.Helper()
	if err == nil {
		t.Fatalf("no error, want %q", wants)
	}
	testrepo.Contains(t, err.Error(), wants...)
}

func TestResume(t *testing.T) {
	t.Parallel()
	p := newScripts(t)
	p.commit("a", feature("a"))
	p.commit("b", feature("b"))
	p.commit("tidied", files{"plain.sh": "true\n", "tests/plain.sh": "true\n"})
	p.commit("c", feature("c"))

	ctx, cancel := context.WithCancel(t.Context())
	interrupted := p.Options
	interrupted.Workers, interrupted.OnCommit = 2, func(o mine.Outcome, _ mine.Summary) {
		if o.Subject == "c" {
			_, err := mine.Run(ctx, p.Options)
			wantError(t, err, "another run is mining")
		} else {
			cancel()
		}
	}
	if summary, err := mine.Run(ctx, interrupted); !errors.Is(err, context.Canceled) || summary.Tasks != 1 {
		t.Fatalf("got %v and %+v", err, summary)
	}
	first := string(must.Get(os.ReadFile(p.Output)))
	testenv.Check(t, os.WriteFile(p.Output, []byte(first+first[:100]), 0o644)) // as after a power cut

	p.Limit, p.Workers = 2, 3
	p.mine()
	same(t, "tested up to the limit", p.tested(), []string{"b"})

	saved := string(must.Get(os.ReadFile(p.Output)))
	testenv.Check(t, os.WriteFile(p.Output, []byte("\ufeff"+strings.TrimSpace(strings.ReplaceAll(saved, "\n", "\r\n\r\n"))), 0o644))
	p.Limit = 0
	summary := p.mine()
	same(t, "tested after that", p.tested(), []string{"a"})
	same(t, "counts", []int{len(p.tasks()), summary.Tasks, summary.Added, summary.Rejected[mine.NoFailingTest]}, []int{3, 3, 1, 1})

	p.Config.Env, p.Since = []string{"NEW=1"}, time.Date(2025, 1, 3, 0, 0, 0, 0, time.UTC)
	same(t, "commits since the date", p.mine().Commits, 3) // the first has today's
	same(t, "tested under other settings", p.tested(), []string{"tidied"})
}

func TestShallowBareClone(t *testing.T) {
	t.Parallel()
	p := newScripts(t)
	p.commit("a", feature("a"))
	p.commit("b", feature("b"))
	clone := filepath.Join(t.TempDir(), "my shop.git")
	p.shell("git clone -q --bare --depth 2 file://$PWD '" + clone + "'")
	p.Repo = clone
	same(t, "rejected", p.mine().Rejected, map[mine.Reason]int{mine.NoParent: 1})
	testrepo.Contains(t, p.notes, "--unshallow")
	same(t, "the name", p.tasks()[0].Repo, "my_shop")
}

func TestBadInput(t *testing.T) {
	t.Parallel()
	p := newScripts(t)
	p.commit("a", feature("a"))
	const foreign = `{"instance_id": "x"}` + "\r\n"
	other := filepath.Join(t.TempDir(), "other.jsonl")
	testenv.Check(t, os.WriteFile(other, []byte(foreign), 0o644))
	empty := t.TempDir()
	testrepo.Shell(t, empty, "git init -q")
	for want, change := range map[string]func(*mine.Options){
		"needs the options":                func(o *mine.Options) { o.Test = " " },
		"no such file":                     func(o *mine.Options) { o.Repo += "/absent" },
		"not a git repository":             func(o *mine.Options) { o.Repo = filepath.Dir(other) },
		"not the top directory":            func(o *mine.Options) { o.Repo += "/tests" },
		"has no commit":                    func(o *mine.Options) { o.Repo = empty },
		"is not a file":                    func(o *mine.Options) { o.Output = empty },
		`other.jsonl:1: field "mined_vers`: func(o *mine.Options) { o.Output = other },
		"must lie in the repository":       func(o *mine.Options) { o.JUnit = "../out.xml" },
		"the program absent, which is not": func(o *mine.Options) { o.Test = "absent" },
		"--junit":                          func(o *mine.Options) { o.Test = "echo all is well" },
		"the set-up command: no compiler":  func(o *mine.Options) { o.Setup = "echo no compiler; false" },
	} {
		options := p.Options
		change(&options)
		_, err := mine.Run(t.Context(), options)
		wantError(t, err, want)
	}
	same(t, "the other file", string(must.Get(os.ReadFile(other))), foreign)
	same(t, "files left", len(must.Get(os.ReadDir(filepath.Dir(p.Output)))), 0)
}

func TestStatementsComeFromTheForge(t *testing.T) {
	t.Parallel()
	hub := testforge.GitHub(t, "")
	ann := hub.User(t, "ann")
	p := newScripts(t)
	hosted := hub.Repo(t, ann, "shop", p.Repo)
	issue := hosted.Issue(t, ann, "There is no a", "It should be in a.sh.", "Just echo a.")
	p.shell("git remote add origin " + hosted.CloneURL)
	p.Getenv = func(name string) string { return map[string]string{"GITHUB_API_URL": hub.API}[name] }
	p.commit("Add b. Fixes #1", feature("b"))
	p.commit("Add a. Fixes #1", feature("a"))
	p.Limit = 1
	p.mine()
	hub.Intercept(t, func(w http.ResponseWriter, _ *http.Request) bool { w.WriteHeader(http.StatusUnauthorized); return true })
	p.Limit = 2
	summary := p.mine()

	a, b := p.tasks()[0], p.tasks()[1]
	same(t, "a", []any{a.Repo, a.Statement, a.Source, a.Issues, a.Flags},
		[]any{"ann/shop", "There is no a\n\nIt should be in a.sh.", "issue", []string{issue}, []string{"names_file"}})
	same(t, "b", []any{b.Statement, b.Source, summary.FromIssues}, []any{"Add b. Fixes #1", "commit_message", 1})
	testrepo.Contains(t, p.notes, "No issues can be read", "set GITHUB_TOKEN")
}
