package swebench

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"path"
	"strings"
	"time"

	"github.com/agentsmith/agentsmith/bench"
	"github.com/agentsmith/agentsmith/bench/swebench/internal/harness"
	"github.com/agentsmith/agentsmith/bench/swebench/internal/symptom"
	"github.com/agentsmith/agentsmith/bench/swebench/internal/testlog"
	"github.com/agentsmith/agentsmith/sandbox"
)

// An afterPatchError is a fault that came once the patch was in the sandbox,
// and so may be the patch's doing.
type afterPatchError struct{ error }

func (e afterPatchError) Unwrap() error { return e.error }

// evaluate runs the hidden tests on patch in a sandbox of its own.
func (s *Suite) evaluate(ctx context.Context, t *instance, recipe harness.Recipe, patch string) (outcome, error) {
	w, err := s.open(ctx, t, recipe, forGrader)
	if err != nil {
		return outcome{}, err
	}
	defer w.close() //nolint:errcheck // the outcome is in hand by then
	run, err := w.testPatch(ctx, patch, s.options.TestTimeout)
	if err != nil {
		return outcome{}, afterPatchError{fmt.Errorf("%s: %w", t.ID, err)}
	}
	return run, nil
}

func (w *workspace) testPatch(ctx context.Context, patch string, limit time.Duration) (outcome, error) {
	applied, err := w.apply(ctx, patch)
	if err != nil || applied.early != nil {
		return applied, err
	}
	if err := w.placeTests(ctx); err != nil {
		return outcome{}, err
	}
	run, err := w.test(ctx, w.task.script(w.recipe), limit)
	if run.flags = applied.flags; blank(patch) {
		w.diagnose(ctx, &run)
	}
	return run, err
}

// apply gives an outcome with a verdict if the patch does not apply.
func (w *workspace) apply(ctx context.Context, patch string) (o outcome, err error) {
	if blank(patch) {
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
		err = fmt.Errorf("applying the patch: %s", explain(result))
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
	switch {
	case t.Script != nil:
		command = "git apply --check -"
	case t.Shape == liveRow: // whose harness goes on without a binary file that the patch only names
		command = "git apply --reject - || true"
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
	if w.task.Launch && w.root == "" { // its commands were written at a prompt, with the functions of ~/.bashrc
		command.Args = []string{"bash", "+H", "-i", file}
	}
	if w.offline {
		command.Env = []string{"PIP_RETRIES=0", "PIP_DISABLE_PIP_VERSION_CHECK=1"}
	}
	result, err := w.box.Run(ctx, command)
	if err != nil && !errors.Is(err, errLongLog) {
		return outcome{}, fmt.Errorf("running the tests: %w", err)
	}
	parser, text := w.task.parser(w.recipe), log.text.String()
	run := outcome{Log: parser.Read(text), exact: parser.Form == testlog.Exact || w.task.Launch}
	run.symptoms = symptom.Find(text, run.Output)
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
	if w.task.ParserCode != "" && run.early == nil {
		run.Tests, err = w.parseWithOwnCode(ctx, run.Read)
		return run, err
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
