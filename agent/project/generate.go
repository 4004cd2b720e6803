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
	"text/template"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/extract"
	"github.com/agentsmith/agentsmith/internal/clip"
	"github.com/agentsmith/agentsmith/internal/records"
	"github.com/agentsmith/agentsmith/provider"
)

var (
	//go:embed prompt.tmpl
	prompt string
	//go:embed messages.tmpl
	messages string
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

// Generate writes the project that spec describes. Unless its tests come to
// pass there is an error, which matches [agent.ErrNoAnswer] if nothing broke.
// The Result holds the best version so far on every path.
func (g Generator) Generate(ctx context.Context, spec string) (Result, error) {
	if strings.TrimSpace(spec) == "" || g.Repairs < 0 {
		return Result{}, errors.New("project: a specification is needed, and repairs cannot be negative")
	}
	if err := g.Tester.Ready(ctx); err != nil {
		return Result{}, err
	}
	w := &workshop{tester: g.Tester, history: history{}, module: soleModule(spec), outputBytes: cmp.Or(g.Runner.Limits.ObservationBytes, 6000)}
	var err error
	if g.Library != nil {
		if w.best.Passages, err = g.Library.Search(ctx, spec, passages); err != nil {
			return Result{}, err
		}
	}
	r := g.Runner
	r.Executor, r.Tools, r.Native, r.Extractor, r.Prompt = nil, nil, false, extract.Func(w.read), cmp.Or(r.Prompt, prompt)
	r.Limits.Steps, r.Limits.ReplyTokens = 1+g.Repairs, cmp.Or(r.Limits.ReplyTokens, 8192)
	r.Limits.ObservationBytes = w.outputBytes + 2*maxBytes // files are never cut
	task := message("task", map[string]any{"Spec": strings.TrimSpace(spec), "Passages": w.best.Passages})
	w.best.Trajectory, err = r.Run(ctx, agent.Task{Prompt: task, Check: w.check})
	for _, i := range w.unreadable {
		step := &w.best.Trajectory.Steps[i]
		step.Outcome, step.Action.Calls, step.Tools = agent.OutcomeUnusable, nil, nil
	}
	if w.fault != nil && w.best.Trajectory.Stop == agent.StopRepeating {
		w.best.Trajectory.Stop = agent.StopUnusable
		err = fmt.Errorf("project: %w: %d replies held no files", agent.ErrNoAnswer, len(w.unreadable))
	}
	return w.best, err
}

// Version changes with whatever in g shapes a project, apart from its Runner,
// its sandbox and the number of repairs.
func (g Generator) Version() string {
	const revision = "3" // of how replies are read and versions are ranked
	parts := []string{revision, prompt, messages, harness, decoys}
	if g.Library != nil {
		parts = append(parts, g.Library.hash)
	}
	return records.Hash(parts)[:8]
}

// A workshop is the state of one run. It hands each reply in as an answer, and
// refuses the answer while its tests fail.
type workshop struct {
	tester      Tester
	module      string
	outputBytes int

	replies    int
	unreadable []int // the replies that held no files
	change     change
	fault      error // why the last reply gave no change
	current    Files
	best       Result
	history    history
	warned     []string // the dropped tests that the model was last told of
}

func (w *workshop) read(ctx context.Context, in extract.Input) (action extract.Action, _ error) {
	if w.change, action, w.fault = readReply(ctx, in.Reply, w.module); w.fault != nil {
		w.unreadable = append(w.unreadable, w.replies)
	}
	w.replies++
	args, err := json.Marshal(map[string]any{"answer": map[string]change{"files": w.change}})
	action.Code, action.Calls = "", []provider.Call{{Name: "final_answer", Args: args}}
	return action, err
}

func (w *workshop) check(ctx context.Context, _ agent.Value) (agent.Value, error) {
	files := w.change.apply(w.current)
	if w.fault != nil {
		return nil, errors.New(message("unreadable", w.fault))
	}
	if err := files.Validate(); err != nil {
		return nil, fmt.Errorf("%w; none of your reply was kept", err)
	}
	report, err := w.tester.Test(ctx, files)
	dropped, rewritten := w.history.compare(report)
	w.history.add(report)
	// A test may be wrong, so the model that has been told of its loss has the last word.
	accepted := err == nil && report.Failure == "" && (dropped == nil || slices.Equal(dropped, w.warned))
	if w.best.Files == nil || accepted || err == nil && report.less(dropped).compare(w.best.Report.less(w.best.Dropped)) >= 0 {
		w.best.Files, w.best.Report, w.best.Dropped, w.best.Rewritten = files, report, dropped, rewritten
	}
	if w.current, w.warned = files, dropped; err != nil {
		return nil, agent.Abort(err)
	}
	if accepted {
		return agent.Value(files.JSON()), nil
	}
	// The last exchange holds the whole project, even if earlier ones are dropped.
	others := maps.Clone(files)
	maps.DeleteFunc(others, func(name, _ string) bool { return w.change[name] != nil })
	return nil, errors.New(message("repair", map[string]any{
		"Report": report, "Output": clip.Middle(strings.TrimSpace(report.Output), w.outputBytes), "Others": others,
		"Dropped": clip.Line(strings.Join(dropped, ", "), 1000),
	}))
}

func message(name string, data any) string {
	var text strings.Builder
	_ = template.Must(template.New("").Parse(messages)).ExecuteTemplate(&text, name, data) // the templates and their data are fixed
	return text.String()
}
