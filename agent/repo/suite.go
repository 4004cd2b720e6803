package repo

// This file settles how much of a suite is run that the user has not asked for.

import (
	"context"
	"time"

	"github.com/agentsmith/agentsmith/internal/clip"
	"github.com/agentsmith/agentsmith/internal/related"
	"github.com/agentsmith/agentsmith/sandbox"
)

const (
	// Past either of these, the tests nearest to the changes stand for all.
	maxSuiteFiles = 200
	maxSuiteTime  = 2 * time.Minute
	// The model starts without the suite's result if that takes longer than this.
	maxSuiteWait = 8 * time.Second
)

// A trial is the first run of a suite that was found. It has a copy of its own, so
// that the model need not wait for it.
type trial struct {
	done   chan struct{}
	result *TestResult // nil if the suite is not to be run whole
	why    string      // not, for the user
	err    error
}

// startTrial starts the trial, and returns the function that stops it.
func (r *Repo) startTrial(ctx context.Context) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	t := &trial{done: make(chan struct{})}
	r.trial.Store(t)
	go func() {
		defer close(t.done)
		t.result, t.why, t.err = r.trySuite(ctx)
	}()
	return func() {
		cancel()
		<-t.done
		r.trial.Store(nil)
	}
}

func (r *Repo) trySuite(ctx context.Context) (_ *TestResult, why string, err error) {
	if !r.hasTests() { // no command was found, but the patch may bring tests
		return nil, "", nil
	}
	files, err := r.testFiles(ctx, "ls-files", "-z")
	if err != nil || len(filter(files, related.IsTest)) > maxSuiteFiles {
		return nil, "the test suite is large", err
	}
	result, err := r.testStartingTree(ctx, selection{timeout: maxSuiteTime})
	switch {
	case err != nil:
		return nil, "", err
	case result.Status == sandbox.TimedOut:
		return nil, "the test suite takes too long", nil
	case result.cannotRun():
		return nil, "the test command cannot run (" + clip.Line(lastLines(result.Log, 200), 200) + ")", nil
	}
	r.tested.add("", result)
	return &result, "", nil
}

// ends reports whether the trial ends within some time.
func (t *trial) ends(ctx context.Context, within time.Duration) bool {
	select {
	case <-t.done:
		return true
	case <-ctx.Done():
	case <-time.After(within):
	}
	return false
}

// testsFor returns the tests that bear on a change to some files: all, or the nearest.
// There may be none. It waits for the trial, if there is one.
func (r *Repo) testsFor(ctx context.Context, changed []string) (s selection, ok bool, err error) {
	t := r.trial.Load()
	if t == nil {
		return s, r.hasTests(), nil
	}
	select {
	case <-ctx.Done():
		return s, false, ctx.Err()
	case <-t.done:
	}
	if t.result != nil || t.err != nil {
		return s, t.err == nil, t.err
	}
	list := func(args ...string) (files []string) {
		if err == nil {
			files, err = r.testFiles(ctx, args...)
		}
		return files
	}
	files := list("ls-files", "-z")
	deleted := without(filter(changed, related.IsTest), files)
	s.targets = related.Tests(without(changed, deleted), files, func(text string) []string { return list("grep", "-zlwF", "-e", text) })
	return s, err == nil && len(s.targets) > 0, err
}

// testFiles returns what a git command lists of the files that may be tests.
func (r *Repo) testFiles(ctx context.Context, args ...string) ([]string, error) {
	names := &clip.Buffer{Head: maxWhole}
	err := r.git(ctx, names, args, []string{"--", ":(icase)*test*", ":(icase)*spec*"})
	return nulSeparated(names), err
}
