package repo

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/internal/clip"
	"github.com/agentsmith/agentsmith/sandbox"
)

// Options say how a repository is tested. The zero value has no tests.
type Options struct {
	// Test is the shell command, or whole script, that runs the tests from the
	// workspace. Exit status 0 means that they pass. Without Test or RunTests
	// there is no run_tests tool.
	Test string
	// TestTimeout bounds one run of Test, and one run_command. It defaults to
	// ten minutes.
	TestTimeout time.Duration
	// RunTests, if set, is called in place of running Test, as for tests whose
	// exit status is not their verdict. If it leaves the Summary empty, one is
	// made from the Log. An error ends the agent's run. Test then only shows how
	// to run the target that the model gives run_tests.
	RunTests func(context.Context) (TestResult, error)
	// Restore undoes whatever each run of the tests does to files that git does
	// not ignore, as is needed when the run brings its own test files. Without
	// it, files that the tests create stay, and are left out of the patch.
	Restore bool
}

// A Repo is the code in a sandbox's workspace, with a record of how it began.
// It is safe for concurrent use, and lasts as long as the sandbox.
type Repo struct {
	box      sandbox.Sandbox
	info     sandbox.Info
	options  Options
	state    string // guest directory of the helper and the snapshot
	programs programs

	// A [Copy] sets these.
	subdir     string   // the directory that was asked for
	leftOut    []string // the secret and ignored paths that it lacks
	historyCut bool
	// patched opens another copy as this one began, with a patch applied. It is
	// nil if there can be none.
	patched func(ctx context.Context, patch string) (*Copy, error)
	// keepBuilds, which is set with patched, saves the builds of such a copy, or with nil the workspace's.
	keepBuilds func(clean *Copy)
	// foundTests reports that the user has named no test command. Any in options was found.
	foundTests bool
	inPlace    bool // what happens to the workspace happens to the user's files

	repaired atomic.Bool
	index    lazyIndex
	tested   testRecord
	trial    atomic.Pointer[trial] // during a repair with tests that were found

	changing sync.Mutex // held while files are changed, tested or compared
}

// programs says how to start what runs in the sandbox without the helper.
type programs struct {
	Shell  string   // bash, or else sh
	Git    []string // the command that runs git on the snapshot
	Env    []string // for Git
	Syntax string   // git grep's flag for the best regular expressions it has
}

// Open records the starting tree of the sandbox's workspace, which need not be
// a git repository. The record lies outside the workspace, so nothing done to
// the workspace's own .git affects the patch.
func Open(ctx context.Context, box sandbox.Sandbox, options Options) (*Repo, error) {
	return open(ctx, box, options, nil)
}

// open is Open with the arguments of snapshot.take, which can spare it work.
func open(ctx context.Context, box sandbox.Sandbox, options Options, seed params) (*Repo, error) {
	if options.TestTimeout < 0 {
		return nil, errors.New("repo: TestTimeout is negative")
	}
	options.TestTimeout = cmp.Or(options.TestTimeout, 10*time.Minute)
	r, err := install(ctx, box, options)
	if err != nil {
		return nil, err
	}
	r.programs, err = call[programs](ctx, r, "snapshot.take", seed)
	if err != nil {
		return nil, fmt.Errorf("repo: recording the starting tree: %w", err)
	}
	return r, nil
}

// install returns a Repo that has its helper, and no record yet.
func install(ctx context.Context, box sandbox.Sandbox, options Options) (*Repo, error) {
	r := &Repo{box: box, info: box.Info(), options: options}
	r.state = path.Join(r.info.Home, ".repo-"+rand.Text()[:8])
	if err := r.installHelper(ctx); err != nil {
		return nil, fmt.Errorf("repo: installing the tools: %w", err)
	}
	return r, nil
}

// changes is the difference between the workspace and its starting tree.
type changes struct {
	Patch   string
	Files   []string // that the patch touches
	Omitted []string // changes that it leaves out, each with the reason
}

func (r *Repo) changes(ctx context.Context) (changes, error) {
	r.changing.Lock()
	defer r.changing.Unlock()
	return call[changes](ctx, r, "patch.collect", params{"subdir": r.subdir})
}

// Patch returns the changes since [Open] as input for git apply, having checked
// that they apply to the starting tree. It is empty if there are none.
//
// New and deleted files are in it; ignored files and the products of builds and
// tests are not. It is always UTF-8: a change to other text is a binary hunk.
//
// To collect the patch of a run that ran out of time, pass a fresh context.
func (r *Repo) Patch(ctx context.Context) (string, error) {
	c, err := r.changes(ctx)
	return c.Patch, wrap("repo: collecting the patch", err)
}

// Check is an [agent.Task.Check] that replaces the model's answer with the
// patch, and refuses it if there is none. It runs no tests.
func (r *Repo) Check(ctx context.Context, _ agent.Value) (agent.Value, error) {
	c, err := r.changes(ctx)
	if err != nil {
		return nil, err
	}
	if c.Patch == "" {
		return nil, errors.New(c.unchanged())
	}
	return agent.Text(c.Patch), nil
}

// unchanged is the reason for refusing an answer that has no patch.
func (c changes) unchanged() string {
	return joinLines("no file is changed. Code in a reply changes none: edit the files with a tool, then answer again.", c.omissions())
}

// omissions words what the patch leaves out, as a remark that git skips before a patch.
func (c changes) omissions() string {
	if len(c.Omitted) == 0 {
		return ""
	}
	return "# Left out of the patch: " + clip.Line(some(c.Omitted), 1000) + "\n"
}

// some names the first few of a list.
func some(names []string) string { return clip.List(names, 8) }

// joinLines puts each text that is not empty on lines of its own.
func joinLines(texts ...string) string {
	var lines []string
	for _, text := range texts {
		if text := strings.TrimRight(text, "\r\n"); text != "" {
			lines = append(lines, text)
		}
	}
	return strings.Join(lines, "\n")
}

// wrap says what was being done, if that failed.
func wrap(doing string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", doing, err)
}

// filter returns those of names that are wanted.
func filter(names []string, wanted func(string) bool) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !wanted(name) })
}
