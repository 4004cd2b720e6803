package report

import (
	"cmp"
	"slices"
	"time"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/bench"
	"github.com/agentsmith/agentsmith/internal/clip"
	"github.com/agentsmith/agentsmith/provider"
)

// An attempt is what the statistics need of a result, without its long texts.
type attempt struct {
	task            string // see tallyTasks
	id, hash, group string // the task's
	repeat          int
	status          bench.Status // empty if the job has not run
	kind, rules     string
	reason          string // of an error
	flags           []string
	metrics         map[string]float64
	tests, seen     int
	claimed         bool
	origin          provider.Origin
	commit          string
	executor        string
	started         time.Time
	duration        time.Duration
	usage           provider.Usage // without the tries that broke and were rerun
	billed          provider.Usage // with them
	calls           []bench.Call
	stop            agent.Stop

	steps, unusable, repaired int
	patch                     bool
	touch                     int // see firstTouch
	trace                     int // the place of the whole result in the page
	link                      string
}

// tallyTasks tallies runs, having decided which attempts are at the same task: those with one id,
// unless their hashes show that it has stood for several. A result without a hash
// is taken at its id, and the report warns where its data may have differed.
func tallyTasks(runs []*run) {
	first, several := map[string]string{}, map[string]bool{}
	for _, r := range runs {
		for _, a := range r.attempts {
			first[a.id] = cmp.Or(first[a.id], a.hash)
			several[a.id] = several[a.id] || a.hash != "" && a.hash != first[a.id]
		}
	}
	for _, r := range runs {
		for _, a := range r.attempts {
			a.task = a.id + when(several[a.id], "\x00"+a.hash) // which sorts as the ids do
		}
		slices.SortFunc(r.attempts, func(a, b *attempt) int { return cmp.Or(natural(a.task, b.task), a.repeat-b.repeat) })
		r.tally = newTally(r.attempts)
	}
}

func newAttempt(r bench.Result) *attempt {
	v, steps := r.Verdict, r.Trajectory.Steps
	a := &attempt{
		id: r.Job.TaskID, hash: r.Job.TaskHash, group: r.Job.Group, repeat: r.Job.Repeat,
		status: v.Status, kind: v.Kind, rules: v.Rules, flags: v.Flags, metrics: v.Metrics, tests: len(v.Tests),
		claimed: r.Claimed, origin: r.Origin, commit: r.Commit, executor: r.Executor, started: r.Started, duration: r.Duration,
		usage: keptUsage(r), billed: r.Usage, calls: r.Calls, stop: r.Trajectory.Stop, steps: len(steps),
	}
	switch v.Status {
	case "", bench.Resolved, bench.Failed, bench.Skipped:
	default:
		a.status, a.reason = bench.Error, clip.Line(cmp.Or(v.Reason, r.Error, "no reason given"), 500)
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

// keptUsage returns the usage of the try that r tells of.
func keptUsage(r bench.Result) provider.Usage {
	if slices.ContainsFunc(r.Calls, func(c bench.Call) bool { return c.Discarded }) {
		r.SetCalls(slices.DeleteFunc(slices.Clone(r.Calls), func(c bench.Call) bool { return c.Discarded }))
	}
	return r.Usage
}

// finished reports whether the grader judged a's solution. No other attempt says
// anything about the model, so no other enters a score.
func (a *attempt) finished() bool { return a.status == bench.Resolved || a.status == bench.Failed }

// falseClaim reports an answer that the grader judged and found wrong.
func (a *attempt) falseClaim() bool { return a.claimed && a.status == bench.Failed }

func count(b bool) int {
	if b {
		return 1
	}
	return 0
}
