package history_test

import (
	"context"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/agentsmith/agentsmith/agent/repo/internal/history"
	"github.com/agentsmith/agentsmith/agent/repo/internal/mirror"
	"github.com/agentsmith/agentsmith/internal/test/testenv"
	"github.com/agentsmith/agentsmith/internal/test/testrepo"
)

type files = testrepo.Files

var (
	shell    = testrepo.Shell
	contains = testrepo.Contains
	roomy    = history.DefaultLimits(1)
)

// everything prints all that git can reach in a repository.
const everything = "git cat-file --batch-all-objects --batch; git log --all --reflog -p; cat .git/config .git/packed-refs"

// copyOf returns a copy of the work tree in dir, with its history.
func copyOf(t *testing.T, dir string, limits history.Limits, include, exclude []string) (string, *history.History) {
	t.Helper()
	plan, err := mirror.Scan(t.Context(), dir, include, exclude)
	testenv.Check(t, err)
	source := history.Source{Root: dir, Head: strings.TrimSpace(shell(t, dir, "git rev-parse HEAD")), Censor: plan.Censor(), Limits: limits}
	for line := range strings.Lines(shell(t, dir, "git status --short --no-renames -uall")) {
		source.Uncommitted = append(source.Uncommitted, strings.TrimSpace(line[3:]))
	}
	temp := t.TempDir()
	h, err := history.Read(t.Context(), source, temp+"/store")
	testenv.Check(t, err)
	testenv.Check(t, plan.Copy(t.Context(), temp+"/copy"))
	testenv.Check(t, h.Attach(t.Context(), history.Tree{Dir: temp + "/copy", Ignored: plan.Absent(), Tracks: plan.Tree.Tracks}))
	return temp + "/copy", h
}

// same checks that a script prints in a copy what it does in the original.
func same(t *testing.T, dir, copied, script string) {
	t.Helper()
	prints(t, copied, script, shell(t, dir, script))
}

func prints(t *testing.T, dir, script, want string) {
	t.Helper()
	if got := shell(t, dir, script); got != want {
		t.Errorf("%s:\n%s\nwant:\n%s", script, got, want)
	}
}

// commits is a shell function that makes numbered commits, a second apart, to a file.
const commits = `n=0; commits() { for i in $(seq $1); do n=$((n+1)); export GIT_COMMITTER_DATE="$((2000000000+n)) +0000"
	echo $n >> $2; git add $2; git commit -qm $n; done; }
`

func TestOnlyAncestorsAndTheirTagsAreKept(t *testing.T) {
	dir := testrepo.New(t, files{"a": strings.Repeat("a long line, so that versions are stored as deltas\n", 50)})
	shell(t, dir, commits+`git tag -am inner inner; git tag -am outer v1 inner 2>/dev/null; git tag -d inner
		git checkout -qb side; commits 2 side; git checkout -q main; commits 1 a; git merge -q --no-commit side 2>&1; mkdir sub; commits 1 sub/merged
		base=$(git rev-parse HEAD)
		echo FUTURE >> a; git commit -qam FUTURE; git tag -am FUTURE v2; git tag FUTURE-blob v1:a; git notes add -m FUTURE $base
		echo FUTURE stashed >> a; git stash -q; echo FUTURE dangling | git hash-object -w --stdin
		git checkout -q $base; git repack -qadkb`)
	copied, _ := copyOf(t, dir, roomy, nil, nil)
	same(t, dir, copied, "git describe --tags --dirty; git log -p --cc --no-notes; git blame a; git rev-parse --abbrev-ref HEAD --is-shallow-repository")
	contains(t, shell(t, copied, everything), "!FUTURE")
	prints(t, copied, "git fsck --no-progress --unreachable", "")

	shell(t, dir, "git replace HEAD~1 main")
	copied, _ = copyOf(t, dir, roomy, nil, nil)
	contains(t, shell(t, copied, everything), "!FUTURE")
}

func TestSecretsStayOutOfThePast(t *testing.T) {
	const key = "-----BEGIN PRIVATE KEY-----\nHUSH"
	dir := testrepo.New(t, files{
		".env": "A=HUSH 1\n", "old/.env.local": "HUSH 2", "old/.ssh/config": "HUSH 3", "deploy": key + "4", "account.json": key + "5",
		"private/gone": "HUSH 6", "private/empty": "", "local_settings.py": "HUSH 7", "settings.py": "TOKEN = 'HUSH-moved-to-dotenv'\n",
		"a copy": "A=HUSH 1\n", "linked/x.log": "shown 1", "gone.py": "shown 2", "test.key": "shown 3",
		".env.example": "shown 4", "prod.env": "shown 4", "empty": "",
	})
	shell(t, dir, `git rm -qr old deploy private/gone 'a copy' linked gone.py; git rm -q --cached local_settings.py; echo local_* > .gitignore
		ln -s private linked; echo '{}' > account.json; echo 'TOKEN = env' > settings.py; echo API_TOKEN=HUSH-moved-to-dotenv > .env
		git add -A; git commit -qm tidy; git gc -q`)
	copied, h := copyOf(t, dir, roomy, []string{"test.key"}, []string{"private"})
	contains(t, shell(t, copied, everything), "!HUSH", "shown 1", "shown 2", "shown 3", "shown 4")
	if got, want := strings.Join(h.Secret, " "), ".env account.json deploy local_settings.py old/.env.local old/.ssh/config private/gone settings.py"; got != want {
		t.Errorf("withheld %s, want %s", got, want)
	}
	same(t, dir, copied, "git log; git describe --always --dirty; git status --short")
	contains(t, shell(t, copied, "git show HEAD:.env"), "left out of the copy")
	prints(t, copied, `echo x > empty; git diff --name-only; git stash -q; git stash pop -q; git add -A; git commit -qm mine
		git show --format= --name-only; git reset -q --hard HEAD~; git checkout -q .; test ! -e .env; git clone -q . ../clone`, "empty\nempty\n")
}

