// Package describe puts the jobs, verdicts and replays of experiments into words, for
// package progress and the program bench.
package describe

import (
	"fmt"
	"strings"

	"github.com/agentsmith/agentsmith/bench"
	"github.com/agentsmith/agentsmith/internal/clip"
	"github.com/agentsmith/agentsmith/internal/show"
)

// Job words a job as its task, its model and its scaffold.
func Job(job bench.Job) string {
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

// Resolved words how many are resolved, and how many of those are in doubt.
func Resolved(s bench.Summary) string {
	if s.Flagged == 0 {
		return fmt.Sprint(s.Resolved)
	}
	return fmt.Sprintf("%d (%d in doubt)", s.Resolved, s.Flagged)
}
