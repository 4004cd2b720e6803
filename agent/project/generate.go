package project

import (
	"cmp"
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/extract"
	"github.com/agentsmith/agentsmith/internal/clip"
	"github.com/agentsmith/agentsmith/internal/prompt"
	"github.com/agentsmith/agentsmith/internal/records"
	"github.com/agentsmith/agentsmith/provider"
)

var (
	//go:embed prompt.tmpl
	systemPrompt string
	//go:embed messages.tmpl
	messages string
	// This stands apart from messages, since it shapes no result that [Generator.Version] labels.
	//go:embed continue.tmpl
	continuation string
)

// passages is how many of a library's go into a prompt.
const passages = 4

// A Generator writes projects. It is a plain value, safe for concurrent use.
type Generator struct {
	// Runner supplies the model, sampling, limits and hooks, and may replace the
	// system prompt. Its executor, tools and limit on steps are not used. A reply
	// may have 8,192 tokens, and 6,000 bytes of test output go back to the model,
	// unless its limits say otherwise.
	Runner agent.Runner
	Tester Tester
	// Repairs is how often a failure may go back to the model.
	Repairs int
	// Library, if set, adds the passages nearest to the specification.
	Library *Library
	// Images are shown with the specification: a diagram or a mock-up, for example.
	Images []provider.Image
	// OnVersion, if set, sees each version once it is tested, and the best so far, so
	// that they can be shown and saved. Neither has a Trajectory.
	OnVersion func(latest, best Result)
}

// A Result is the best project of a run: the one that passes the largest share
// of its own tests, where one that it has dropped counts as failed.
type Result struct {
	// Files is nil if no reply held a valid project.
	Files Files
	// Report is the outcome of their tests. It is zero if those could not be run.
	Report Report
	// Dropped names the tests of earlier versions that these files no longer run.
	// Rewritten names those that they have changed.
	Dropped, Rewritten []string
	Passages           []Passage
	// Trajectory has a step for the first version and one for each repair.
	Trajectory agent.Result
}

// compare is positive if r is a better project than s.
func (r Result) compare(s Result) int {
	order := []Failure{NoTests, ImportError, Crash, Timeout, Logic, ""}
	rank := func(r Result) []float64 {
		passed, all := r.Report.Passed, r.Report.Passed+r.Report.Failed+len(r.Dropped)
		return []float64{float64(passed) / float64(max(all, 1)), float64(slices.Index(order, r.Report.Failure)), float64(passed)}
	}
	return slices.Compare(rank(r), rank(s))
}

// Generate writes the project that spec describes. Unless its tests come to
// pass there is an error, which matches [agent.ErrNoAnswer] if nothing broke.
// The Result holds the best version so far on every path.
func (g Generator) Generate(ctx context.Context, spec string) (Result, error) {
	return g.Continue(ctx, spec, Result{}, "")
}

// Continue is [Generator.Generate] starting from the Files of an earlier result, if it
// has any. Its Dropped and Rewritten carry over. The model is shown the files, how
// their tests fare, and the user's feedback. It is not called if the tests pass, none
// is dropped and there is no feedback.
func (g Generator) Continue(ctx context.Context, spec string, earlier Result, feedback string) (Result, error) {
	if strings.TrimSpace(spec) == "" || g.Repairs < 0 {
		return Result{}, errors.New("project: a specification is needed, and repairs cannot be negative")
	}
	if err := g.Tester.Ready(ctx); err != nil {
		return Result{}, err
	}
	run := &generation{
		tester: g.Tester, onVersion: g.OnVersion, history: history{}, module: soleModule(spec),
		outputBytes: cmp.Or(g.Runner.Limits.ObservationBytes, 6000),
	}
	var err error
	if g.Library != nil {
		run.best.Passages, err = g.Library.Search(ctx, spec, passages)
		if err != nil {
			return Result{}, err
		}
	}
	r := g.Runner
	r.Executor, r.Tools, r.Native, r.Extractor, r.Prompt = nil, nil, false, run, cmp.Or(r.Prompt, systemPrompt)
	r.Limits.Steps, r.Limits.ReplyTokens = 1+g.Repairs, cmp.Or(r.Limits.ReplyTokens, 8192)
	r.Limits.ObservationBytes = run.outputBytes + 2*maxBytes // files are never cut
	task := prompt.Render(messages, "task", map[string]any{"Spec": strings.TrimSpace(spec), "Passages": run.best.Passages})
	if earlier.Files != nil {
		feedback = strings.TrimSpace(feedback)
		report, err := run.startFrom(ctx, earlier)
		if err != nil || report.Failure == "" && len(earlier.Dropped) == 0 && feedback == "" {
			return run.best, err
		}
		run.outdated = feedback != ""
		task += prompt.Render(continuation, "", map[string]any{
			"Files": earlier.Files, "Report": report, "Output": run.output(report), "Dropped": clip.List(earlier.Dropped, 20), "Feedback": feedback,
		})
	}
	trajectory, err := r.Run(ctx, agent.Task{Prompt: task, Images: g.Images, Check: run.check})

	// A reply without files went to check as well, which words what is wrong with it.
	// In the record it is no answer.
	for _, i := range run.unreadable {
		trajectory.Steps[i].Outcome, trajectory.Steps[i].Action.Answer = agent.OutcomeUnusable, nil
	}
	if run.readErr != nil && trajectory.Stop == agent.StopRepeating {
		trajectory.Stop = agent.StopUnusable
		err = fmt.Errorf("project: %w: %d replies held no files", agent.ErrNoAnswer, len(run.unreadable))
	}
	run.best.Trajectory = trajectory
	return run.best, err
}

