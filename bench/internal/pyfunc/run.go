package pyfunc

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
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
	Own    bool
	limits sandbox.Limits
}

// job returns the job of running tests, in place of the task's own, on a solution.
func (g *Grader) job(t Task, solution string, tests []string) job {
	t.Tests, t.Plus = tests, nil
	j := job{Task: t, Before: t.Imports + "\n" + t.Stub, Solution: solution, limits: g.Config.Limits}
	if t.Stub != "" && continues(solution) {
		j.Before, j.Solution = t.Imports, t.Stub+solution
	}
	return j
}

// continues reports whether the first line of code in solution is indented.
func continues(solution string) bool {
	for line := range strings.Lines(solution) {
		if code := strings.TrimSpace(line); code != "" && code[0] != '#' {
			return !strings.HasPrefix(line, code)
		}
	}
	return false
}

// Whose fault a failure is, as judge.py numbers them.
const (
	faultSolution = iota
	faultUnclear  // the task or its environment may be at fault
	faultTask     // they are, unless the reference passes
)

// A report is what came of a job. A test passes only if the judge said so.
type report struct {
	tests    []string
	loaded   bool
	failures []string // of the tests that ran; empty for a pass
	aborted  string   // why the solution did not load, or the tests did not end
	fault    int      // the highest of all failures
	cause    string   // the failure that has it
	status   sandbox.Status
	output   string
}

func (r report) passed(test int) bool { return test < len(r.failures) && r.failures[test] == "" }

func (r report) passes() (n int) {
	for i := range r.failures {
		if r.passed(i) {
			n++
		}
	}
	return n
}

// run runs j in two fresh sandboxes: the solution in one, and in the other all
// that it must not reach.
func (g *Grader) run(ctx context.Context, j job) (report, error) {
	r := report{tests: j.Tests}
	if err := g.compile(ctx); err != nil {
		return r, err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	judge, solver := newSide(true), newSide(false)
	go func() {
		defer close(solver.ended)
		solver.result, solver.err = g.exec(ctx, j.limits, g.script(solverModules, "harness.solver.main(swap)"), solver.swap(judge))
	}()

	modules := judgeModules
	if j.Plus != nil {
		modules = plusModules
	}
	// A host function hands the job over faster than a literal in the script would.
	getJob := hostFunc("job", "", func(context.Context, struct{}) (json.RawMessage, error) { return json.Marshal(j) })
	record := hostFunc("report", "index failure fault", func(_ context.Context, e entry) (json.RawMessage, error) {
		if !judge.abandoned.Load() { // a test that catches every exception would outlive the solution, and pass
			r.add(e)
		}
		return nil, nil
	})
	judge.result, judge.err = g.exec(ctx, j.limits, g.script(modules, "harness.judge.main(job(), swap, report)"), getJob, judge.swap(solver), record)
	close(judge.ended)
	if judge.err != nil {
		cancel()
	}
	<-solver.ended

	first := judge.result // of the side that ended first, which is why the other did
	if judge.abandoned.Load() {
		first = solver.result
	}
	r.status, r.output = first.Status, solver.result.Output+judge.result.Output
	if r.aborted == "" && (!r.loaded || len(r.failures) < len(r.tests)) {
		r.aborted = cmp.Or(why(first), "the program ended early")
		r.suspect(faultUnclear, r.aborted)
	}
	return r, cmp.Or(judge.err, solver.err)
}

// An entry is the judge's word on one test, or with the index -1 on loading the solution.
type entry struct {
	Index, Fault int
	Failure      string
}

func (r *report) add(e entry) {
	failure := clip.Line(e.Failure, 500)
	if e.Failure != "" && failure == "" { // it must not turn into a pass
		failure = "an exception without a message"
	}
	r.suspect(e.Fault, failure)
	if e.Index < 0 {
		r.loaded, r.aborted = failure == "", failure
	} else {
		r.failures = append(r.failures, failure)
	}
}

// suspect notes the failure that speaks most against the task.
func (r *report) suspect(fault int, cause string) {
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
	lines := append([]string{fmt.Sprintf("%d of %d tests passed", r.passes(), len(r.tests))}, r.faults()...)
	if printed := strings.TrimSpace(r.output); printed != "" {
		lines = append(lines, "printed: "+clip.Middle(printed, 600))
	}
	return strings.Join(lines, "\n")
}

// faults words all that went wrong. It is empty only if every test passed.
func (r report) faults() (lines []string) {
	for i, failure := range r.failures {
		if failure != "" {
			lines = append(lines, clip.Line(r.tests[i], 200)+" failed: "+failure)
		}
	}
	if r.aborted != "" {
		lines = append(lines, r.aborted)
	}
	return lines
}

// kind sorts a failure.
func (r report) kind() string {
	switch {
	case r.status == sandbox.TimedOut || r.status == sandbox.OutOfMemory:
		return string(r.status)
	case !r.loaded:
		return "load_error"
	case r.aborted != "":
		return "ended_early"
	}
	return "wrong_result"
}
