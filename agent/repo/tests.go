package repo

import (
	"context"
	"errors"
	"time"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/internal/clip"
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
func (r *Repo) Test(ctx context.Context) (result TestResult, err error) {
	if !r.hasTests() {
		return result, errors.New("repo: there is no test command")
	}
	r.changing.Lock()
	defer r.changing.Unlock()
	before, err := call[string](ctx, r, "before_tests", nil)
	if err != nil {
		return result, err
	}
	if result, err = r.test(ctx); !result.Passed {
		result.Missing = missing(result.Log, r.leftOut)
	}
	// Even an interrupted run must leave nothing in the patch.
	after := map[string]any{"before": before, "restore": r.options.Restore}
	if _, tidyErr := call[any](context.WithoutCancel(ctx), r, "after_tests", after); err == nil {
		err = tidyErr
	}
	return result, err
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
	log := &ends{half: maxLog / 2}
	command := r.script(r.options.Test)
	command.Stdout = log
	ran, err := r.run(ctx, command)
	result := TestResult{
		Passed: err == nil && ran.Status == sandbox.OK,
		Log:    log.String(), Status: ran.Status, ExitCode: ran.ExitCode, Duration: ran.Duration,
	}
	result.summarize(ending(ran))
	return result, err
}

func (r *Repo) runTests(ctx context.Context, _ struct{}) (agent.Report, error) {
	result, err := r.Test(ctx)
	return agent.Report{Text: clip.Middle(result.Summary, maxOutput), Failed: !result.Passed}, err
}
