package jobs

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/agentsmith/agentsmith/agent/locate"
	"github.com/agentsmith/agentsmith/agent/repo"
	"github.com/agentsmith/agentsmith/bench/web/internal/state"
	"github.com/agentsmith/agentsmith/internal/clip"
	"github.com/agentsmith/agentsmith/internal/terminal"
)

// repair does a round on a repository. An error means that it was cut short.
func (r *run) repair() (outcome, error) {
	issue, err := r.issue()
	if err != nil {
		return outcome{}, err
	}
	work, err := r.openCopy()
	if err != nil {
		return outcome{}, err
	}
	defer work.Close()
	runner := r.runner()
	r.stage("indexing the code")
	index, found, err := work.Survey(r.ctx, issue.Text, locate.Options{Cache: &r.s.parsed})
	if err == nil {
		runner.Tools, issue.Hints = slices.Concat(runner.Tools, index.Tools()), found.Suspects()
	} else if r.ctx.Err() == nil {
		r.note("the code could not be indexed, so the model gets no list of suspects: " + err.Error())
	}

	fix, failure := work.Repair(r.ctx, runner, issue)
	if errors.Is(failure, repo.ErrTestsCannotRun) {
		return outcome{}, fmt.Errorf("%w\nCheck the test command on the repository's page, and install the project's dependencies in %s", failure, r.s.Dir(r.repo))
	}
	if failure != nil && fix.Run.Stop == "" && issue.Patch != "" && r.ctx.Err() == nil {
		return outcome{}, fmt.Errorf("%w\nIf your own changes conflict with the patch, start again in a new job, using the link at the bottom of this job's page", failure)
	}
	status := state.Status(repo.StatusOf(failure))
	if len(fix.Run.Steps) > 0 { // or the patch is still that of the round before
		review := r.review(work, fix, status)
		r.show(func(*Live) { r.round.Patch, r.round.Applied, r.round.Review = fix.Patch, fix.Applied, review })
	}
	if status == state.Failed {
		return outcome{}, failure
	}
	verdict := fix.Verdict(failure, limitOf(fix.Run.Stop, runner.Limits))
	return outcome{status: status, verdict: sentence(verdictWord.ReplaceAllString(verdict, ""))}, nil
}

// verdictWord matches the start of a verdict, which the page shows as the status.
var verdictWord = regexp.MustCompile(`^(NOT )?\w+[:,] `)

// issue returns the task with all that the earlier rounds have done.
func (r *run) issue() (repo.Issue, error) {
	snap := r.snapshot()
	issue := repo.Issue{
		Text: r.task.Text, Applied: snap.Round.Applied, Patch: snap.Round.Patch, Feedback: r.request.Feedback,
		OnStage: r.stage,
		OnTest: func(t repo.TestResult) {
			r.tell(state.Event{Kind: state.KindTest, Test: new(testRun(t.Headline(), t))})
		},
		OnStep: func(fix repo.Fix) { // it comes just before the hook that stores the step
			r.show(func(*Live) { r.round.Patch, r.round.Applied = fix.Patch, fix.Applied })
		},
	}
	events, err := snap.Events(1, snap.Job.Events)
	for _, e := range events {
		if e.Kind == state.KindStep {
			issue.History = append(issue.History, *e.Step)
		}
	}
	return issue, err
}

func (r *run) openCopy() (*repo.Copy, error) {
	scratch, err := r.makeScratch()
	if err != nil {
		return nil, err
	}
	config, tests := r.s.config, r.repo.Tests
	work, err := repo.OpenCopy(r.ctx, config.Opener, r.s.Dir(r.repo), repo.CopyOptions{
		Options: repo.Options{Test: tests.Command, TestTimeout: time.Duration(tests.Seconds) * time.Second},
		Config:  config.Sandbox, PlainImage: config.PlainImage, Include: tests.Include, FindTests: true, TempDir: scratch, OnStage: r.stage,
	})
	if err != nil {
		return nil, err
	}
	notes := []string{"the work is done on a copy, in a sandbox (" + work.Sandbox.Info().Executor + ")"}
	if tests.Command != "" { // one that was found is among the notes
		notes = append(notes, "test command: "+tests.Command)
	}
	r.note(append(notes, work.Notes...)...)
	return work, nil
}

func (r *run) note(lines ...string) {
	r.tell(state.Event{Kind: state.KindNote, Text: strings.Join(lines, "\n")})
}

// maxLog is how much of the tests' output is kept.
const maxLog = 32 << 10

func testRun(label string, t repo.TestResult) state.TestRun {
	return state.TestRun{Label: label, Passed: t.Passed, Expected: t.Expected, Log: clip.Middle(terminal.Render(cmp.Or(t.Log, t.Summary)), maxLog)}
}

// testRuns returns the runs by which a patch was judged.
func testRuns(fix repo.Fix) (runs []state.TestRun) {
	add := func(label string, t repo.TestResult) {
		if t.Expected {
			label += ": failed, as expected"
		}
		runs = append(runs, testRun(label, t))
	}
	if fix.Before != nil {
		before := *fix.Before
		before.Expected = !before.Passed && fix.After != nil && fix.After.Passed
		add("Before the patch", before)
	}
	if fix.After != nil {
		add("With the patch", *fix.After)
	}
	if fix.Proof != nil {
		add("The patch's tests on the old code", fix.Proof.Before)
		add("The patch's tests on the new code", fix.Proof.After)
	}
	return runs
}

// review gathers what only the open copy can tell, since the patch is judged long after.
func (r *run) review(work *repo.Copy, fix repo.Fix, status state.Status) state.Review {
	review := state.Review{Command: work.TestCommand, Evidence: fix.Evidence(), Proven: status == state.Accepted && fix.Proven()}
	if status.Finished() || status == state.Declined || status == state.Question { // what it said before a stop is of another patch
		review.Explanation = fix.Explanation
	}
	review.Tests = testRuns(fix)
	caution := func(format string, names []string) {
		if len(names) > 0 {
			review.Cautions = append(review.Cautions, fmt.Sprintf(format, clip.List(names, 20)))
		}
	}
	caution("The patch changes tests or their settings in %s.", fix.ChangedTests)
	caution("Left out of the patch: %s.", fix.Omitted)
	if last := cmp.Or(fix.After, fix.Before); last != nil {
		caution("The tests need files that were left out of the copy: %s. If the model may read them, add them to “Files to include” on the repository's page.", last.Missing)
	}
	if !status.Finished() {
		return review
	}
	review.Subject, review.Cause, review.Change, review.Message = fix.Subject, fix.Cause, fix.Change, fix.Message(repo.Issue{Text: r.task.Text})
	r.stage("checking that the patch can be committed")
	base, err := work.Base(r.ctx, fix.Patch)
	if err != nil && r.ctx.Err() != nil {
		review.NoBase = "The round was stopped before it could check whether the patch depends on your uncommitted changes."
	} else if err != nil {
		review.NoBase = Explain(err)
	}
	review.Base = base
	return review
}
