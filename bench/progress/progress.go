// Package progress shows as text how an experiment goes and how it has ended.
package progress

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/schollz/progressbar/v3"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/bench"
	"github.com/agentsmith/agentsmith/internal/clip"
	"github.com/agentsmith/agentsmith/internal/mix"
	"github.com/agentsmith/agentsmith/internal/show"
	"github.com/agentsmith/agentsmith/provider"
)

// A Display shows results as they end: as a bar on a terminal, and elsewhere as a
// line for each. It is not safe for concurrent use.
type Display struct {
	// Out is where it shows them.
	Out io.Writer
	// NoBar gives a terminal lines too, as when steps are shown between them.
	NoBar bool
	// JobNames has a line name the model and the scaffold besides the task.
	JobNames bool
	// Limit, if set, words the limit that ended a run, or returns "".
	Limit func(agent.Result) string

	bar    *progressbar.ProgressBar
	limits []string // what Limit has said, once for each result
}

// Run runs e and shows its progress. It takes e.OnStart for itself.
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
	name, verdict := r.Job.TaskID, Verdict(r.Verdict)
	if d.JobNames {
		name = Name(r.Job)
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

// Totals shows the running score and cost.
func (d *Display) Totals(s bench.Summary) {
	text := fmt.Sprintf("%s resolved, %d errors, %s", resolved(s), s.Errors, show.Cost(s.Usage))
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
			show.Row(w, "Mix", "%s is no one model: its calls were answered by %s", model, shares)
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
		show.Row(w, "Skipped", "%d, for want of tests or of a reference", s.Skipped)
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

// Runs writes a table to w with a row for each run of a plan, given the summary of
// each of its jobs.
func Runs(w io.Writer, plan bench.Plan, jobs []bench.Summary) error {
	var firsts []bench.Job
	runs := map[string]bench.Summary{}
	for i, s := range jobs {
		id := plan.Jobs[i].RunID()
		if _, seen := runs[id]; !seen {
			firsts = append(firsts, plan.Jobs[i])
		}
		runs[id] = runs[id].Add(s)
	}
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	show.Line(table, "Run\tModel\tScaffold\tJobs\tResolved\tErrors\tNot run\tCost")
	for _, job := range firsts {
		s := runs[job.RunID()]
		model, cost := cmp.Or(job.Model, "none"), "-"
		if s.Origin != "" {
			model += " (" + string(s.Origin) + ")"
		}
		if name := mix.Name(s.AnsweredBy[job.Model]); name != "" {
			model += " (" + name + ")"
		}
		if s.Requests > 0 {
			cost = show.Bill(s.Usage)
		}
		show.Line(table, "%s\t%s\t%s\t%d\t%s\t%d\t%d\t%s", job.RunID(), model, scaffold(job), s.Jobs, resolved(s), s.Errors, s.Jobs-s.Done, cost)
	}
	return table.Flush()
}

// Name words a job as its task, its model and its scaffold.
func Name(job bench.Job) string {
	return strings.Join(strings.Fields(job.TaskID+" "+job.Model+" "+scaffold(job)), " ")
}

// scaffold words a job's scaffold, with its prompt if that has a name.
func scaffold(job bench.Job) string {
	if job.Settings.PromptName == "" {
		return job.Scaffold
	}
	return job.Scaffold + " (" + job.Settings.PromptName + ")"
}

// Verdict words a verdict on one line, with its reason and its doubts.
func Verdict(v bench.Verdict) string {
	line := string(v.Status)
	if v.Reason != "" {
		line += " (" + clip.Line(v.Reason, 300) + ")"
	}
	if v.Judge != "" {
		line += ", as judged by " + v.Judge
	}
	if len(v.Flags) > 0 {
		line += ", in doubt: " + clip.Line(strings.Join(v.Flags, "; "), 300)
	}
	return show.Plain(line)
}

// resolved words how many are resolved, and how many of those are in doubt.
func resolved(s bench.Summary) string {
	if s.Flagged == 0 {
		return fmt.Sprint(s.Resolved)
	}
	return fmt.Sprintf("%d (%d in doubt)", s.Resolved, s.Flagged)
}

// Replayed writes to w how a replay went and the steps in which it differs from the
// stored result. It reports whether any does, or the verdict.
func Replayed(w io.Writer, stored bench.Result, again bench.Replayed) (differs bool) {
	indented := func(prefix, text string) {
		for line := range strings.Lines(text) {
			show.Line(w, "%s%s", prefix, strings.TrimSuffix(line, "\n"))
		}
	}
	before, now := stored.Verdict, again.Result.Verdict
	before.Reason, now.Reason = "", "" // the steps say more
	show.Line(w, "%s: %d of %d steps differ; %s before, %s now",
		Name(stored.Job), len(again.Differences), len(stored.Trajectory.Steps), Verdict(before), Verdict(now))
	indented("  warning: ", strings.Join(again.Warnings, "\n"))
	for _, d := range again.Differences {
		if d.Unreached {
			d.Replayed = "(the replay ended before this step)"
		}
		show.Line(w, "  step %d", d.Step)
		indented("  │ ", d.Source)
		indented("  - ", d.Stored)
		indented("  + ", d.Replayed)
	}
	return len(again.Differences) > 0 || before.Status != now.Status
}
