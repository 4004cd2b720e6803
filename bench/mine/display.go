package mine

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/agentsmith/agentsmith/internal/clip"
	"github.com/agentsmith/agentsmith/internal/show"
)

// Progress returns an [Options.OnCommit] that writes a line for each commit whose tests have run.
func Progress(w io.Writer) func(Outcome, Summary) {
	return func(o Outcome, s Summary) {
		if !o.Tested {
			return
		}
		outcome := cmp.Or(string(o.Reason), fmt.Sprint("task ", s.Tasks))
		if o.Detail != "" {
			outcome += " (" + clip.Line(o.Detail, 160) + ")"
		}
		show.Line(w, "[%d/%d] %.8s %s: %s", s.Done, s.Commits, o.Commit, clip.Line(o.Subject, 60), outcome)
	}
}

// String words the summary in a few lines, with the commonest reasons first.
func (s Summary) String() string {
	var text strings.Builder
	show.Row(&text, "Commits", "%d of %d looked at", s.Done, s.Commits)
	show.Row(&text, "Tasks", "%d, of which %d are new and %d state an issue", s.Tasks, s.Added, s.FromIssues)
	if len(s.Flags) > 0 {
		show.Row(&text, "Flagged", "%s", counts(s.Flags))
	}
	if len(s.Rejected) > 0 {
		show.Row(&text, "Rejected", "%s", counts(s.Rejected))
	}
	return text.String()
}

func counts[K ~string](numbers map[K]int) string {
	names := slices.Sorted(maps.Keys(numbers))
	slices.SortStableFunc(names, func(a, b K) int { return numbers[b] - numbers[a] })
	var parts []string
	for _, name := range names {
		parts = append(parts, fmt.Sprint(numbers[name], " ", name))
	}
	return strings.Join(parts, ", ")
}
