package bench

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/samber/lo"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/sandbox"
)

// The metrics of [BestOf].
const (
	metricBranches = "branches"
	metricChosen   = "chosen_branch"
	metricForked   = "forked_branches"
)

// BestOf returns a scaffold that runs base up to n times, each in a branch of its own, and
// hands in the first solution with the highest [Problem.Score]. It stops at one that passes
// all visible tests, since none could beat that. With [CodeAct] its name is "best-of-4" or
// the like, and with another base "best-of-4:oneshot".
//
// A branch is the task prepared again in a fork of the problem's sandbox. Where that
// cannot fork, the suite opens a new one, which lacks what a caller has put in the first.
//
// The branches run one after another within the job's one budget and deadline, and only the
// limit on steps applies to each. The trajectory has the steps of all, numbered from 1 in
// each. The metrics are "branches", "chosen_branch" and "forked_branches".
func BestOf(n int, base Scaffold) Scaffold {
	s := base
	s.Name = strings.TrimSuffix(fmt.Sprintf("best-of-%d:%s", n, base.Name), ":codeact")
	s.Version = digest([]any{1, n, base.Name, base.Version}, 4)
	s.Check = func(list Listing) error {
		switch {
		case n < 1:
			return errors.New("it needs at least one branch")
		case base.Solve == nil || strings.HasPrefix(base.Name, "best-of-"):
			return fmt.Errorf("it cannot be built on %q", base.Name)
		case !list.Scored:
			return errors.New("it chooses by tests that the agent may see, and this suite has none")
		case base.Check != nil:
			return base.Check(list)
		}
		return nil
	}
	s.Solve = func(ctx context.Context, a Attempt) (Outcome, error) {
		if a.suite == nil || a.Problem.Score == nil || n < 1 {
			return Outcome{}, fmt.Errorf("the scaffold %s needs at least one branch, and a problem with a Score", s.Name)
		}
		var branches []branch
		for {
			b, err := runBranch(ctx, a, base)
			branches = append(branches, b)
			if err != nil || len(branches) == n || b.score >= 1 || !b.leavesBudget() {
				return choose(branches, err)
			}
		}
	}
	return s
}

// A branch is one run of a scaffold under [BestOf].
type branch struct {
	Outcome
	noAnswer error   // why it gave none
	score    float64 // -1 without a solution
	forked   bool
}

// leavesBudget reports whether b ended for a reason of its own, and not for a limit that all share.
func (b branch) leavesBudget() bool {
	own := []agent.Stop{agent.StopSteps, agent.StopContext, agent.StopRepeating, agent.StopUnusable, agent.StopExit}
	return b.noAnswer == nil || slices.Contains(own, b.Trajectory.Stop)
}

// runBranch runs base in a new branch of a. Its error is one that is not the model's failure.
func runBranch(ctx context.Context, a Attempt, base Scaffold) (b branch, err error) {
	b.score = -1
	p, forked, err := a.fork(ctx)
	if err != nil && errors.Is(context.Cause(ctx), context.DeadlineExceeded) {
		b.noAnswer, b.Trajectory.Stop = fmt.Errorf("%w: %w", agent.ErrNoAnswer, context.DeadlineExceeded), agent.StopTime
		return b, nil
	}
	if err != nil {
		return b, fmt.Errorf("preparing a branch: %w", err)
	}
	defer p.Close() //nolint:errcheck // the solution is in hand by then
	a.Problem, a.Runner.Executor, a.Runner.Tools = p, p.Sandbox, p.Tools
	b.forked = forked
	b.Outcome, b.noAnswer = guard(ctx, base.Solve, a) // or a panic would lose the steps of the others
	if b.noAnswer != nil && (!errors.Is(b.noAnswer, agent.ErrNoAnswer) || isOutage(b.noAnswer)) {
		err = b.noAnswer
	}

	// What has been paid for is weighed even when the time is up.
	ctx, cancel := withGrace(ctx)
	defer cancel()
	var lost error
	if b.Solution == "" && b.noAnswer != nil && p.Salvage != nil {
		b.Solution, lost = guard(ctx, p.Salvage, b.Trajectory)
	}
	if b.Solution != "" && lost == nil {
		b.score, lost = guard(ctx, p.Score, b.Solution)
	}
	if lost != nil {
		return b, errors.Join(err, fmt.Errorf("scoring a branch: %w", lost))
	}
	return b, err
}

