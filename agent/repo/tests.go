package repo

import (
	"cmp"
	"context"
	"errors"
	"fmt"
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
	// How says how [Repo.Repair] ran them, if not in the workspace as it was.
	How string
	// Summary is what the model reads: the outcome, then the failures.
	Summary string
	// Failures names the tests that failed, as far as the log shows them.
	Failures []string
	// Missing names the paths that a [Copy] has left out and that the log asks
	// for. [CopyOptions.Include] brings them in.
	Missing []string
	// Log holds both output streams in order. Past 32 MiB its middle is dropped.
	Log string
	// Status, ExitCode and Duration say how the command ended.
	Status   sandbox.Status
	ExitCode int
	Duration time.Duration
}

const maxLog = 32 << 20

func (r *Repo) hasTests() bool { return r.options.Test != "" || r.options.RunTests != nil }

// Test runs the tests on the workspace as it is now. Tests that fail are a
// result, not an error.
func (r *Repo) Test(ctx context.Context) (TestResult, error) {
	if !r.hasTests() {
		return TestResult{}, errors.New("repo: there is no test command")
	}
	r.changing.Lock()
	defer r.changing.Unlock()
	before, err := call[string](ctx, r, "snapshot.stage", nil)
	if err != nil {
		return TestResult{}, err
	}
	result, err := r.test(ctx)
	if !result.Passed {
		result.Missing = missing(result.Log, r.leftOut)
	}
	cleanUp := "patch.record_test_output"
	if r.options.Restore {
		cleanUp = "snapshot.check_out"
	}
	// Even an interrupted run must leave nothing in the patch.
	_, cleanUpErr := call[any](context.WithoutCancel(ctx), r, cleanUp, params{"tree": before})
	return result, cmp.Or(err, cleanUpErr)
}

func (r *Repo) test(ctx context.Context) (TestResult, error) {
	if r.options.RunTests != nil {
		result, err := r.options.RunTests(ctx)
		if err != nil {
			return result, agent.Abort(err)
		}
		if result.Summary == "" {
			result.summarize("")
		}
		return result, nil
	}
	log := clip.Ends(maxLog)
	ran, err := r.run(ctx, r.script(r.options.Test, log))
	result := TestResult{
		Passed: err == nil && ran.Status == sandbox.OK,
		Log:    log.String(), Status: ran.Status, ExitCode: ran.ExitCode, Duration: ran.Duration,
	}
	result.summarize(ending(ran))
	result.Summary = joinLines(result.Summary, joinLines(ran.Notes...))
	return result, err
}

// summarize fills in the Failures and the Summary from the Log.
func (t *TestResult) summarize(ending string) {
	log := terminal.Render(t.Log)
	if ending != "" {
		ending = " (" + strings.TrimSuffix(ending, ".") + ")"
	}
	if t.Passed {
		t.Summary = joinLines("The tests passed"+ending+".", lastLines(log, 600))
		return
	}
	if t.Failures == nil {
		t.Failures = failuresIn(log)
	}
	var b strings.Builder
	fmt.Fprintf(&b, "The tests failed%s.\n", ending)
	for i, name := range t.Failures {
		if b.Len() > maxOutput/5 { // the log needs the rest
			fmt.Fprintf(&b, "and %d more\n", len(t.Failures)-i)
			break
		}
		fmt.Fprintf(&b, "FAILED %s\n", clip.Line(name, 200))
	}
	t.Summary = joinLines(b.String(), "\n"+details(log, maxOutput*7/10))
}

// details returns a short log whole, and of a long one the first failures and
// the end.
func details(log string, limit int) string {
	if len(log) <= limit {
		return strings.ToValidUTF8(log, "\uFFFD")
	}
	if at := trouble.FindStringIndex(log); at != nil {
		log = log[min(at[0], len(log)-limit):]
	}
	return joinLines(clip.Middle(log, limit), "[The log is cut: run one test by itself to see all of its output.]")
}

// lastLines returns the whole lines among the last limit bytes of text.
func lastLines(text string, limit int) string {
	if len(text) > limit {
		_, text, _ = strings.Cut(text[len(text)-limit:], "\n")
	}
	return strings.ToValidUTF8(text, "\uFFFD")
}

func (t *TestResult) failed(test string) bool { return slices.Contains(t.Failures, test) }

// distrust fails a result whose exit status its log belies: a test still fails, or
// fewer ran than before the patch. Code can skip a test, or end the runner, with
// no change to any test.
func (t *TestResult) distrust(before *TestResult) bool {
	log := terminal.Render(t.Log)
	still := filter(failuresIn(log), before.failed)
	was, now := testsRun(terminal.Render(before.Log)), testsRun(log)
	switch {
	case !t.Passed:
		return false
	case len(still) > 0:
		t.Failures, t.Summary = still, "The command succeeded, but these tests still fail: "+some(still)+"."
	case now < was:
		t.Failures, t.Summary = before.Failures, fmt.Sprintf("Fewer tests ran than before the patch: %d in place of %d.", now, was)
	default:
		return false
	}
	t.Passed, t.Summary = false, joinLines(t.Summary, lastLines(log, 600))
	return true
}
