package bench

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/samber/lo"

	"github.com/agentsmith/agentsmith/bench/internal/schedule"
	"github.com/agentsmith/agentsmith/internal/clip"
	"github.com/agentsmith/agentsmith/provider"
	"github.com/agentsmith/agentsmith/sandbox"
)

// A trial holds what the names in a [Job] stand for. It is the one place where
// a task is run and graded, on one machine or on many.
type trial struct {
	Experiment
	// Scaffold and Provider are those of the experiment that the job names.
	Scaffold Scaffold
	Provider provider.Provider
	// noJudge refuses the calls of [Judge].
	noJudge bool
	// created is the date of the job's task.
	created time.Time
	// private is the suite's [Listing.Private].
	private privatePaths
	// plan is the ID of the plan whose cost MaxDollars caps.
	plan string
	// store stands in for Store. It receives each model call as it ends, the solution
	// before it is graded, and the result.
	store costStore
}

// newTrial returns a trial that stores nothing.
func newTrial(suite Suite, scaffold Scaffold, model provider.Provider) trial {
	return trial{Experiment: Experiment{Suite: suite}, Scaffold: scaffold, Provider: model, store: withCosts(nil)}
}

// finish prepares, solves and grades job, less what the store holds already.
// There is an error exactly when the job is not finished. The result then has the
// status [Error], or none if the cap or the store kept the job from starting.
func (t trial) finish(ctx context.Context, job Job) (Result, error) {
	r, err := useStore(ctx, t.store.Load, job)
	if err != nil {
		return Result{Job: job}, err
	}
	if !r.Verdict.Status.Finished() && r.Verdict.Kind != KindUngraded {
		r, err = t.solution(ctx, job, r)
	}
	if err != nil || r.Verdict.Status.Finished() {
		return r, err
	}
	return t.grade(ctx, r, nil)
}

// afford returns an error if the trial's plan may spend no more.
func (t trial) afford(ctx context.Context) error {
	if t.MaxDollars == 0 {
		return nil
	}
	spent, err := useStore(ctx, t.store.Spent, t.plan)
	if err == nil && spent >= t.MaxDollars {
		return fmt.Errorf("%w: $%.4f is spent of $%.4f", ErrBudget, spent, t.MaxDollars)
	}
	return err
}

// charge records a model call of the attempt that started at that time.
func (t trial) charge(ctx context.Context, job Job, attempt time.Time, number int, call Call) error {
	_, err := useStore(ctx, t.store.Charge, schedule.Charge[Job, Call]{Plan: t.plan, Job: job, Attempt: attempt, Number: number, Call: call})
	return err
}

// solution makes an attempt that follows the earlier result, and stores it: ungraded,
// or with its error. If the grader needs the sandbox, it is graded too.
func (t trial) solution(ctx context.Context, job Job, earlier Result) (Result, error) {
	if job.Model != "" {
		if err := t.afford(ctx); err != nil {
			return Result{Job: job}, err
		}
	}
	r := Result{Job: job, Started: time.Now().UTC(), Commit: commit(), Created: t.created, Judging: earlier.Judging}
	var metrics map[string]float64
	problem, err := guard(ctx, t.Suite.Prepare, Setup{TaskID: job.TaskID, Without: job.Settings.Without})
	if err == nil && problem.Close != nil {
		defer problem.Close() //nolint:errcheck // the result is in hand by then
	}
	if err == nil && problem.Sandbox != nil && !t.Scaffold.Control {
		err = checkHidden(t.private, problem.Sandbox.Info())
	}
	if err != nil {
		r.Error, err = err.Error(), fmt.Errorf("preparing: %w", err)
	} else {
		metrics, err = t.attempt(ctx, problem, &r)
	}
	if t.Scaffold.Control {
		r.Origin, r.Claimed = OriginControl, false
	}
	for i := range earlier.Calls {
		earlier.Calls[i].Discarded = true
	}
	r.SetCalls(slices.Concat(earlier.Calls, r.Calls))
	r.Verdict = Verdict{Status: Error, Kind: KindUngraded, Reason: "the solution is not graded yet", Metrics: finite(metrics)}
	switch {
	case errors.Is(err, ErrNoReference):
		r.Verdict, err = Verdict{Status: Skipped, Reason: ErrNoReference.Error()}, nil
	case err != nil:
		r.Verdict.Kind, r.Verdict.Reason = "", clip.Line(err.Error(), 500)
	case problem.FinalState:
		r.Verdict.Kind = "" // a process that ends here takes the sandbox with it
		saved, err := t.save(ctx, r, nil)
		if err != nil || saved.Verdict.Status.Finished() {
			return saved, err
		}
		return t.grade(ctx, r, problem.Sandbox)
	}
	return t.save(ctx, r, err)
}

// grade gives r its verdict and stores it. After an error r is as ungraded as before.
// The sandbox is nil unless the problem asked for its final state.
func (t trial) grade(ctx context.Context, r Result, final sandbox.Sandbox) (Result, error) {
	own := r.Verdict.Metrics // the scaffold's
	verdict, calls, err := t.verdict(ctx, r.Job, t.Suite.Grade, Submission{TaskID: r.Job.TaskID, Solution: r.Solution, Sandbox: final})
	r.Judging = slices.Concat(r.Judging, calls)
	if err != nil {
		verdict.Kind, verdict.Metrics = r.Verdict.Kind, own
	} else if len(own) > 0 {
		verdict.Metrics = lo.Assign(own, verdict.Metrics)
	}
	r.Verdict = verdict
	return t.save(ctx, r, err)
}

// finite returns metrics without NaN and infinities, which JSON cannot hold.
func finite(metrics map[string]float64) map[string]float64 {
	metrics = maps.Clone(metrics)
	maps.DeleteFunc(metrics, func(_ string, v float64) bool { return math.IsNaN(v) || math.IsInf(v, 0) })
	return metrics
}

type gradeFunc = func(context.Context, Submission) (Verdict, error)

// verdictOf grades a submission. There is an error exactly when the verdict's
// status is [Error].
func verdictOf(ctx context.Context, grade gradeFunc, s Submission) (Verdict, error) {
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
func (t trial) save(ctx context.Context, r Result, err error) (Result, error) {
	if err != nil && errors.Is(context.Cause(ctx), errLeased) {
		return r, err // it would replace the solution of the job's new holder
	}
	saved, lost := useStore(ctx, t.store.Save, r)
	if lost == nil && !saved {
		var first Result
		first, lost = useStore(ctx, t.store.Load, r.Job)
		if lost == nil {
			return first, nil
		}
	}
	if lost != nil {
		r.Verdict.Status, r.Verdict.Reason = Error, clip.Line(lost.Error(), 500)
		return r, errors.Join(err, lost)
	}
	return r, err
}