// fork returns a's problem with a sandbox, tools and checks of its own, and a Close.
func (a Attempt) fork(ctx context.Context) (p Problem, forked bool, err error) {
	setup := Setup{TaskID: a.Job.TaskID, Without: a.Job.Settings.Without}
	if a.Problem.Sandbox != nil {
		setup.Sandbox, err = sandbox.Fork(ctx, a.Problem.Sandbox)
		if err != nil && !errors.Is(err, errors.ErrUnsupported) {
			return p, false, err
		}
	}
	p, err = guard(ctx, a.suite.Prepare, setup)
	if setup.Sandbox != nil {
		forked = err == nil && p.Sandbox != nil && p.Sandbox.Info().ID == setup.Sandbox.Info().ID
		if !forked { // the suite has failed, or has opened one of its own
			setup.Sandbox.Close()
		}
	}
	if p.Close == nil {
		p.Close = func() error { return nil }
	}
	p.Tools = toolsWithout(p.Tools, setup.Without)
	// A caller may have changed what the model is told.
	p.Statement, p.Images, p.Instructions = a.Problem.Statement, a.Problem.Images, a.Problem.Instructions
	p.Example, p.Reminder = a.Problem.Example, a.Problem.Reminder
	return p, forked, err
}

// withGrace returns a context that ends [salvageTime] after ctx does.
func withGrace(ctx context.Context) (context.Context, context.CancelFunc) {
	longer, cancel := context.WithCancel(context.WithoutCancel(ctx))
	stop := context.AfterFunc(ctx, func() {
		select {
		case <-time.After(salvageTime):
			cancel()
		case <-longer.Done():
		}
	})
	return longer, func() { stop(); cancel() }
}

// choose returns the outcome of the best of branches, with the steps and costs of all.
// The error is broke, or else that branch's reason for giving no answer.
func choose(branches []branch, broke error) (Outcome, error) {
	chosen, forked := 0, 0
	var all agent.Result
	for i, b := range branches {
		if b.score > branches[chosen].score {
			chosen = i
		}
		if b.forked {
			forked++
		}
		run := b.Trajectory
		all.Steps, all.Usage = append(all.Steps, run.Steps...), all.Usage.Add(run.Usage)
		all.Requests, all.Waited, all.Duration = all.Requests+run.Requests, all.Waited+run.Waited, all.Duration+run.Duration
	}
	best, last := branches[chosen], branches[len(branches)-1]
	if broke != nil || best.Solution == "" {
		best.Trajectory, best.noAnswer = last.Trajectory, last.noAnswer // which tell why it all ended
	}
	all.Answer, all.Stop = best.Trajectory.Answer, best.Trajectory.Stop
	all.System = cmp.Or(best.Trajectory.System, branches[0].Trajectory.System)
	own := map[string]float64{metricBranches: float64(len(branches)), metricChosen: float64(chosen + 1), metricForked: float64(forked)}
	return Outcome{Solution: best.Solution, Trajectory: all, Metrics: lo.Assign(best.Metrics, own)}, cmp.Or(broke, best.noAnswer)
}

// chosenRun returns r's trajectory, less the steps of any branches that were not chosen.
func chosenRun(r Result) agent.Result {
	run, chosen := r.Trajectory, int(r.Verdict.Metrics[metricChosen])
	if chosen == 0 {
		return run
	}
	run.Steps = nil
	for _, step := range r.Trajectory.Steps {
		if step.Number == 1 {
			chosen--
		}
		if chosen == 0 {
			run.Steps = append(run.Steps, step)
		}
	}
	return run
}
