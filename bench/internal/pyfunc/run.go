package pyfunc

import (
	"cmp"
	"context"
	"encoding/json"
	"strings"
	"time"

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
	blameSolution = iota
	blamePerhaps  // the task or its environment may be at fault
	blameLikely   // they are, unless the reference passes
)

// A report is what came of a program. A test passes only if the judge said so.
type report struct {
	loaded   bool
	failures []string // of the tests that ran; empty for a pass
	broke    string   // why the solution did not load, or the tests did not end
	blame    int      // the highest of all failures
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
	line := newRelay()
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
	count := len(p.Tests)
	if p.Plus != nil || p.Tests == nil {
		p.Tests = []string{} // the names of its lists are no code
	}
	judge, err := s.exec(ctx, script(code, modules, "harness.judge.main(job(), swap, report)"), p.job(), line.judge(), r.recorder(line))
	if close(line.judged); err != nil {
		cancel()
	}
	<-line.solved

	ended := judge
	if line.cut.Load() {
		ended = solver
	}
	r.status, r.output = ended.Status, solver.Output+judge.Output
	if r.broke == "" && (!r.loaded || len(r.failures) < count) {
		r.broke = cmp.Or(why(ended), "the program ended early")
		r.suspect(blamePerhaps, r.broke)
	}
	return r, cmp.Or(err, solverErr)
}

// job returns the host function that hands p over, which is faster than a literal.
func (p program) job() sandbox.Func {
	return sandbox.Func{Name: "job", Call: func(context.Context, json.RawMessage) (json.RawMessage, error) { return json.Marshal(p) }}
}

// recorder returns the host function through which the judge fills r in.
func (r *report) recorder(line *relay) sandbox.Func {
	record := func(_ context.Context, raw json.RawMessage) (json.RawMessage, error) {
		var args struct {
			Index, Blame int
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
		if r.suspect(args.Blame, failure); args.Index < 0 {
			r.loaded, r.broke = failure == "", failure
		} else {
			r.failures = append(r.failures, failure)
		}
		return nil, nil
	}
	return sandbox.Func{Name: "report", Params: []string{"index", "failure", "blame"}, Call: record}
}

func (r *report) suspect(blame int, cause string) {
	if blame > r.blame {
		r.blame, r.cause = blame, cause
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

// roomy returns s with the limits of EvalPlus, where it has none of its own.
// Some of its inputs take the references seconds and gigabytes.
func (s Sandboxes) roomy() Sandboxes {
	limits := &s.Config.Limits
	limits.Time, limits.Memory = cmp.Or(limits.Time, 2*time.Minute), cmp.Or(limits.Memory, 4<<30)
	return s
}
