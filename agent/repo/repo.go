package repo

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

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
	// made from the Log. An error ends the agent's run.
	RunTests func(context.Context) (TestResult, error)
	// Restore undoes whatever each run of the tests does to files that git does
	// not ignore, as is needed when the run brings its own test files. Without
	// it, files that the tests create stay, and are left out of the patch.
	Restore bool
}

// A Repo is the code in a sandbox's workspace, with a record of how it began.
// It is safe for concurrent use, and lasts as long as the sandbox.
type Repo struct {
	box     sandbox.Sandbox
	info    sandbox.Info
	options Options
	subdir  string   // of a copy, the directory that was asked for
	leftOut []string // of a copy, the secret and ignored paths that it lacks
	// clean opens another copy as this one began. It is nil if there can be none.
	clean func(context.Context) (*Copy, error)

	state  string   // guest directory of the helper and the snapshot
	shell  string   // bash, or else sh
	git    []string // the command that runs git on the snapshot
	gitEnv []string
	syntax string // git grep's flag for the best regular expressions it has

	changing sync.Mutex // held while files are changed, tested or compared
}

// Open records the starting tree of the sandbox's workspace, which need not be
// a git repository. The record lies outside the workspace, so nothing done to
// the workspace's own .git affects the patch.
func Open(ctx context.Context, box sandbox.Sandbox, options Options) (*Repo, error) {
	if options.TestTimeout < 0 {
		return nil, errors.New("repo: TestTimeout is negative")
	}
	options.TestTimeout = cmp.Or(options.TestTimeout, 10*time.Minute)
	r := &Repo{box: box, info: box.Info(), options: options}
	if err := r.install(ctx); err != nil {
		return nil, fmt.Errorf("repo: installing the tools: %w", err)
	}
	found, err := call[struct {
		Shell, Syntax string
		Git, Env      []string
	}](ctx, r, "snapshot", nil)
	if err != nil {
		return nil, fmt.Errorf("repo: recording the starting tree: %w", err)
	}
	r.shell, r.syntax, r.git, r.gitEnv = found.Shell, found.Syntax, found.Git, found.Env
	return r, nil
}
