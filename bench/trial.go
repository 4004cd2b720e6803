package bench

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/internal/clip"
	"github.com/agentsmith/agentsmith/internal/wait"
	"github.com/agentsmith/agentsmith/provider"
)

// storeTime bounds one use of a store.
const storeTime = 2 * time.Minute

// A Trial holds what the names in a [Job] stand for. It is the one place where
// a task is run and graded, on one machine or on many.
type Trial struct {
	Suite    Suite
	Scaffold Scaffold
	Provider provider.Provider
	Hooks    agent.Hooks
	// Store, if set, receives each model call as it ends, the solution before
	// it is graded, and the result. What it holds already is not done again.
	Store Store
	// MaxDollars, if set, caps the bill of the plan whose ID is Plan.
	MaxDollars float64
	Plan       string
}

// Run prepares, solves and grades job. There is an error exactly when the job
// is not finished. The result then has the status [Error], or none if the cap
// or the store kept the job from starting.
//
// If the store is a [Leaser] and another attempt holds the job, Run waits for
// that one's result, or for its lease to end.
func (t Trial) Run(ctx context.Context, job Job) (Result, error) {
	for {
		r, err := t.try(ctx, job)
		if !errors.Is(err, errLeased) {
			return r, err
		}
		if !wait.For(ctx, leasePolling) {
			return r, context.Cause(ctx)
		}
	}
}

func (t Trial) run(ctx context.Context, job Job) (Result, error) {
	if t.Store == nil {
		t.Store = new(tally)
	}
	r, err := keep(ctx, t.Store.Load, job)
	switch {
	case err != nil:
		return Result{Job: job}, err
	case r.Verdict.Status.Finished():
		return r, nil
	case r.Verdict.Kind != KindUngraded:
		if r, err = t.solution(ctx, job, r.Calls); err != nil || r.Verdict.Status.Finished() {
			return r, err
		}
	}
	err = t.grade(ctx, &r)
	return t.save(ctx, r, err)
}

// solution makes an attempt and stores it: ungraded, or with its error.
func (t Trial) solution(ctx context.Context, job Job, earlier []Call) (Result, error) {
	if job.Model != "" {
		if err := t.afford(ctx); err != nil {
			return Result{Job: job}, err
		}
	}
	r := Result{Job: job, Started: time.Now().UTC(), Commit: commit()}
	metrics, err := t.attempt(ctx, &r)
	if t.Scaffold.Control {
		r.Origin, r.Claimed = OriginControl, false
	}
	for i := range earlier {
		earlier[i].Discarded = true
	}
	r.SetCalls(slices.Concat(earlier, r.Calls))
	r.Verdict = Verdict{Status: Error, Kind: KindUngraded, Reason: "the solution is not graded yet", Metrics: finite(metrics)}
	if err != nil {
		r.Verdict.Kind, r.Verdict.Reason = "", clip.Line(err.Error(), 500)
	}
	return t.save(ctx, r, err)
}

// grade gives r its verdict. After an error r stays ungraded.
func (t Trial) grade(ctx context.Context, r *Result) error {
	own := r.Verdict.Metrics
	verdict, err := judge(ctx, t.Suite.Grade, Submission{TaskID: r.Job.TaskID, Solution: r.Solution})
	if err != nil {
		verdict.Kind, verdict.Metrics = KindUngraded, own
	} else if len(own) > 0 {
		own = maps.Clone(own)
		maps.Copy(own, verdict.Metrics)
		verdict.Metrics = own
	}
	r.Verdict = verdict
	return err
}

// finite returns metrics without NaN and infinities, which JSON cannot hold.
func finite(metrics map[string]float64) map[string]float64 {
	metrics = maps.Clone(metrics)
	maps.DeleteFunc(metrics, func(_ string, v float64) bool { return math.IsNaN(v) || math.IsInf(v, 0) })
	return metrics
}

type gradeFunc = func(context.Context, Submission) (Verdict, error)

// judge grades a submission. There is an error exactly when the verdict's
// status is [Error].
func judge(ctx context.Context, grade gradeFunc, s Submission) (Verdict, error) {
	verdict, err := guard(ctx, grade, s)
	verdict.Metrics = finite(verdict.Metrics)
	switch {
	case err != nil:
		err = fmt.Errorf("grading: %w", err)
	case verdict.Status == Error:
		err = errors.New(verdict.Reason)
	case !slices.Contains([]Status{Resolved, Failed, Skipped}, verdict.Status):
		err = fmt.Errorf("grading: the suite gave the status %q", verdict.Status)
	case verdict.Status != Resolved && ctx.Err() != nil: // the tests may have been cut short
		err = fmt.Errorf("grading: %w", context.Cause(ctx))
	default:
		return verdict, nil
	}
	verdict.Status, verdict.Reason = Error, clip.Line(err.Error(), 500)
	return verdict, err
}

// save stores r, whose error is err. If another attempt at the job finished
// first, that one stands.
func (t Trial) save(ctx context.Context, r Result, err error) (Result, error) {
	if err != nil && errors.Is(context.Cause(ctx), errLeased) {
		return r, err // it would replace the solution of the job's new holder
	}
	receipt, lost := keep(ctx, t.Store.Save, r)
	if receipt.Duplicate {
		var first Result
		if first, lost = keep(ctx, t.Store.Load, r.Job); lost == nil {
			return first, nil
		}
	}
	if lost != nil {
		r.Verdict.Status, r.Verdict.Reason = Error, clip.Line(lost.Error(), 500)
		return r, errors.Join(err, lost)
	}
	return r, err
}

// keep calls a method of a store. The end of ctx does not stop it, since what
// it records is paid for.
func keep[In, Out any](ctx context.Context, f func(context.Context, In) (Out, error), in In) (Out, error) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), storeTime)
	defer cancel()
	out, err := f(ctx, in)
	if err != nil {
		err = fmt.Errorf("%w: %v", ErrStore, err) //nolint:errorlint // a store's timeout is not the task's
	}
	return out, err
}