// Version changes with whatever in g shapes a project, apart from its Runner,
// its sandbox and the number of repairs.
func (g Generator) Version() string {
	const revision = "4" // of how replies are read and versions are ranked
	parts := []string{revision, systemPrompt, messages, harness, decoys}
	if g.Library != nil {
		parts = append(parts, g.Library.hash)
	}
	if len(g.Images) > 0 {
		parts = append(parts, records.Hash(g.Images))
	}
	return records.Hash(parts)[:8]
}

// A generation is the state of one run. It hands each reply in as an answer, and
// refuses the answer while its tests fail.
type generation struct {
	tester      Tester
	onVersion   func(latest, best Result)
	module      string // see blocks
	outputBytes int

	replies    int
	unreadable []int  // the replies that held no files
	change     change // of the last reply
	readErr    error  // why that one gave no change
	current    Files
	best       Result
	history    history
	warned     []string // the dropped tests that the model was last told of
	rewritten  []string // the tests that an earlier run has changed
	// outdated reports that best is from before the user's feedback, so that any version which
	// tries to meet that is better, whatever its tests say.
	outdated bool
}

// startFrom makes an earlier result the version that the first reply changes.
func (g *generation) startFrom(ctx context.Context, earlier Result) (Report, error) {
	report, err := g.tester.Test(ctx, earlier.Files)
	g.history.add(report)
	g.history.miss(report, earlier.Dropped)
	g.current, g.warned, g.rewritten = earlier.Files, earlier.Dropped, earlier.Rewritten
	g.best = Result{Files: earlier.Files, Report: report, Dropped: earlier.Dropped, Rewritten: earlier.Rewritten, Passages: g.best.Passages}
	return report, err
}

// output returns what the model reads of a run of the tests.
func (g *generation) output(report Report) string {
	return clip.Middle(strings.TrimSpace(report.Output), g.outputBytes)
}

// Extract makes the reply's files its answer, by which the Runner also sees a
// change that is repeated.
func (g *generation) Extract(ctx context.Context, in extract.Input) (action extract.Action, err error) {
	g.change, action, g.readErr = readReply(ctx, in.Reply, g.module)
	if g.readErr != nil {
		g.unreadable = append(g.unreadable, g.replies)
	}
	g.replies++
	action.Code = ""
	action.Answer, err = json.Marshal(map[string]change{"files": g.change})
	return action, err
}

// check applies the last reply's change and tests the project. Its error is the
// request for a repair.
func (g *generation) check(ctx context.Context, _ agent.Value) (agent.Value, error) {
	if g.readErr != nil {
		return nil, errors.New(prompt.Render(messages, "unreadable", g.readErr))
	}
	files := g.change.apply(g.current)
	if err := files.Validate(); err != nil {
		return nil, fmt.Errorf("%w; none of your reply was kept", err)
	}
	report, err := g.tester.Test(ctx, files)
	dropped, rewritten := g.history.compare(report)
	g.history.add(report)
	rewritten = slices.Compact(slices.Sorted(slices.Values(append(rewritten, g.rewritten...))))
	// A test may be wrong, so the model that has been told of its loss has the last word.
	accepted := err == nil && report.Failure == "" && (dropped == nil || slices.Equal(dropped, g.warned))
	version := Result{Files: files, Report: report, Dropped: dropped, Rewritten: rewritten, Passages: g.best.Passages}
	if g.best.Files == nil || accepted || err == nil && (g.outdated || version.compare(g.best) >= 0) {
		g.best, g.outdated = version, false
	}
	g.current, g.warned = files, dropped
	if g.onVersion != nil {
		g.onVersion(version, g.best)
	}
	if err != nil {
		return nil, agent.Abort(err)
	}
	if accepted {
		return agent.Value(files.JSON()), nil
	}
	// The last exchange holds the whole project, even if earlier ones are dropped.
	others := maps.Clone(files)
	maps.DeleteFunc(others, func(name, _ string) bool { return g.change[name] != nil })
	return nil, errors.New(prompt.Render(messages, "repair", map[string]any{
		"Report": report, "Output": g.output(report), "Others": others,
		"Dropped": clip.Line(strings.Join(dropped, ", "), 1000),
	}))
}
