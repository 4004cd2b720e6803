package jobs

import (
	"errors"
	"fmt"
	"strings"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/agent/project"
	"github.com/agentsmith/agentsmith/bench/web/internal/state"
	"github.com/agentsmith/agentsmith/internal/clip"
	"github.com/agentsmith/agentsmith/internal/terminal"
)

// generate does a round on a project. An error means that it was cut short.
func (r *run) generate() (outcome, error) {
	work := r.snapshot().Round.Work
	start := project.Result{Files: work.Project, Dropped: work.Dropped, Rewritten: work.Rewritten}
	runner := r.runner()
	runner.Prompt = "" // the configured one is a repair's
	g := project.Generator{Runner: runner, Tester: project.Tester{Opener: r.s.config.Opener, Config: r.s.config.Sandbox}, Repairs: runner.Limits.Steps - 1}
	r.stage("starting the sandbox")
	if err := g.Tester.Ready(r.ctx); err != nil {
		return outcome{}, fmt.Errorf("%w\nA project needs a sandbox with pytest. Start the workspace with --with pytest, or with a --python that has it, and try this job again", err)
	}
	before := start.Files
	g.OnVersion = func(latest, best project.Result) {
		r.show(func(*Live) { // the hook that follows stores it
			r.version = versionOf(before, latest)
			r.keep(best)
		})
		before = latest.Files
	}
	result, failure := g.Continue(r.ctx, r.task.Text, start, r.request.Feedback)
	if failure != nil && !errors.Is(failure, agent.ErrNoAnswer) {
		return outcome{}, failure
	}
	found := "the model wrote no project files"
	if result.Files != nil {
		found = result.Report.String()
		r.show(func(*Live) { r.keep(result) })
	}
	if failure == nil {
		return outcome{status: state.Accepted, verdict: sentence("the project's own tests pass: " + found)}, nil
	}
	if result.Files != nil {
		found = "the best version is kept, with " + found
	}
	return outcome{status: state.Stopped, verdict: sentence("the run was stopped by " + limitOf(result.Trajectory.Stop, runner.Limits) + ": " + found)}, nil
}

// versionOf returns the part of a step's event that tells what it has made of a project.
func versionOf(before project.Files, latest project.Result) state.Event {
	e := state.Event{Files: project.Files{}, Test: ownTests(latest.Report)}
	for name, content := range latest.Files {
		if old, ok := before[name]; !ok || old != content {
			e.Files[name] = content
		}
	}
	var deleted []string
	for _, name := range before.Paths() {
		if _, ok := latest.Files[name]; !ok {
			deleted = append(deleted, name)
		}
	}
	if deleted != nil {
		e.Text = "Deleted: " + strings.Join(deleted, ", ")
	}
	return e
}

// ownTests returns nil for tests that could not be run.
func ownTests(report project.Report) *state.TestRun {
	if report.Failure == "" && report.Passed == 0 {
		return nil
	}
	return &state.TestRun{Label: report.String(), Passed: report.Failure == "", Log: clip.Middle(terminal.Render(report.Output), maxLog)}
}

// keep makes a result the round's. The caller holds r.mu.
func (r *run) keep(result project.Result) {
	r.round.Work = state.Work{Project: result.Files, Dropped: result.Dropped, Rewritten: result.Rewritten}
	r.round.Review, r.job.Worked = reviewOf(result), r.round.Number
}

func reviewOf(result project.Result) (review state.Review) {
	if tests := ownTests(result.Report); tests != nil {
		review.Tests = []state.TestRun{*tests}
	}
	if len(result.Dropped) > 0 {
		review.Cautions = append(review.Cautions, "These tests no longer run, or not in all their cases: "+clip.List(result.Dropped, 20)+".")
	}
	if len(result.Rewritten) > 0 {
		review.Cautions = append(review.Cautions, "A repair has changed these tests: "+clip.List(result.Rewritten, 20)+".")
	}
	return review
}
