package report

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/samber/lo"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/bench"
	"github.com/agentsmith/agentsmith/internal/clip"
	"github.com/agentsmith/agentsmith/internal/patch"
	"github.com/agentsmith/agentsmith/provider"
)

// An attempt is what the statistics need of a result, without its long texts. As
// JSON it is a mark in the page's grid, with short names since a page holds thousands.
type attempt struct {
	Status     bench.Status `json:"s,omitempty"` // empty if the job has not run
	Link       string       `json:"k,omitempty"`
	Trace      int          `json:"t"` // the place of the whole result in the page
	Repeat     int          `json:"r,omitempty"`
	Flags      []string     `json:"f,omitempty"`
	FalseClaim bool         `json:"c,omitempty"` // an answer that the grader found wrong

	task            string // see identifyTasks
	id, hash, group string // the task's
	created         time.Time
	kind, rules     string
	judge           string
	judging         provider.Usage
	reason          string // of an error
	metrics         map[string]float64
	tests, seen     int
	claimed         bool
	origin          provider.Origin
	commit          string
	executor        string
	started         time.Time
	duration        time.Duration
	usage           provider.Usage // without the tries that broke and were rerun
	spent           provider.Usage // with them
	calls           []bench.Call
	answeredBy      map[string]int
	stop            agent.Stop

	steps, unusable, repaired int
	patch                     bool
	touch                     int // see firstTouch
}

func newAttempt(r bench.Result) *attempt {
	v, steps := r.Verdict, r.Trajectory.Steps
	files := patchedFiles(r.Solution)
	a := &attempt{
		id: r.Job.TaskID, hash: r.Job.TaskHash, group: r.Job.Group, Repeat: r.Job.Repeat,
		Status: v.Status, kind: v.Kind, rules: v.Rules, Flags: v.Flags, metrics: v.Metrics, tests: len(v.Tests),
		claimed: r.Claimed, origin: r.Origin, commit: r.Commit, executor: r.Executor, started: r.Started, duration: r.Duration,
		usage: r.Usage, spent: r.Usage, calls: r.Calls, answeredBy: r.AnsweredBy(), stop: r.Trajectory.Stop, steps: len(steps),
		created: r.Created, judge: v.Judge, judging: r.Summary().JudgeUsage,
		FalseClaim: r.Claimed && v.Status == bench.Failed, patch: len(files) > 0, touch: firstTouch(steps, files),
	}
	if r.Summary().Errors > 0 { // which takes in any status that is unknown
		a.Status, a.reason = bench.Error, clip.Line(cmp.Or(v.Reason, r.Error, "no reason given"), 500)
	}
	if own := filter(r.Calls, func(c bench.Call) bool { return !c.Discarded }); len(own) < len(r.Calls) {
		r.SetCalls(own)
		a.usage = r.Usage
	}
	a.seen = lo.CountBy(v.Tests, func(t bench.Test) bool { return t.Seen })
	a.unusable = lo.CountBy(steps, func(s agent.Step) bool { return s.Outcome == agent.OutcomeUnusable })
	a.repaired = lo.CountBy(steps, func(s agent.Step) bool { return s.Outcome != agent.OutcomeUnusable && len(s.Action.Notes) > 0 })
	return a
}

// finished reports whether the grader judged a's solution. No other attempt says
// anything about the model, so no other enters a score.
func (a *attempt) finished() bool { return a.Status == bench.Resolved || a.Status == bench.Failed }

func (a *attempt) resolved() bool { return a.Status == bench.Resolved }

func (a *attempt) taskID() string { return a.id }

func (a *attempt) flags() []string { return a.Flags }

func (a *attempt) groupName() string { return cmp.Or(a.group, "(none)") }

// identifyTasks decides which attempts of runs are at the same task, and totals each
// run accordingly. They are those with one id, unless their hashes show that it has
// stood for several tasks. A result without a hash is taken at its id, and the report
// warns where its data may have differed.
func identifyTasks(runs []*run) {
	first, several := map[string]string{}, map[string]bool{}
	for _, a := range allAttempts(runs...) {
		first[a.id] = cmp.Or(first[a.id], a.hash)
		several[a.id] = several[a.id] || a.hash != "" && a.hash != first[a.id]
	}
	for _, r := range runs {
		for _, a := range r.attempts {
			a.task = a.id + when(several[a.id], "\x00"+a.hash) // which sorts as the ids do
		}
		slices.SortFunc(r.attempts, func(a, b *attempt) int { return cmp.Or(natural(a.task, b.task), a.Repeat-b.Repeat) })
		r.totals = total(r.attempts)
		r.answeredBy = answeredBy(r.finished)
	}
}

func allAttempts(runs ...*run) []*attempt {
	return slices.Concat(mapped(runs, func(r *run) []*attempt { return r.attempts })...)
}

// taskIDs returns the id of every task that the runs have tried or plan to, by
// its key.
func taskIDs(runs ...*run) map[string]string {
	return lo.SliceToMap(allAttempts(runs...), func(a *attempt) (key, id string) { return a.task, a.id })
}

// patchedFiles returns the paths that solution changes, if it is a unified diff
// rather than source code that holds one.
func patchedFiles(solution string) []string {
	if start := strings.TrimLeft(solution, "\r\n"); !strings.HasPrefix(start, "diff ") && !strings.HasPrefix(start, "--- ") {
		return nil
	}
	return mapped(patch.Files(solution), patch.File.Path)
}

// firstTouch returns the first step, from 1, whose code or tool calls name one
// of files, or 0.
func firstTouch(steps []agent.Step, files []string) int {
	if len(files) == 0 {
		return 0 // without spelling out every step of every result that is no patch
	}
	return 1 + slices.IndexFunc(steps, func(step agent.Step) bool {
		action := step.Source()
		for _, use := range step.Tools {
			action += "\n" + string(use.Args)
		}
		return slices.ContainsFunc(files, func(file string) bool { return namesFile(action, file) })
	})
}

var nameByte = regexp.MustCompile(`[\w-]`)

// namesFile reports whether text holds path other than as part of a longer name.
func namesFile(text, path string) bool {
	inName := func(i int) bool { return 0 <= i && i < len(text) && nameByte.MatchString(text[i:i+1]) }
	for from := 0; path != ""; from++ {
		i := strings.Index(text[from:], path)
		if i < 0 {
			break
		}
		from += i
		if !inName(from-1) && !inName(from+len(path)) {
			return true
		}
	}
	return false
}
