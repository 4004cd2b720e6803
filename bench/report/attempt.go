package report

import (
	"cmp"
	"strings"
	"time"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/bench"
	"github.com/agentsmith/agentsmith/internal/clip"
	"github.com/agentsmith/agentsmith/provider"
)

// An attempt is what the statistics need of a result, without its long texts.
type attempt struct {
	task, group string
	repeat      int
	status      bench.Status // empty if the job has not run
	kind, rules string
	reason      string // of an error
	flags       []string
	metrics     map[string]float64
	tests, seen int
	claimed     bool
	origin      provider.Origin
	commit      string
	executor    string
	started     time.Time
	duration    time.Duration
	usage       provider.Usage
	calls       []bench.Call
	stop        agent.Stop

	steps, unusable, repaired int
	patch                     bool
	touch                     int // see firstTouch
	trace                     int // the place of the whole result in the page
}

func newAttempt(r bench.Result) *attempt {
	v, steps := r.Verdict, r.Trajectory.Steps
	a := &attempt{
		task: r.Job.TaskID, group: r.Job.Group, repeat: r.Job.Repeat,
		status: v.Status, kind: v.Kind, rules: v.Rules, flags: v.Flags, metrics: v.Metrics, tests: len(v.Tests),
		claimed: r.Claimed, origin: r.Origin, commit: r.Commit, executor: r.Executor, started: r.Started, duration: r.Duration,
		usage: r.Usage, calls: r.Calls, stop: r.Trajectory.Stop, steps: len(steps),
	}
	switch v.Status {
	case "", bench.Resolved, bench.Failed, bench.Skipped:
	default:
		a.status, a.reason = bench.Error, clip.Line(cmp.Or(v.Reason, r.Error, "no reason given"), 160)
	}
	for _, test := range v.Tests {
		a.seen += count(test.Seen)
	}
	for _, step := range steps {
		if step.Outcome == agent.OutcomeUnusable {
			a.unusable++
		} else if len(step.Action.Notes) > 0 {
			a.repaired++
		}
	}
	if files := patchedFiles(r.Solution); len(files) > 0 {
		a.patch, a.touch = true, firstTouch(steps, files)
	}
	return a
}

// falseClaim reports an answer that the grader judged and found wrong.
func (a *attempt) falseClaim() bool { return a.claimed && a.status == bench.Failed }

// patchedFiles returns the paths that solution changes, if it is a unified diff.
func patchedFiles(solution string) []string {
	if solution = strings.TrimLeft(solution, "\r\n"); !strings.HasPrefix(solution, "diff ") && !strings.HasPrefix(solution, "--- ") {
		return nil
	}
	var files []string
	var previous string
	for line := range strings.Lines(solution) {
		if strings.HasPrefix(line, "+++ ") && strings.HasPrefix(previous, "--- ") {
			files = append(files, cmp.Or(headerPath(line, "b/"), headerPath(previous, "a/")))
		}
		previous = line
	}
	return files
}

// headerPath returns the path in a "---" or "+++" line, or "" for /dev/null.
func headerPath(line, prefix string) string {
	path, _, _ := strings.Cut(strings.TrimRight(line[4:], "\r\n"), "\t")
	if path == "/dev/null" {
		return ""
	}
	return strings.TrimPrefix(strings.Trim(path, `"`), prefix)
}

// firstTouch returns the first step, from 1, whose code or tool calls name one
// of files, or 0.
func firstTouch(steps []agent.Step, files []string) int {
	for i, step := range steps {
		action := step.Source()
		for _, use := range step.Tools {
			action += "\n" + string(use.Args)
		}
		for _, file := range files {
			if namesFile(action, file) {
				return i + 1
			}
		}
	}
	return 0
}

// namesFile reports whether text holds path other than as part of a longer name.
func namesFile(text, path string) bool {
	inName := func(i int) bool {
		if i < 0 || i >= len(text) {
			return false
		}
		c := text[i]
		return c == '_' || c == '-' || '0' <= c && c <= '9' || 'a' <= c|0x20 && c|0x20 <= 'z'
	}
	for from := 0; path != ""; from++ {
		i := strings.Index(text[from:], path)
		if i < 0 {
			break
		}
		if from += i; !inName(from-1) && !inName(from+len(path)) {
			return true
		}
	}
	return false
}

func count(b bool) int {
	if b {
		return 1
	}
	return 0
}
