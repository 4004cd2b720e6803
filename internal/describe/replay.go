package describe

import (
	"io"
	"strings"

	"github.com/agentsmith/agentsmith/bench"
	"github.com/agentsmith/agentsmith/internal/show"
)

// Replay writes to w how a replay went and the steps in which it differs from the
// stored result. It reports whether a step or the verdict differs.
func Replay(w io.Writer, stored bench.Result, again bench.Replayed) (differs bool) {
	indented := func(prefix, text string) {
		for line := range strings.Lines(text) {
			show.Line(w, "%s%s", prefix, strings.TrimSuffix(line, "\n"))
		}
	}
	before, now := stored.Verdict, again.Result.Verdict
	before.Reason, now.Reason = "", "" // the steps say more
	show.Line(w, "%s: %d of %d steps differ; %s before, %s now",
		Job(stored.Job), len(again.Differences), len(stored.Trajectory.Steps), Verdict(before), Verdict(now))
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
