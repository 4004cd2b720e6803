package durable

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"slices"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/internal/clip"
	"github.com/agentsmith/agentsmith/internal/pytext"
)

// Events is [agent.Runner.Events] within the conversation and its sandbox. A task with a
// prompt follows the steps so far, and drops what is pending. One without a prompt resumes
// the run that is suspended, with the decisions that have been made.
//
// The run is saved before its last event, whose error says so if that failed.
func (c *Conversation) Events(ctx context.Context, runner agent.Runner, task agent.Task) iter.Seq[agent.Event] {
	return func(yield func(agent.Event) bool) {
		r, err := c.begin(task)
		if err != nil {
			yield(agent.Event{Kind: agent.EventEnd, Result: &agent.Result{Stop: agent.StopInvalid}, Err: fmt.Errorf("durable: %w", err)})
			return
		}
		end, wanted := r.events(ctx, runner, yield)
		if wanted {
			yield(end) // from which the caller may start another run, or close the conversation
		}
	}
}

// A run is one range over Events.
type run struct {
	*Conversation
	task    agent.Task
	interim agent.Result // what is left if the process is killed
	failure error        // of saving it
}

// begin takes the conversation for a run of task, which events gives back.
func (c *Conversation) begin(task agent.Task) (*run, error) {
	if task.Resume != nil || len(task.Decisions)+len(task.History) > 0 {
		return nil, errors.New("the conversation supplies a task's History, Resume and Decisions: call Decide, then give an empty task")
	}
	if !c.running.TryLock() {
		return nil, ErrInUse
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.lock.Locked() {
		c.running.Unlock()
		return nil, fs.ErrClosed
	}
	latest := c.state.Result
	if task.Prompt == "" && len(task.Images) == 0 && latest.Stop == agent.StopAnswer { // a retried request must not do the work again
		c.running.Unlock()
		return nil, errors.New("the task has no prompt, and there is no run to resume: the last one has its answer")
	}
	task.History = c.state.history()
	interim := agent.Result{Earlier: task.History}
	if task.Prompt == "" && len(latest.State) > 0 {
		task.Resume, task.Decisions = &latest, c.state.Decisions
		interim = latest
		interim.Steps = slices.Clip(latest.Steps)
	}
	interim.Stop, interim.State, interim.Pending = agent.StopCanceled, nil, nil
	return &run{Conversation: c, task: task, interim: interim}, nil
}

// history returns the steps for a new message to follow. If the last is suspended, it tells
// of the decisions that it had: a process may have been killed while it acted on them.
func (s state) history() []agent.Step {
	steps := slices.Clone(s.Result.History())
	for _, p := range s.Result.Pending {
		d := s.decision(p.ID)
		if d == nil || len(steps) == 0 {
			continue
		}
		fate := "was not allowed."
		if d.Allow || len(d.Result) > 0 {
			fate = "was approved, so it and the calls after it may have taken effect. Find out before you repeat any of them."
		}
		last := &steps[len(steps)-1]
		last.Notes = append(slices.Clip(last.Notes), "The call "+clip.Line(pytext.Call(p.Name, p.Args), 300)+" "+fate)
	}
	return steps
}

// events yields all events but the last, which it returns, unless the loop was left.
func (r *run) events(ctx context.Context, runner agent.Runner, yield func(agent.Event) bool) (end agent.Event, wanted bool) {
	defer r.running.Unlock()
	if r.box != nil {
		runner.Executor = r.box
		if r.box.Info().HostWorkspace == "" { // or its files are not ours to remove
			runner.Executor = workspace{r.box, r.Conversation}
		}
	}
	runner.Hooks = agent.JoinHooks(runner.Hooks, agent.Hooks{BeforeRun: r.beforeRun, AfterStep: r.afterStep, AfterRun: r.afterRun})
	for e := range runner.Events(ctx, r.task) {
		if e.Kind == agent.EventEnd {
			end = e
		} else if !yield(e) {
			return end, false
		}
	}
	if r.failure != nil {
		end.Err = errors.Join(end.Err, fmt.Errorf("durable: saving %s: %w", r.dir, r.failure))
	}
	return end, true
}

// beforeRun saves that a run has begun, so that the last one's answer is not taken for its
// own. A run that can be resumed stays until the new one has a step.
func (r *run) beforeRun(context.Context, agent.Task) (context.Context, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.state.Result.State) > 0 {
		return nil, nil
	}
	return nil, r.save(r.next(r.interim))
}

// afterStep saves a step that has ended, so that it is never resumed again. If that
// fails the run stops, since a restart would repeat whatever it did next.
func (r *run) afterStep(_ context.Context, step agent.Step) error {
	if step.Outcome == agent.OutcomeSuspended || step.Outcome == agent.OutcomeNoReply {
		return nil
	}
	steps := r.interim.Steps
	if n := len(steps); n > 0 && steps[n-1].Number == step.Number {
		steps = slices.Clip(steps[:n-1]) // it was resumed, and its reply has been counted
	} else {
		r.interim.Usage = r.interim.Usage.Add(step.Reply.Usage)
		r.interim.Requests += step.Reply.Attempts
	}
	r.interim.Steps = append(steps, step)
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.save(r.next(r.interim))
}

// next returns the state in which the run has come to result.
func (r *run) next(result agent.Result) state {
	next := state{Result: result, Files: r.state.Files}
	if r.task.Resume != nil {
		next.Before = r.state.Before
	}
	return next
}

// afterRun saves the result and the files.
func (r *run) afterRun(ctx context.Context, result agent.Result, _ error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.task.Resume == nil && len(result.Steps)+len(result.State) == 0 && len(r.state.Result.State) > 0 {
		return // a message that came to nothing drops no approval
	}
	next := r.next(result)
	for _, d := range r.state.Decisions {
		used := result.Stop == agent.StopSuspended && slices.ContainsFunc(r.task.Decisions, func(given agent.Decision) bool { return given.ID == d.ID })
		if !used && waits(result, d.ID) {
			next.Decisions = append(next.Decisions, d)
		}
	}
	switch {
	case r.box == nil || len(result.Steps) == 0 || len(result.State) > 0 && result.Stop != agent.StopSuspended: // it has changed no file
		r.failure = r.save(next)
		return
	case result.Stop == agent.StopSuspended:
		next.Before = next.before()
	default:
		next.Before = ""
	}
	r.failure = r.saveWithFiles(context.WithoutCancel(ctx), next)
}

// Decide saves a decision on a pending call, for the next run to act on. Only the first
// decision on a call counts: the error of another matches [ErrNotPending].
func (c *Conversation) Decide(d agent.Decision) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	next := c.state
	if !waits(next.Result, d.ID) || next.decision(d.ID) != nil {
		return ErrNotPending
	}
	if len(d.Result) > 0 && !json.Valid(d.Result) {
		return errors.New("durable: the decision's result is not JSON; make one with agent.Text")
	}
	next.Decisions = append(slices.Clip(next.Decisions), d)
	return c.save(next)
}

func waits(result agent.Result, id string) bool {
	return slices.ContainsFunc(result.Pending, func(p agent.Pending) bool { return p.ID == id })
}
