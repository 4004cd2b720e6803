// Package progress shows as text how an experiment goes and how it has ended.
package progress

import (
	"context"
	"fmt"
	"io"
	"maps"
	"slices"
	"time"

	"github.com/schollz/progressbar/v3"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/bench"
	"github.com/agentsmith/agentsmith/internal/describe"
	"github.com/agentsmith/agentsmith/internal/mix"
	"github.com/agentsmith/agentsmith/internal/show"
	"github.com/agentsmith/agentsmith/provider"
)

// A Display shows results as they end: as a bar on a terminal, and elsewhere as a
// line for each. It is not safe for concurrent use.
type Display struct {
	// Out is where results are shown.
	Out io.Writer
	// NoBar gives a terminal lines too, as when steps are shown between them.
	NoBar bool
	// JobNames adds the model and the scaffold to the task on each line.
	JobNames bool
	// Limit, if set, words the limit that ended a run, or returns "".
	Limit func(agent.Result) string

	bar    *progressbar.ProgressBar
	limits []string // what Limit has said, once for each result
}

// Run runs e and shows its progress. It calls e.OnResult, but not e.OnStart.
func (d *Display) Run(ctx context.Context, e bench.Experiment) (bench.Summary, error) {
	defer d.Clear()
	e.OnStart = func(s bench.Summary) {
		if s.Reused > 0 {
			show.Line(d.Out, "%d of %d are finished already.", s.Reused, s.Jobs)
		}
		if d.hasBar(s) || s.Reused > 0 {
			d.Totals(s)
		}
	}
	onResult := e.OnResult
	e.OnResult = func(r bench.Result, s bench.Summary) error {
		defer d.Add(r, s) // a terminal that is stopped must not hold the result back
		if onResult == nil {
			return nil
		}
		return onResult(r, s)
	}
	return e.Run(ctx)
}

// hasBar starts the bar if one is due, which the first totals tell.
func (d *Display) hasBar(s bench.Summary) bool {
	if d.bar == nil && !d.NoBar && s.Jobs > 1 && show.IsTerminal(d.Out) {
		d.bar = newBar(d.Out, s.Jobs)
	}
	return d.bar != nil
}

// newBar sets no throttle. The text and the count are drawn one after the other, so
// a throttle would always drop the second and leave it a result behind.
func newBar(w io.Writer, jobs int) *progressbar.ProgressBar {
	return progressbar.NewOptions(jobs, progressbar.OptionSetWriter(w), progressbar.OptionShowCount(),
		progressbar.OptionSetWidth(24), progressbar.OptionSetRenderBlankState(true), progressbar.OptionClearOnFinish())
}

// Add shows a result and the totals with it. Beside a bar, only an error or a
// success in doubt gets a line.
func (d *Display) Add(r bench.Result, s bench.Summary) {
	name, verdict := r.Job.TaskID, describe.Verdict(r.Verdict)
	if d.JobNames {
		name = describe.Job(r.Job)
	}
	if m := r.Verdict.Metrics; m["chosen_branch"] > 0 { // those of [bench.BestOf]
		verdict += fmt.Sprintf(", branch %g of %g", m["chosen_branch"], m["branches"])
		if m["forked_branches"] == 0 {
			verdict += ", in new sandboxes instead of forks"
		}
	}
	if d.Limit != nil {
		if limit := d.Limit(r.Trajectory); limit != "" {
			d.limits = append(d.limits, limit)
			verdict += ", stopped by " + limit
		}
	}
	if !d.hasBar(s) || r.Verdict.Status == bench.Error || r.Verdict.Status == bench.Resolved && len(r.Verdict.Flags) > 0 {
		d.Clear()
		show.Line(d.Out, "[%d/%d] %s: %s", s.Done, s.Jobs, name, verdict)
	}
	if d.bar != nil {
		d.Totals(s)
	}
}

// Totals shows the running score and cost without a result. It suits the callback
// OnProgress of package temporal.
func (d *Display) Totals(s bench.Summary) {
	text := fmt.Sprintf("%s resolved, %d errors, %s", describe.Resolved(s), s.Errors, show.Cost(s.Usage))
	if !d.hasBar(s) {
		show.Line(d.Out, "[%d/%d] %s", s.Done, s.Jobs, text)
		return
	}
	d.bar.Describe(text)
	_ = d.bar.Set(s.Done) // a terminal that is gone is no reason to stop
}

// Clear takes the bar off the terminal, until there is more to show.
func (d *Display) Clear() {
	if d.bar != nil {
		_ = d.bar.Clear()
	}
}

// Summary writes an experiment's totals to w, with the claimed and the verified
// successes apart, and how many of the results shown each limit has ended.
func (d *Display) Summary(w io.Writer, s bench.Summary, took time.Duration) {
	share := func(name string, n, of int) {
		show.Row(w, name, "%d of %d (%.1f%%)", n, of, 100*float64(n)/float64(max(of, 1)))
	}
	if s.Origin == provider.OriginReplay {
		show.Row(w, "Note", "REPLAY: replies came from a recording, not from a live model")
	} else if s.Origin != "" {
		show.Row(w, "Note", "this includes %s results, which are no model's score", s.Origin)
	}
	for _, model := range slices.Sorted(maps.Keys(s.AnsweredBy)) {
		if shares := mix.Words(s.AnsweredBy[model]); shares != "" {
			show.Row(w, "Mix", "%s is a mix of models: its calls were answered by %s", model, shares)
		}
	}
	share("Verified", s.Resolved, s.Done-s.Errors) // an error counts against no model
	if s.Flagged > 0 {
		show.Row(w, "In doubt", "%d of those: see the flags of their verdicts", s.Flagged)
	}
	if s.Judged > 0 {
		show.Row(w, "Judged", "%d of the verdicts are a model's opinion, not a test's", s.Judged)
	}
	share("Claimed", s.Claimed, s.Done)
	show.Row(w, "Failed", "%d", s.Failed)
	show.Row(w, "Errors", "%d", s.Errors)
	if s.Skipped > 0 {
		show.Row(w, "Skipped", "%d, which have no tests or no reference solution", s.Skipped)
	}
	if s.Done < s.Jobs {
		show.Row(w, "Not run", "%d", s.Jobs-s.Done)
	}
	show.Row(w, "Spent", "%d requests, %s", s.Requests, show.Spent(s.Usage, took))
	if s.JudgeCalls > 0 {
		show.Row(w, "Judging", "%d calls besides, %s", s.JudgeCalls, show.Cost(s.JudgeUsage))
	}
	stopped := map[string]int{}
	for _, limit := range d.limits {
		stopped[limit]++
	}
	for _, limit := range slices.Sorted(maps.Keys(stopped)) {
		show.Row(w, "Stopped", "%d by %s", stopped[limit], limit)
	}
}
