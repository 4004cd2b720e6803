package main

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/agent/repo"
	"github.com/agentsmith/agentsmith/agent/repo/forge"
	"github.com/agentsmith/agentsmith/examples/internal/cli"
	"github.com/agentsmith/agentsmith/internal/clip"
	"github.com/agentsmith/agentsmith/internal/shell"
	"github.com/agentsmith/agentsmith/internal/show"
)

// row prints on standard error, since standard output may have the patch.
func row(name, format string, args ...any) { show.Row(os.Stderr, name, format, args...) }

func list(name string, items []string) {
	if len(items) > 0 {
		row(name, "%s", clip.Line(strings.Join(items, ", "), 500))
	}
}

func (j *job) showStage(stage string) {
	row(fmt.Sprintf("%.1f s", time.Since(j.started).Seconds()), "%s", stage)
}

func showStart(work *repo.Copy, test string) {
	row("Copy", "%s, in a sandbox (%s)", work.Dir, work.Sandbox.Info().Executor)
	for _, note := range work.Notes {
		row("Note", "%s", note)
	}
	if test != "" { // one that was found is among the notes
		row("Tests", "%s", test)
	}
}

func showTests(t repo.TestResult) {
	row("Tests", "%s", t.Headline())
	if failing := slices.Concat(t.Broken, asBefore(t)); t.Expected && len(failing) > 0 {
		row("Expected", "to fail without the fix: %s", clip.Line(strings.Join(failing, ", "), 500))
	} else {
		list("Failing", failing)
	}
	showMissing(&t)
}

// asBefore names the failures that are not new, or only counts them once they have been named.
func asBefore(t repo.TestResult) []string {
	switch old := t.FailedBefore(); {
	case len(old) > 2:
		return []string{fmt.Sprintf("%d that already failed before the patch", len(old))}
	case len(old)+len(t.Broken) > 0:
		return old
	}
	return t.Failures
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
	row("Missing", "the tests need files that were left out of the copy. If the model may read them, add: %s", strings.Join(flags, " "))
}

// globChar matches what --include would take for a pattern.
var globChar = regexp.MustCompile(`[*?[]`)

func (j *job) showEnd(work *repo.Copy, fix repo.Fix, failure error) {
	cli.Logf("")
	row("Result", "%s", j.record.Verdict)
	if name, ok := modelsWords[repo.StatusOf(failure)]; ok { // what it said before a stop is of another patch
		for line := range strings.Lines(clip.Middle(fix.Explanation, 8000)) {
			row(name, "%s", strings.TrimRight(line, "\r\n"))
			name = ""
		}
	}
	for _, line := range fix.Evidence() {
		row("Evidence", "%s", line)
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
	if shares := cli.Mix(fix.Run); shares != "" {
		row("Mix", "%s", shares)
	}
	row("Spent", "%s", show.Spent(fix.Run.Usage, time.Since(j.started)))
}

// modelsWords has the label of the model's explanation, by the status of the run.
var modelsWords = map[string]string{
	"accepted": "Model", "tests_changed": "Model", "tests_fail": "Model", "declined": "Reason", "question": "Question",
}

// showNext says how to go on with the run.
func (j *job) showNext(run agent.Result, failure error) {
	if j.unsaved {
		return
	}
	command := "fix --continue " + j.record.ID
	if j.pullRequest {
		command += " --pr"
	}
	if j.branch != "" {
		command += " --branch " + shell.Quote(j.branch)
	}
	row("Saved", "%s", advice(command, run, failure))
}

// advice says what would get a run further, given the command that continues it.
func advice(command string, run agent.Result, failure error) string {
	switch status, limit := repo.StatusOf(failure), cli.Limit(run); {
	case status == "question":
		return "to answer: " + command + " 'ANSWER'"
	case run.Stop == agent.StopCanceled:
		return "to resume: " + command
	case status == "error":
		return "to retry once the error below is resolved: " + command
	case status != "stopped":
		return "to give feedback: " + command + " 'FEEDBACK'"
	case run.Stop == agent.StopContext:
		return "to continue with a model that has a larger context: " + command + " --model PROVIDER:MODEL"
	case strings.Contains(limit, "--max-reply-tokens"): // a new budget would cut the reply at the same place
		return "to continue with longer replies: " + command + " --max-reply-tokens N"
	case limit != "":
		return "to continue with a new budget: " + command
	}
	return "to continue with a hint, or with another --model: " + command + " 'HINT'"
}

func showPullRequest(pull forge.PullRequest, remark string) {
	if pull.Draft {
		remark = " (a draft)" + remark
	}
	row("PR", "%s%s", pull.URL, remark)
}
