package pyfunc

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"strings"

	"github.com/agentsmith/agentsmith/internal/clip"
	"github.com/agentsmith/agentsmith/sandbox"
)

// A job is what the judge is given, as JSON: a solution and its tests.
type job struct {
	// Task has only the tests to run. Its Reference tells which of the names in
	// them a solution may define.
	Task
	// Before and Solution run in the solver, and the rest in the judge.
	Before, Solution string
	// Own reports that the agent wrote the tests, so that it may define all names.
	Own bool
	// Alone reports that the job has its judge to itself, and Kept that the judge has had others.
	Alone, Kept bool
	limits      sandbox.Limits
}

// job returns the job of running tests, in place of the task's own, on a solution.
func (g *Grader) job(t Task, solution string, tests []string) job {
	t.Tests, t.Plus = tests, nil
	j := job{Task: t, Before: t.Imports + "\n" + t.Stub, Solution: solution, limits: g.Config.Limits}
	if t.Stub != "" && indented.MatchString(solution) {
		j.Before, j.Solution = t.Imports, t.Stub+solution
	}
	return j
}

// indented matches source whose first line of code is indented.
var indented = regexp.MustCompile(`^(\s*#.*\n)*\s*[^\S\n][^\s#]`)

// Whose fault a failure is, as judge.py numbers them.
const (
	faultSolution = iota
	faultUnclear  // the task or its environment may be at fault
	faultTask     // they are, unless the reference passes
)

// A report is what came of a job. A test passes only if the judge said so.
type report struct {
	tests  []string
	loaded bool
	ran    int          // the number of tests of which the judge has told
	passed map[int]bool // the indexes of those that passed
	// failures words all that went wrong. It is empty only if every test passed.
	failures []string
	fault    int    // the highest of all failures
	cause    string // the failure that has it
	status   sandbox.Status
	output   string
}

// run runs j in two sandboxes: the solution in a fresh one, and in a judge all that
// it must not reach.
func (g *Grader) run(ctx context.Context, j job) (report, error) {
	if err := g.compile(ctx); err != nil {
		return report{}, err
	}
	j.Alone = j.Own || j.Plus != nil || j.limits != g.Config.Limits
	if !j.Alone {
		if kept := g.idle.take(); kept != nil {
			h := g.hear(ctx, kept, j)
			if h.stands() || ctx.Err() != nil {
				return h.report, h.err()
			}
		}
	}
	h := g.hear(ctx, new(judge), j)
	return h.report, h.err()
}

// An entry is the judge's word on loading the solution, or after that on the next test.
type entry struct {
	Failure string // empty for a pass
	Fault   int
}

func (r *report) add(e entry) {
	failure := cmp.Or(clip.Line(e.Failure, 500), "an exception without a message")
	switch {
	case !r.loaded && e.Failure == "":
		r.loaded = true
	case !r.loaded:
		r.fail("", failure, e.Fault)
	case r.ran == len(r.tests): // an agent's own asserts can send further entries
	case e.Failure == "":
		r.passed[r.ran] = true
		r.ran++
	default:
		r.fail(clip.Line(r.tests[r.ran], 200)+" failed: ", failure, e.Fault)
		r.ran++
	}
}

// fail adds a failure, and notes the one that speaks most against the task.
func (r *report) fail(prefix, cause string, fault int) {
	r.failures = append(r.failures, prefix+cause)
	if fault > r.fault {
		r.fault, r.cause = fault, cause
	}
}

// why words how a step ended. A timeout is told first, and any other end last.
func why(result sandbox.Result) string {
	text := strings.TrimSpace(result.Error)
	if result.Status == sandbox.TimedOut {
		text, _, _ = strings.Cut(text, " It was at:")
	}
	return clip.Line(text[strings.LastIndexByte(text, '\n')+1:], 500)
}

// summary words how the tests went, for the model.
func (r report) summary() string {
	lines := append([]string{fmt.Sprintf("%d of %d tests passed", len(r.passed), len(r.tests))}, r.failures...)
	if printed := strings.TrimSpace(r.output); printed != "" {
		lines = append(lines, "printed: "+clip.Middle(printed, 600))
	}
	return strings.Join(lines, "\n")
}

// kind sorts a failure.
func (r report) kind() string {
	switch {
	case r.status == sandbox.TimedOut || r.status == sandbox.OutOfMemory:
		return string(r.status)
	case !r.loaded:
		return "load_error"
	case r.ran < len(r.tests):
		return "ended_early"
	}
	return "wrong_result"
}
