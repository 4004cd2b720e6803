package swebench

// This file holds what is particular to the rows of package mine.

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/agentsmith/agentsmith/bench/internal/mined"
	"github.com/agentsmith/agentsmith/bench/swebench/internal/testlog"
	"github.com/agentsmith/agentsmith/internal/clip"
	"github.com/agentsmith/agentsmith/internal/patch"
	"github.com/agentsmith/agentsmith/internal/records"
)

var errNoRepos = errors.New("mined tasks have no images: name their repository with --repos, or Options.Repos")

// readMined reads a Live row's fields, and those that mining adds.
func (t *instance) readMined(r *records.Record) {
	mined.CheckVersion(r)
	r.Require("repo", "base_commit", "test_cmds")
	t.readLive(r)
	if t.ParserCode != "" || t.Parser != "" && t.Parser != string(testlog.Auto) {
		r.Failf("log_parser", "must be %q in a mined row", testlog.Auto)
	}
	t.Launch, t.Setup = false, r.Strings("setup_cmds")
	t.GivesFix = slices.Contains(r.Strings("flags"), mined.GivesFix)
}

// placeMinedTests gives a solution the tests that the gold patch had. It undoes what the
// solution did to any file of tests, since in a compiled language a test of its own
// can clash with a hidden one. Of a file with both code and tests, it keeps the code.
func (w *workspace) placeMinedTests(ctx context.Context, solution string) error {
	own := slices.DeleteFunc(patch.Paths(solution), func(file string) bool { return !mined.IsTest(file) || !fs.ValidPath(file) })
	if len(own) > 0 {
		if err := w.must(ctx, "restoring the test files", restoreScript, "", append([]string{w.base()}, own...)...); err != nil {
			return err
		}
	}
	read := func(file string) (string, error) {
		return w.output(ctx, "", "bash", "-c", `[ ! -f "$1" ] || cat -- "$1"`, "bash", file)
	}
	solved := map[string]string{}
	for _, file := range slices.DeleteFunc(patch.Paths(w.TestPatch), func(file string) bool { return !mined.HoldsBoth(file) }) {
		text, err := read(file)
		if err != nil {
			return fmt.Errorf("reading %s: %w", file, err)
		}
		solved[file] = text
	}
	if err := w.placeTests(ctx); err != nil {
		return err
	}
	for file, text := range solved {
		tests, err := read(file)
		if err != nil {
			return fmt.Errorf("reading %s: %w", file, err)
		}
		if err := w.must(ctx, "adding the tests to "+file, `cat >"$1"`, mined.WithTests(text, tests), file); err != nil {
			return err
		}
	}
	return nil
}

// A TestRun is what came of running a row's tests once.
type TestRun struct {
	// Passed holds each test that passed or failed, by its name in the row's lists.
	// An expected failure has failed.
	Passed map[string]bool
	// Failed reports that the command exited with an error.
	Failed bool
	// Fault, if set, says why the tests did not run to their end, and TimedOut
	// reports that this was [Options.TestTimeout].
	Fault    string
	TimedOut bool
	// Missing words each module, program or network that the tests did not find.
	Missing []string
	// Log is the tests' output, shortened.
	Log string
	// Notes say which toolchain was used.
	Notes []string
}

// RunTests applies a patch, which may be empty, and runs the hidden tests of a row
// just as [Suite.Grade] would. The row is JSON, and its lists of tests may be empty:
// this is how they are found. An error is a fault of the row, the host or the
// executor, and never of the repository's code.
func RunTests(ctx context.Context, row []byte, diff string, options Options) (TestRun, error) {
	rows, err := records.Parse("the row", row)
	if err != nil {
		return TestRun{}, err
	}
	t := readCandidate(rows[0])
	if err := errors.Join(rows[0].Err(), t.unsupported); err != nil {
		return TestRun{}, err
	}
	if t.Shape == minedRow && options.Repos == "" {
		return TestRun{}, errNoRepos
	}
	options.setDefaults()
	t.options = &options
	run, err := t.evaluate(ctx, diff)
	switch {
	case ctx.Err() != nil: // a run that was cut short shows nothing
		return TestRun{}, context.Cause(ctx)
	case errors.As(err, new(scriptError)):
		return TestRun{Fault: strings.TrimPrefix(err.Error(), t.ID+": ")}, nil
	case err != nil:
		return TestRun{}, err
	}
	result := TestRun{
		Passed: map[string]bool{}, Failed: run.Exit == nil || *run.Exit != 0,
		Log: clip.Middle(untraced(run.Log), logKept), Notes: run.notes,
	}
	for name, status := range run.Tests {
		if status.Good() || status.Bad() {
			result.Passed[name] = status == testlog.Passed
		}
	}
	for _, dependency := range run.missing {
		result.Missing = append(result.Missing, dependency.String())
	}
	if run.early != nil {
		result.Fault, result.TimedOut = run.early.Reason, run.early.Kind == kindTimeout
	} else if !run.Ended {
		result.Fault = "the log ends before the tests do"
	}
	return result, nil
}
