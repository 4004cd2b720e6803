package repo

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/internal/clip"
	"github.com/agentsmith/agentsmith/internal/terminal"
	"github.com/agentsmith/agentsmith/sandbox"
)

// A TestResult is the outcome of one run of the tests.
type TestResult struct {
	Passed bool
	// Expected reports a failure that [Repo.Repair] hoped for: that of a patch's own tests on the old code.
	Expected bool
	// Targets are the files that were run, if not all the tests were.
	Targets []string
	// How says how [Repo.Repair] ran them, if not in the workspace as it was.
	How string
	// Summary is what the model reads: the outcome, then the failures.
	Summary string
	// Failures names the tests that failed, as far as the log shows them.
	Failures []string
	// Broken names those of Failures that did not fail on the starting tree, and
	// Mended the tests that failed only there. Both are empty if that is not known.
	Broken, Mended []string
	// Missing names the paths that a [Copy] has left out and that the log asks
	// for. [CopyOptions.Include] brings them in.
	Missing []string
	// Log holds both output streams in order. Past 32 MiB its middle is dropped.
	Log string
	// Status, ExitCode and Duration say how the command ended.
	Status   sandbox.Status
	ExitCode int
	Duration time.Duration

	ran      int    // how many tests the log counts
	failed   int    // and how many failures
	more     int    // failures than at the start, of which none has a new name
	panicked bool   // so that the rest of a Go package's tests did not run
	compared bool   // Broken and Mended are known
	byModel  bool   // which may have arranged it, outside the patch
	worded   bool   // the Summary is not made from the Log
	ending   string // of the command
	notes    []string
}

// These values of [TestResult.How] say which tests ran and, after a comma, on which code.
const (
	originalTests = "the original tests, on the new code"
	ownOnOldCode  = "the patch's tests, on the old code"
	ownOnNewCode  = "the patch's tests, on the new code"
)

// failsAnew reports whether the tests ran, and failed in some way that they did not at the start.
func (t *TestResult) failsAnew(start *TestResult) bool {
	return !t.Passed && t.finished() && !t.cannotRun() && (start.Passed || len(without(t.Failures, start.Failures)) > 0)
}

// FailedBefore names those of the Failures that are known to have failed on the starting tree too.
func (t TestResult) FailedBefore() []string {
	if !t.compared {
		return nil
	}
	return without(t.Failures, t.Broken)
}

const maxLog = 32 << 20

func (r *Repo) hasTests() bool { return r.options.Test != "" || r.options.RunTests != nil }

// Test runs the tests on the workspace as it is now. Tests that fail are a
// result, not an error.
func (r *Repo) Test(ctx context.Context) (TestResult, error) {
	if !r.hasTests() {
		return TestResult{}, errors.New("repo: there is no test command")
	}
	return r.test(ctx, selection{})
}

// A selection says which tests to run. The zero value is all of them.
type selection struct {
	targets []string
	// existing passes over the targets that the tree lacks, as an older one may.
	existing bool
	timeout  time.Duration // if less than the usual one
}

// test runs the tests in the workspace, and keeps what they write out of the patch.
func (r *Repo) test(ctx context.Context, s selection) (TestResult, error) {
	r.changing.Lock()
	defer r.changing.Unlock()
	cleanUp := "patch.record_test_output"
	if r.options.Restore {
		cleanUp = "snapshot.check_out"
	}
	return r.testThen(ctx, s, "", cleanUp)
}

// testTree runs the tests on another tree, which stands in the workspace for that time.
func (r *Repo) testTree(ctx context.Context, s selection, tree string) (TestResult, error) {
	r.changing.Lock()
	defer r.changing.Unlock()
	return r.testThen(ctx, s, tree, "snapshot.check_out")
}

// testThen runs the tests, on tree unless that is empty, and then has the helper's
// function cleanUp compare the workspace with what it was.
func (r *Repo) testThen(ctx context.Context, s selection, tree, cleanUp string) (result TestResult, err error) {
	before, err := call[string](ctx, r, "snapshot.stage", nil)
	if err != nil {
		return result, err
	}
	// Even an interrupted run must leave nothing in the patch, and take nothing from it.
	lasting := context.WithoutCancel(ctx)
	if tree != "" {
		_, err = call[any](lasting, r, "snapshot.check_out", params{"tree": tree})
	}
	if err == nil {
		result, err = r.runSelection(ctx, s)
	}
	if !result.Passed {
		result.Missing = missing(result.Log, r.leftOut)
	}
	_, cleanUpErr := call[any](lasting, r, cleanUp, params{"tree": before})
	return result, cmp.Or(err, cleanUpErr)
}

func (r *Repo) runSelection(ctx context.Context, s selection) (result TestResult, err error) {
	if s.targets == nil && r.options.RunTests != nil {
		result, err = r.options.RunTests(ctx)
		if err != nil {
			return result, agent.Abort(err)
		}
		result.worded = result.Summary != ""
		result.readLog()
		return result, nil
	}
	text := r.options.Test
	if s.targets != nil {
		args := params{"test": text, "subdir": r.subdir, "wanted": s.targets, "only_existing": s.existing}
		text, err = call[string](ctx, r, "narrowing.command", args)
	}
	if text == "" {
		return TestResult{Passed: err == nil, Targets: s.targets, Summary: "There are no such tests.", worded: true}, err
	}
	log := clip.Ends(maxLog)
	command := r.script(text, log)
	command.Timeout = min(command.Timeout, cmp.Or(s.timeout, command.Timeout))
	ran, err := r.run(ctx, command)
	result = TestResult{
		Passed: err == nil && ran.Status == sandbox.OK, Targets: s.targets,
		Log: log.String(), Status: ran.Status, ExitCode: ran.ExitCode, Duration: ran.Duration,
		ending: ending(ran), notes: ran.Notes,
	}
	if !result.Passed { // a name must be the same in every copy
		result.Failures = failuresIn(strings.ReplaceAll(terminal.Render(result.Log), r.info.Workspace+"/", ""))
	}
	result.readLog()
	return result, err
}

// finished reports whether the command came to its own end.
func (t *TestResult) finished() bool {
	return slices.Contains([]sandbox.Status{"", sandbox.OK, sandbox.Failed}, t.Status)
}

// cannotRun reports whether the command, or something that it needs, is missing.
func (t *TestResult) cannotRun() bool {
	// 126 and 127 are the shell's for a program that it cannot start or find.
	return !t.Passed && (t.ExitCode == 126 || t.ExitCode == 127 || missingPart.MatchString(t.Log))
}

// compare tells apart the failures that are new since start. It needs a start that
// passed or that names its own.
func (t *TestResult) compare(start *TestResult) {
	if start == nil || !start.Passed && len(start.Failures) == 0 {
		return
	}
	t.compared, t.Broken = true, without(t.Failures, start.Failures)
	if len(t.Broken) == 0 {
		t.more = max(t.failed-start.failed, 0)
	}
	// A test that did not run has not been mended, and after a crash some did not.
	if t.Passed || t.finished() && len(t.Failures) > 0 && t.ran >= start.ran {
		t.Mended = without(start.Failures, t.Failures)
	}
	t.summarize()
}

// without returns those of names that are not among others.
func without(names, others []string) []string {
	others = slices.Sorted(slices.Values(others))
	return filter(names, func(name string) bool {
		_, found := slices.BinarySearch(others, name)
		return !found
	})
}
