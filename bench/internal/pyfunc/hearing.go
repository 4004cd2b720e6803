package pyfunc

import (
	"cmp"
	"context"
	"encoding/json"
	"sync"

	"github.com/agentsmith/agentsmith/sandbox"
)

// maxReceived bounds the bytes that a judge may get in a job and still be kept, since
// Python is slow to give memory back.
const maxReceived = 256 << 10

// A hearing is one job before one judge.
type hearing struct {
	job           job
	judge, solver *side
	report        report
	startSolver   func()

	given   bool // the judge has the job
	claimed bool // the job has turned out to need a judge to itself
}

// hear runs j before a judge, which it then keeps or closes.
func (g *Grader) hear(ctx context.Context, judge *judge, j job) *hearing {
	j.Kept = judge.box != nil
	h := &hearing{job: j, judge: newSide(true), solver: newSide(false), report: report{tests: j.Tests, passed: map[int]bool{}}}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	var solving sync.WaitGroup
	h.startSolver = sync.OnceFunc(func() { solving.Go(func() { g.solve(ctx, h) }) })
	if !j.Kept { // so that both open at once; a kept judge soon tells whether it takes the job
		h.startSolver()
	}

	h.judge.result, h.judge.err = g.preside(ctx, judge, h)
	close(h.judge.ended)
	if h.judge.err != nil {
		cancel()
	}
	solving.Wait()
	h.sumUp()

	if h.leftNoTrace() && h.judge.result.Status == sandbox.Suspended && h.judge.result.Output == "" {
		g.idle.put(judge.box, h.judge.result.Ticket)
	} else if judge.box != nil {
		judge.box.Close()
	}
	return h
}

// solve runs the solution's side in a fresh sandbox.
func (g *Grader) solve(ctx context.Context, h *hearing) {
	defer close(h.solver.ended)
	swap := hostFunc("swap", "text", func(ctx context.Context, m message) (json.RawMessage, error) {
		return h.solver.swap(ctx, h.judge, m.Text)
	})
	h.solver.result, h.solver.err = g.exec(ctx, h.job.limits, g.script(solverModules, "harness.solver.main(swap, ToolError)"), swap)
}

// preside starts or resumes the judge's step, and returns when it is done with the job.
func (g *Grader) preside(ctx context.Context, judge *judge, h *hearing) (sandbox.Result, error) {
	code := sandbox.Code{Resume: judge.ticket, Funcs: h.funcs()}
	if judge.box == nil {
		box, err := g.open(ctx, h.job.limits)
		if err != nil {
			return sandbox.Result{}, err
		}
		modules := judgeModules
		if h.job.Plus != nil {
			modules = plusModules
		}
		judge.box, code.Source = box, g.script(modules, "harness.judge.main(globals())")
	}
	return judge.box.Exec(ctx, code)
}

// A message holds the arguments of a side's call.
type message struct {
	Text    json.RawMessage
	Entries []entry
}

// funcs returns the judge's functions. Most take the entries that it has not yet reported.
func (h *hearing) funcs() []sandbox.Func {
	return []sandbox.Func{
		hostFunc("job", "entries", h.nextJob),
		hostFunc("claim", "", h.claim),
		hostFunc("report", "entries", func(_ context.Context, m message) (json.RawMessage, error) {
			h.record(m.Entries)
			return nil, nil
		}),
		hostFunc("swap", "text entries", func(ctx context.Context, m message) (json.RawMessage, error) {
			h.record(m.Entries)
			h.startSolver()
			return h.judge.swap(ctx, h.solver, m.Text)
		}),
	}
}

// nextJob gives the job at its first call, and at the second suspends the judge or lets
// it end. A kept judge's first call is its last hearing's second, made anew.
func (h *hearing) nextJob(_ context.Context, m message) (json.RawMessage, error) {
	if !h.given {
		h.given = true
		return json.Marshal(h.job)
	}
	h.record(m.Entries)
	if h.leftNoTrace() {
		return nil, sandbox.ErrSuspend
	}
	return nil, nil
}

// claim gives the job its judge for good. One that has had other jobs gets no answer,
// and so goes no further.
func (h *hearing) claim(context.Context, message) (json.RawMessage, error) {
	h.claimed = true
	if h.job.Kept {
		return nil, sandbox.ErrSuspend
	}
	return nil, nil
}

func (h *hearing) record(entries []entry) {
	if h.judge.abandoned.Load() { // a test that catches every exception would outlive the solution, and pass
		return
	}
	for _, e := range entries {
		h.report.add(e)
	}
}

// sumUp completes the report once both sides have ended.
func (h *hearing) sumUp() {
	r, first := &h.report, h.judge.result // of the side that ended first, which is why the other did
	if h.judge.abandoned.Load() {
		first = h.solver.result
	}
	r.status, r.output = first.Status, h.solver.result.Output+h.judge.result.Output
	// A solution that did not load has its failure already, if the judge lived to tell it.
	if r.loaded && r.ran < len(r.tests) || !r.loaded && r.failures == nil {
		r.fail("", cmp.Or(why(first), "the program ended early"), faultUnclear)
	}
}

// leftNoTrace reports whether the judge is fit for another job, as far as it has come.
func (h *hearing) leftNoTrace() bool {
	return !h.job.Alone && !h.claimed && !h.judge.abandoned.Load() && h.report.fault == faultSolution && h.judge.received <= maxReceived
}

// stands reports whether a fresh judge would have said the same as this kept one. That
// is not sure after a fault or a limit of its own, to which earlier jobs may have added.
func (h *hearing) stands() bool {
	switch status := h.judge.result.Status; {
	case h.claimed || h.judge.err != nil:
		return false
	case h.judge.abandoned.Load():
		return h.judge.received > 0 // or it ended in one of the calls that were made ahead, and none can tell which
	default:
		return (status == sandbox.OK || status == sandbox.Suspended) && h.report.fault == faultSolution
	}
}

func (h *hearing) err() error { return cmp.Or(h.judge.err, h.solver.err) }
