package cli

import (
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/schollz/progressbar/v3"

	"github.com/agentsmith/agentsmith/bench"
	"github.com/agentsmith/agentsmith/internal/clip"
	"github.com/agentsmith/agentsmith/provider"
)

// Progress shows how a batch goes: as a bar on a terminal, and elsewhere as a
// line for each result.
type Progress struct {
	// Stops counts the results shown that a limit ended.
	Stops Stops

	w   io.Writer
	bar *progressbar.ProgressBar
}

// NewProgress starts to show the progress of so many jobs on w.
func NewProgress(w io.Writer, jobs int) *Progress {
	p := &Progress{w: w, Stops: Stops{}}
	if isTerminal(w) && jobs > 1 {
		p.bar = progressbar.NewOptions(jobs, progressbar.OptionSetWriter(w), progressbar.OptionShowCount(),
			progressbar.OptionSetWidth(24), progressbar.OptionSetRenderBlankState(true),
			progressbar.OptionThrottle(100*time.Millisecond), progressbar.OptionClearOnFinish())
	}
	return p
}

// Add shows a result and the totals with it.
func (p *Progress) Add(r bench.Result, s bench.Summary) {
	line := Plain(fmt.Sprintf("[%d/%d] %s: %s", s.Done, s.Jobs, r.Job.TaskID, Verdict(r.Verdict)))
	if limit := Limit(r.Trajectory); limit != "" {
		line += ", stopped by " + limit
		p.Stops[limit]++
	}
	if p.bar == nil || r.Verdict.Status == bench.Error || r.Verdict.Status == bench.Resolved && len(r.Verdict.Flags) > 0 {
		p.Close()
		fmt.Fprintln(p.w, line)
	}
	if p.bar != nil {
		p.Totals(s)
	}
}

// Verdict words a verdict on one line, with its reason and its doubts.
func Verdict(v bench.Verdict) string {
	line := string(v.Status)
	if v.Reason != "" {
		line += " (" + clip.Line(v.Reason, 300) + ")"
	}
	if len(v.Flags) > 0 {
		line += ", in doubt: " + clip.Line(strings.Join(v.Flags, "; "), 300)
	}
	return Plain(line)
}

// Resolved words how many are resolved, and how many of those are in doubt.
func Resolved(s bench.Summary) string {
	if s.Flagged == 0 {
		return fmt.Sprint(s.Resolved)
	}
	return fmt.Sprintf("%d (%d in doubt)", s.Resolved, s.Flagged)
}

// Totals shows the running score and cost.
func (p *Progress) Totals(s bench.Summary) {
	text := fmt.Sprintf("%s resolved, %d errors, %s", Resolved(s), s.Errors, Cost(s.Usage))
	if p.bar == nil {
		fmt.Fprintf(p.w, "[%d/%d] %s\n", s.Done, s.Jobs, text)
		return
	}
	p.bar.Describe(text)
	_ = p.bar.Set(s.Done) // a terminal that is gone is no reason to stop
}

// Resume shows what an earlier sitting has done, if anything.
func (p *Progress) Resume(s bench.Summary) {
	if s.Reused > 0 {
		p.Close()
		fmt.Fprintf(p.w, "%d of %d are finished already.\n", s.Reused, s.Jobs)
		p.Totals(s)
	}
}

// Close takes the bar off the terminal.
func (p *Progress) Close() {
	if p.bar != nil {
		_ = p.bar.Clear()
	}
}

// Summarize words an experiment's totals, with the claimed and the verified
// successes apart.
func Summarize(s bench.Summary, took time.Duration) string {
	var b strings.Builder
	row := func(name, format string, args ...any) {
		fmt.Fprintf(&b, "%-9s %s\n", name, fmt.Sprintf(format, args...))
	}
	share := func(n, of int) string {
		return fmt.Sprintf("%d of %d (%.1f%%)", n, of, 100*float64(n)/float64(max(of, 1)))
	}
	if label := originLabel(s.Origin); label != "" {
		row("Note", "%s", label)
	}
	row("Verified", "%s", share(s.Resolved, s.Done-s.Errors)) // an error counts against no model
	if s.Flagged > 0 {
		row("In doubt", "%d of those: see the flags of their verdicts", s.Flagged)
	}
	row("Claimed", "%s", share(s.Claimed, s.Done))
	row("Failed", "%d", s.Failed)
	row("Errors", "%d", s.Errors)
	if s.Skipped > 0 {
		row("Skipped", "%d, for want of tests", s.Skipped)
	}
	if s.Done < s.Jobs {
		row("Not run", "%d", s.Jobs-s.Done)
	}
	row("Spent", "%d requests, %s", s.Requests, Spent(s.Usage, took))
	return b.String()
}

func originLabel(o provider.Origin) string {
	switch o {
	case "":
		return ""
	case provider.OriginReplay:
		return "REPLAY: replies came from a recording, not from a live model"
	}
	return fmt.Sprintf("this includes %s results, which are no model's score", o)
}
