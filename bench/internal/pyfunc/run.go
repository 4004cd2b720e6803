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

// A program is what the judge is given: a solution and its tests.
type program struct {
	// Before and Solution run in the solver, and the rest in the judge.
	Before   string `json:"before"`
	Solution string `json:"solution"`

	Function string   `json:"function"`
	Imports  string   `json:"imports"`
	Stub     string   `json:"stub"`
	Setup    string   `json:"setup"`
	Tests    []string `json:"tests"`
	Plus     *Plus    `json:"plus"`
	// Reference tells which of the names in the tests a solution may define.
	Reference string `json:"reference"`
	// Own reports that the agent wrote the tests, so that it may define them all.
	Own bool `json:"own"`
}

// Whose fault a failure is, as judge.py numbers them.
const (
	faultSolution = iota
	faultUnclear  // the task or its environment may be at fault
	faultTask     // they are, unless the reference passes
)

// A report is what came of a program. A test passes only if the judge said so.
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

// run runs p in two fresh sandboxes: the solution in one, and in the other all
// that it must not reach.
func (s Sandboxes) run(ctx context.Context, p program) (r report, err error) {
	code, err := s.compiled(ctx)
	if err != nil {
		return r, err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	line := &relay{
		requests: make(chan json.RawMessage), replies: make(chan json.RawMessage, 1),
		judged: make(chan struct{}), solved: make(chan struct{}),
	}
	var solver sandbox.Result
	var solverErr error
	go func() {
		defer close(line.solved)
		solver, solverErr = s.exec(ctx, script(code, solverModules, "harness.solver.main(swap)"), line.solver())
	}()

	modules := judgeModules
	if p.Plus != nil {
		modules = plusModules
	}
	r.tests = p.Tests
	if p.Plus != nil || p.Tests == nil {
		p.Tests = []string{} // the names of its lists are no code
	}
	// A host function hands the job over faster than a literal in the script would.
	job := sandbox.Func{Name: "job", Call: func(context.Context, json.RawMessage) (json.RawMessage, error) { return json.Marshal(p) }}
	judge, err := s.exec(ctx, script(code, modules, "harness.judge.main(job(), swap, report)"), job, line.judge(), r.recorder(line))
	close(line.judged)
	if err != nil {
		cancel()
	}
	<-line.solved

	ended := judge
	if line.cut.Load() {
		ended = solver
	}
	r.status, r.output = ended.Status, solver.Output+judge.Output
	if r.aborted == "" && (!r.loaded || len(r.failures) < len(r.tests)) {
		r.aborted = cmp.Or(why(ended), "the program ended early")
		r.suspect(faultUnclear, r.aborted)
	}
	return r, cmp.Or(err, solverErr)
}

// recorder returns the host function through which the judge fills r in.
func (r *report) recorder(line *relay) sandbox.Func {
	record := func(_ context.Context, raw json.RawMessage) (json.RawMessage, error) {
		var args struct {
			Index, Fault int
			Failure      string
		}
		// A test that catches every exception would outlive the solution, and pass.
		if err := json.Unmarshal(raw, &args); err != nil || line.cut.Load() {
			return nil, err
		}
		failure := clip.Line(args.Failure, 500)
		if args.Failure != "" && failure == "" {
			failure = "an exception without a message"
		}
		r.suspect(args.Fault, failure)
		if args.Index < 0 {
			r.loaded, r.aborted = failure == "", failure
		} else {
			r.failures = append(r.failures, failure)
		}
		return nil, nil
	}
	return sandbox.Func{Name: "report", Params: []string{"index", "failure", "fault"}, Call: record}
}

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