func TestOnlyTheModelsChangesShow(t *testing.T) {
	for name, c := range map[string]struct{ script, log string }{
		"untracked":       {"mkdir new; echo 1 | tee new/a '[b]'", "start"},
		"a changed .env":  {"echo 2 > .env", "start"},
		"other line ends": {"git config core.autocrlf true; rm a; git checkout -q a", "start"},
		"a filter":        {"git config filter.f.smudge 'tr 1 2'; git config filter.f.clean 'tr 2 1'; echo 'dir/b filter=f' > .git/info/attributes; rm dir/b; git checkout -q dir/b", "start"},
		"sparse":          {"git sparse-checkout set other", "start"},
		"changed":         {"echo 2 >> a; echo 1 > new; rm -r dir; touch dir", "Uncommitted changes"},
		"added, ignored":  {"echo 1 > x.log; git add -f x.log", "Uncommitted changes"},
	} {
		t.Run(name, func(t *testing.T) {
			dir := testrepo.New(t, files{"a": "1\n", "dir/b": "1\n", ".env": "1", ".gitignore": "*.log\n"})
			shell(t, dir, c.script)
			copied, _ := copyOf(t, dir, roomy, nil, nil)
			prints(t, copied, "git log -1 --format=%s; git status --short; echo 3 >> a; git status --short; git stash -qu; git checkout -q .", c.log+"\n M a\n")
			same(t, dir, copied, "find . -name .git -prune -o -type f ! -name .env -exec cksum {} + | sort")
		})
	}
}

func TestKindsOfClone(t *testing.T) {
	origin := testrepo.New(t, files{"a": ""})
	shell(t, origin, commits+"commits 2 a; git tag v1; commits 1 a; git config uploadpack.allowFilter true")
	for name, c := range map[string]struct {
		script  string
		lacking int
	}{
		"shallow":  {"git clone -q --depth 2 file://$origin w", 0},
		"blobless": {"git clone -q --filter=blob:none file://$origin w", 3},
		"treeless": {"git clone -q --filter=tree:0 file://$origin w", 0},
		"shared":   {"git clone -q --shared $origin w", 0},
		"linked":   {"git clone -q $origin main; git -C main worktree add -q ../w", 0},
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			shell(t, dir, "origin="+origin+"; "+c.script)
			const packs = "find . -name '*.pack'"
			before := shell(t, dir, packs)
			copied, h := copyOf(t, dir+"/w", roomy, nil, nil)
			prints(t, dir, packs, before) // nothing was fetched
			if h.Lacking != c.lacking {
				t.Errorf("%d versions are lacking, want %d", h.Lacking, c.lacking)
			}
			same(t, dir+"/w", copied, "git describe --tags --dirty; git log")
			shell(t, copied, "git log -p; git blame a")
		})
	}
}

func TestALongHistoryIsCut(t *testing.T) {
	dir := testrepo.New(t, files{"a": "", "key.txt": ""})
	shell(t, dir, commits+`commits 2 a; git checkout -qb old; commits 1 b; git checkout -q main; commits 2 a; git tag v1
		commits 6 key.txt; git merge -q --no-edit old; git config core.abbrev 11`)
	for name, limit := range map[string]func(*history.Limits){
		"commits":  func(l *history.Limits) { l.Commits = 3 },
		"objects":  func(l *history.Limits) { l.Objects = 12 },
		"stored":   func(l *history.Limits) { l.Stored = 110 },
		"searched": func(l *history.Limits) { l.Searched = 32 },
	} {
		t.Run(name, func(t *testing.T) {
			limits := roomy
			limit(&limits)
			copied, h := copyOf(t, dir, limits, nil, nil)
			if !h.Cut || h.Commits < 3 || h.Commits > 8 {
				t.Errorf("cut %v, to %d commits", h.Cut, h.Commits)
			}
			same(t, dir, copied, "git describe --tags; git show HEAD^; git blame -s key.txt | tail -1 | cut -c1-8")
			shell(t, copied, "git log -p; git log -- a")
		})
	}
	limits := roomy
	limits.Commits, limits.CommitsToTag, limits.File = 2, 2, 1
	copied, h := copyOf(t, dir, limits, nil, nil)
	prints(t, copied, "git log --oneline | wc -l; git tag; git rev-parse --is-shallow-repository", "4\ntrue\n")
	if h.Lacking == 0 {
		t.Error("no version is too large")
	}
}

func Example() {
	ctx := context.Background()
	dir, _ := os.MkdirTemp("", "copy")
	defer os.RemoveAll(dir)
	// Without a History to attach, a copy starts with one commit.
	fmt.Println(history.Init(ctx, history.Tree{Dir: dir, Tracks: func(string) bool { return false }}))
	// Output: <nil>
}
