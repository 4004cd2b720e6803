package main

import (
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/agentsmith/agentsmith/agent/console"
	"github.com/agentsmith/agentsmith/agent/repo"
	"github.com/agentsmith/agentsmith/examples/internal/cli"
	"github.com/agentsmith/agentsmith/internal/clip"
	"github.com/agentsmith/agentsmith/internal/shell"
)

// row prints on standard error, since standard output may have the patch.
func row(name, format string, args ...any) { console.Row(os.Stderr, name, format, args...) }

func list(name string, items []string) {
	if len(items) > 0 {
		row(name, "%s", clip.Line(strings.Join(items, ", "), 500))
	}
}

func showStart(work *repo.Copy, test string) {
	row("Copy", "%s, in a sandbox (%s)", work.Dir, work.Sandbox.Info().Executor)
	for _, note := range work.Notes {
		row("Note", "%s", note)
	}
	if test != "" {
		row("Running", "%s", test)
	}
}

func showTests(t repo.TestResult) {
	outcome, _, _ := strings.Cut(t.Summary, "\n")
	if t.How != "" {
		outcome = strings.Replace(outcome, "The tests ", "The tests, "+t.How+", ", 1)
	}
	row("Tests", "%s It took %.1f s.", outcome, t.Duration.Seconds())
	list("Failing", t.Failures)
	showMissing(&t)
}

// showMissing names the flags that bring in what the tests, if they ran, lacked.
func showMissing(t *repo.TestResult) {
	if t == nil || len(t.Missing) == 0 {
		return
	}
	var flags []string
	for _, name := range t.Missing[:min(len(t.Missing), 10)] {
		flags = append(flags, "--include "+shell.Quote(globChar.ReplaceAllString(name, "[$0]")))
	}
	row("Missing", "the tests ask for what was left out of the copy. If the model may read it, add: %s", strings.Join(flags, " "))
}

// globChar matches what --include would take for a pattern.
var globChar = regexp.MustCompile(`[*?[]`)

func showEnd(work *repo.Copy, fix repo.Fix, failure error, took time.Duration) {
	fmt.Fprintln(os.Stderr)
	row("Result", "%s", verdict(fix, failure))
	if fix.Explanation != "" && (failure == nil || errors.Is(failure, repo.ErrTestsChanged)) {
		row("Model", "%s", clip.Line(fix.Explanation, 500))
	}
	if failure != nil && fix.After == nil { // or it has just been shown
		showMissing(fix.Before)
	}
	list("Changed", fix.Files)
	if len(fix.ChangedTests) > 0 {
		row("Note", "the patch changes tests or their settings in %s", clip.Line(strings.Join(fix.ChangedTests, ", "), 500))
	}
	list("Left out", fix.Omitted)
	list("Submodule", work.InSubmodules(fix.Files))
	row("Steps", "%d", len(fix.Run.Steps))
	row("Spent", "%s", console.Spent(fix.Run.Usage, took))
}

// verdict keeps what the tests show apart from what the model claims.
func verdict(fix repo.Fix, failure error) string {
	var tests string
	switch {
	case fix.Patch == "":
		tests = "nothing was changed"
	case fix.After == nil:
		tests = "the patch is untested"
	case !fix.After.Passed && len(fix.ChangedTests) > 0:
		tests = "the tests, as they were or as the patch changes them, fail"
	case !fix.After.Passed:
		tests = "the tests fail with the patch"
	case fix.Before.Passed:
		tests = "the tests pass with the patch, as they did without it"
	default:
		tests = "the tests failed before, and pass with the patch"
	}
	switch {
	case failure == nil:
		return "accepted: " + tests
	case errors.Is(failure, repo.ErrTestsChanged):
		names := clip.Line(strings.Join(slices.Concat(fix.After.Failures, fix.ChangedTests), ", "), 500)
		if len(fix.ChangedTests) == 0 {
			why, _, _ := strings.Cut(fix.After.Summary, "\n")
			return strings.TrimSpace("NOT accepted: the patch changes which tests count. " + why + " " + names)
		}
		return "NOT accepted: the tests pass only because the patch changes them: " + names
	case errors.Is(failure, repo.ErrTestsFail):
		return "NOT accepted: " + tests + ", though only ones that failed before"
	}
	if limit := cli.Limit(fix.Run); limit != "" {
		return "NOT accepted, the run was stopped by " + limit + ": " + tests
	}
	return fmt.Sprintf("NOT accepted, the run stopped (%s): %s", fix.Run.Stop, tests)
}
