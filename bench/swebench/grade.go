package swebench

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/agentsmith/agentsmith/bench"
	"github.com/agentsmith/agentsmith/bench/swebench/internal/harness"
	"github.com/agentsmith/agentsmith/sandbox"
)

// Grade applies a patch in a fresh sandbox and runs the task's hidden tests.
//
// The verdict's Kind tells a patch that does not apply from tests that fail and
// from a broken environment, which is a [bench.Error]: one in which the gold
// patch fails, or the tests pass with no patch.
func (s *Suite) Grade(ctx context.Context, submission bench.Submission) (bench.Verdict, error) {
	t, recipe, err := s.find(submission.TaskID)
	if err != nil {
		return bench.Verdict{}, err
	}
	patch := submission.Solution
	empty := strings.TrimSpace(patch) == ""
	run, err := s.evaluate(ctx, t, recipe, patch)
	if err != nil {
		return bench.Verdict{}, err
	}
	before := &run
	if !t.listed() && !empty && run.early == nil {
		before = new(outcome)
		if *before, err = s.evaluate(ctx, t, recipe, ""); err != nil {
			return bench.Verdict{}, err
		}
	}
	v := t.judge(run, before)
	if slices.ContainsFunc(harness.Paths(patch), isTestConfig) {
		v.Flags = append(v.Flags, flagConfig)
	}
	if reason, err := s.brokenBecause(ctx, t, recipe, patch, v); err != nil {
		return bench.Verdict{}, err
	} else if reason != "" {
		v.Status, v.Kind, v.Reason = bench.Error, kindEnvironment, reason
	} else if empty && v.Status == bench.Failed {
		v.Kind, v.Reason = kindEmpty, "the patch is empty: "+v.Reason
	}
	return v, nil
}

// brokenBecause says why v is the environment's doing, if it is. When no test
// ran, the gold patch shows whether any could have.
func (s *Suite) brokenBecause(ctx context.Context, t *instance, recipe harness.Recipe, patch string, v bench.Verdict) (string, error) {
	switch {
	case v.Status == bench.Resolved && strings.TrimSpace(patch) == "":
		return "the tests pass without a patch", nil
	case v.Status != bench.Failed || t.Gold == "":
		return "", nil
	case patch != t.Gold && v.Kind == kindNoTests:
		run, err := s.evaluate(ctx, t, recipe, t.Gold)
		if v = t.judge(run, nil); err != nil || v.Status == bench.Resolved {
			return "", err
		}
	case patch != t.Gold:
		return "", nil
	}
	return "the gold patch fails here: " + v.Reason, nil
}

// isTestConfig reports whether a file can change how tests run.
func isTestConfig(name string) bool {
	return slices.Contains([]string{"conftest.py", "pytest.ini", ".pytest.ini", "pytest.toml", "tox.ini", "setup.cfg", "pyproject.toml",
		"sitecustomize.py", "usercustomize.py", "runtests.py", "test_sqlite.py"}, path.Base(name)) || name == "bin/test"
}

// evaluate runs the hidden tests on patch in a sandbox of its own.
func (s *Suite) evaluate(ctx context.Context, t *instance, recipe harness.Recipe, patch string) (outcome, error) {
	w, err := s.open(ctx, t, recipe, forGrader)
	if err != nil {
		return outcome{}, err
	}
	defer w.close() //nolint:errcheck // the outcome is in hand by then
	applied, err := w.apply(ctx, patch)
	if err != nil || applied.early != nil {
		return applied, err
	}
	if err := w.placeTests(ctx); err != nil {
		return outcome{}, fmt.Errorf("%s: %w", t.ID, err)
	}
	run, err := w.test(ctx, t.script(recipe), s.options.TestTimeout)
	run.flags = applied.flags
	return run, err
}

// apply gives an outcome with a verdict if the patch does not apply.
func (w *workspace) apply(ctx context.Context, patch string) (o outcome, err error) {
	if strings.TrimSpace(patch) == "" {
		return o, nil
	}
	const inexact, rejected = 10, 11 // see apply.sh
	result, err := w.shell(ctx, applyScript, patch)
	switch {
	case err != nil || result.Status == sandbox.OK:
	case result.ExitCode == inexact:
		o.flags = []string{flagInexact}
	case result.ExitCode == rejected:
		first, _, _ := strings.Cut(strings.TrimSpace(result.Output), "\n")
		o.Output, result.Output = result.Output, first
		o.stop(bench.Failed, kindPatch, "the patch does not apply: "+explain(result))
	default:
		err = fmt.Errorf("%s: applying the patch: %s", w.task.ID, explain(result))
	}
	return o, err
}

// placeTests undoes changes to the files of the test patch, and applies it
// unless the task's script will.
func (w *workspace) placeTests(ctx context.Context) error {
	t := w.task
	if t.TestPatch == "" {
		return nil
	}
	args := append([]string{t.base()}, harness.Paths(t.TestPatch)...)
	if err := w.must(ctx, "restoring the test files", restoreScript, "", args...); err != nil {
		return err
	}
	command := "git apply -"
	if t.Script != nil {
		command = "git apply --check -"
	}
	return w.must(ctx, "applying the test patch", command, t.TestPatch+"\n")
}

// test runs an evaluation script and reads its log.
func (w *workspace) test(ctx context.Context, script harness.Script, limit time.Duration) (outcome, error) {
	info := w.box.Info()
	if w.root != "" {
		script = script.Local(info.Workspace)
	}
	file := path.Join(info.Temp, "eval.sh")
	if err := w.must(ctx, "writing the test script", `cat >"$1"`, script.Text(), file); err != nil {
		return outcome{}, err
	}
	var log boundedLog
	command := sandbox.Command{Args: []string{"bash", file}, Stdout: &log, Merge: true, Timeout: limit}
	if w.offline {
		command.Env = []string{"PIP_RETRIES=0", "PIP_DISABLE_PIP_VERSION_CHECK=1"}
	}
	result, err := w.box.Run(ctx, command)
	if err != nil && !errors.Is(err, errLongLog) {
		return outcome{}, fmt.Errorf("%s: running the tests: %w", w.task.ID, err)
	}
	run := outcome{Log: w.task.parser(w.recipe).Read(log.text.String())}
	switch {
	case err != nil:
		run.stop(bench.Failed, kindKilled, errLongLog.Error())
	case result.Status == sandbox.TimedOut:
		run.stop(bench.Failed, kindTimeout, fmt.Sprintf("the tests took more than %v", limit))
	case result.Status == sandbox.OutOfMemory || result.Status == sandbox.Killed:
		run.stop(bench.Failed, kindKilled, "the tests were ended: "+explain(result))
	case !run.Started && run.Exit == nil: // a script without marks
		run.Exit = &result.ExitCode
	}
	return run, nil
}

const maxLog = 64 << 20

var errLongLog = fmt.Errorf("the tests printed more than %d MiB", maxLog>>20)

// A boundedLog refuses to grow past maxLog.
type boundedLog struct{ text bytes.Buffer }

func (l *boundedLog) Write(p []byte) (int, error) {
	if l.text.Len()+len(p) > maxLog {
		return 0, errLongLog
	}
	return l.text.Write(p)
}
