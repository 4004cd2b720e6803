package swebench

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/agentsmith/agentsmith/bench"
	"github.com/agentsmith/agentsmith/bench/swebench/internal/harness"
	"github.com/agentsmith/agentsmith/bench/swebench/internal/testlog"
	"github.com/agentsmith/agentsmith/internal/clip"
	"github.com/agentsmith/agentsmith/internal/patch"
	"github.com/agentsmith/agentsmith/sandbox"
)

// An outcome is what came of running the tests once.
type outcome struct {
	testlog.Log
	// early holds the verdict if the run has decided it before the rules do.
	early *bench.Verdict
	flags []string
	// exact reports that Tests holds nothing but tests.
	exact bool
	// missing is what the log says that the tests needed and did not find.
	missing []testlog.Dependency
	// failures counts the failed tests, listed or not, of a run without a patch.
	failures int
	// notes say which toolchain a mined task has found.
	notes []string
}

func (o *outcome) fail(kind, reason string) { o.early = new(failed(kind, reason)) }

// An afterPatchError is a fault that came once the patch was in the sandbox,
// and so may be the patch's doing.
type afterPatchError struct{ error }

func (e afterPatchError) Unwrap() error { return e.error }

// evaluate runs the hidden tests on a patch in a sandbox of its own.
func (t *instance) evaluate(ctx context.Context, diff string) (outcome, error) {
	w := &workspace{instance: t, config: t.options.Config}
	if t.options.GraderNetwork {
		w.config.Network, w.config.AllowHosts = true, nil
	}
	w.config.Imports = nil // the allowlist is for a model's steps
	defer w.close()        //nolint:errcheck // the outcome is in hand by then
	if err := w.open(ctx); err != nil {
		return outcome{}, fmt.Errorf("%s: %w", t.ID, err)
	}
	run, err := w.testPatch(ctx, diff)
	if err != nil {
		return outcome{}, afterPatchError{fmt.Errorf("%s: %w", t.ID, err)}
	}
	run.notes = w.notes
	if w.builds != nil && diff == t.Gold && run.Tests.Any(testlog.Status.Good) { // no model has had a part in this run
		w.builds.Save()
	}
	return run, nil
}

// testPatch applies a patch and the hidden tests, and runs those. Of a run without
// a patch it notes more, since that is what failures are compared with.
func (w *workspace) testPatch(ctx context.Context, diff string) (run outcome, err error) {
	var flags []string
	if !blank(diff) {
		const inexact, rejected = 10, 11 // see apply.sh
		switch result, err := w.shell(ctx, applyScript, diff); {
		case err != nil:
			return run, err
		case result.Status == sandbox.OK:
		case result.ExitCode == inexact:
			flags = []string{flagInexact}
		case result.ExitCode == rejected:
			run.Output = result.Output
			result.Output, _, _ = strings.Cut(strings.TrimSpace(result.Output), "\n") // the rest is from the later tries
			run.fail(kindPatch, "the patch does not apply: "+explain(result))
			return run, nil
		default:
			return run, fmt.Errorf("applying the patch: %s", explain(result))
		}
	}
	if w.Shape == minedRow {
		err = w.placeMinedTests(ctx, diff)
	} else {
		err = w.placeTests(ctx)
	}
	if err != nil {
		return run, err
	}
	run, err = w.test(ctx, w.script(), w.options.TestTimeout)
	run.flags = flags
	if blank(diff) {
		run.failures = testlog.Parser{Form: testlog.Exact}.Read(run.Parsed).Tests.Count(testlog.Status.Bad)
		// A module that would lie in one of the repository's packages is a patch's to add.
		run.missing = slices.DeleteFunc(run.missing, func(d testlog.Dependency) bool {
			top, _, nested := strings.Cut(d.Name, ".")
			return d.Kind == testlog.Module && nested && w.must(ctx, "", `[ -d "$1" ] || [ -d "src/$1" ] || [ -d "lib/$1" ]`, "", top) == nil
		})
	}
	return run, err
}

// placeTests undoes changes to the files of the test patch, and applies it
// unless the task's script will.
func (w *workspace) placeTests(ctx context.Context) error {
	if w.TestPatch == "" {
		return nil
	}
	args := append([]string{w.base()}, patch.Paths(w.TestPatch)...)
	if err := w.must(ctx, "restoring the test files", restoreScript, "", args...); err != nil {
		return err
	}
	command := "git apply -"
	switch {
	case w.Script != nil: // which would go on without the tests if they did not apply
		command = "git apply --check -"
	case w.Shape == liveRow: // whose harness goes on without a binary file that the patch only names
		command = "git apply --reject - || true"
	}
	return w.must(ctx, "applying the test patch", command, w.TestPatch+"\n")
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
	log := clip.Buffer{Head: maxLog, Err: errLongLog}
	command := sandbox.Command{Args: []string{"bash", file}, Stdout: &log, Merge: true, Timeout: limit}
	if w.Launch && w.root == "" { // its commands were written at a prompt, with the functions of ~/.bashrc
		command.Args = []string{"bash", "+H", "-i", file}
	}
	if w.offline() { // the scripts reinstall the repository, and pip would keep trying
		command.Env = []string{"PIP_RETRIES=0", "PIP_DISABLE_PIP_VERSION_CHECK=1"}
	}
	result, err := w.box.Run(ctx, command)
	if err != nil && !errors.Is(err, errLongLog) {
		return outcome{}, fmt.Errorf("running the tests: %w", err)
	}
	text := string(log.Bytes())
	run := outcome{Log: w.parser().Read(text), exact: !w.listed() || w.Launch || w.Shape == minedRow}
	run.missing = testlog.Missing(text, run.Output)
	switch {
	case err != nil:
		run.fail(kindKilled, errLongLog.Error())
	case result.Status == sandbox.TimedOut:
		run.fail(kindTimeout, fmt.Sprintf("the tests took more than %v", limit))
	case result.Status == sandbox.OutOfMemory || result.Status == sandbox.Killed:
		run.fail(kindKilled, "the tests were ended: "+explain(result))
	case !run.Started && run.Exit == nil: // a script without marks
		run.Exit = &result.ExitCode
	}
	if w.ParserCode == "" || run.early != nil {
		return run, nil
	}

	// The row's own parser is a stranger's code, so it runs in the sandbox.
	input, _ := json.Marshal([]string{w.ParserCode, run.Parsed}) // strings always encode
	output, err := w.output(ctx, string(input), info.Python, "-I", "-X", "utf8", "-c", parseLogSource)
	if err != nil {
		return run, fmt.Errorf("running the row's log_parser: %w", err)
	}
	run.Tests = nil // or Unmarshal would add to them
	if err := json.Unmarshal([]byte(output), &run.Tests); err != nil {
		return run, scriptError("the row's log_parser gave no results")
	}
	return run, nil
}
