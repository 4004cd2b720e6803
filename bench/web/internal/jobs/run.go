package jobs

// This file keeps the record of a round while it is queued or running.

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/bench/web/internal/state"
	"github.com/agentsmith/agentsmith/internal/clip"
	"github.com/agentsmith/agentsmith/internal/hostfs"
	"github.com/agentsmith/agentsmith/provider"
)

// A run is a round in progress.
type run struct {
	s       *Service
	id      int64 // of the job
	request state.Request
	task    state.Task
	repo    state.Repo
	model   provider.Provider
	ctx     context.Context
	cancel  context.CancelCauseFunc

	mu       sync.Mutex
	job      state.Job
	round    state.Round
	unsaved  []state.Event
	unpaid   state.Spending // not yet added to the day's
	trouble  error          // of the last attempt to save
	unpriced bool           // some request's cost is unknown
	version  state.Event    // what a project's step in progress has made
	live     Live
	reply    strings.Builder
	thinking strings.Builder
	output   clip.Buffer
	changed  chan struct{} // closed at the next change; nil while nobody watches
}

func (s *Service) newRun(job state.Job, round state.Round) *run {
	return &run{
		s: s, id: job.ID, request: round.Request, ctx: s.life, job: job, round: round,
		output: clip.Buffer{Head: 1000, Tail: 6000},
	}
}

// show changes what is seen of the run. The function may use all that r.mu guards.
func (r *run) show(change func(*Live)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	change(&r.live)
	if r.changed != nil { // each move of the queue comes here for every job in it
		close(r.changed)
		r.changed = nil
	}
}

// record is [run.show] for a change that is stored. What cannot be stored is tried again with the next.
func (r *run) record(change func()) (err error) {
	r.show(func(*Live) {
		change()
		err = r.s.DB.Save(state.Change{Job: r.job, Round: &r.round, Events: r.unsaved, Spent: r.unpaid})
		if err != nil {
			err = fmt.Errorf("the job cannot be saved in %s: %w", r.s.config.Data, err)
		} else {
			r.unsaved, r.unpaid = nil, state.Spending{}
		}
		r.trouble = err
	})
	return err
}

func (r *run) save() error { return r.record(func() {}) }

// add appends events to the job. The caller holds r.mu, or has the run to itself.
func (r *run) add(events ...state.Event) {
	for _, e := range events {
		r.job.Events++
		e.Number, e.Round = r.job.Events, r.round.Number
		r.unsaved = append(r.unsaved, e)
	}
}

// tell adds an event. One that a step causes waits to follow that step.
func (r *run) tell(e state.Event) {
	_ = r.record(func() { // the next request is not sent unless it can be saved
		if r.live.Number > 0 {
			r.live.Events = append(r.live.Events, e)
		} else {
			r.add(e)
		}
	})
}

func (r *run) stage(name string) { r.show(func(live *Live) { live.Stage = name }) }

// begin marks the round as running, if it still may.
func (r *run) begin() error {
	if err := cmp.Or(r.ctx.Err(), r.s.CheckCap()); err != nil {
		return err
	}
	return r.record(func() { r.job.Status, r.round.Status, r.live.Place = state.Running, state.Running, 0 })
}

// scratchPrefix starts the name of a folder of copies.
const scratchPrefix = "agentsmith-job-"

// makeScratch makes a folder that is removed at the round's end, or after a crash.
func (r *run) makeScratch() (string, error) {
	dir, err := os.MkdirTemp("", scratchPrefix)
	if err != nil {
		return "", err
	}
	return dir, r.record(func() { r.job.Scratch = filepath.Base(dir) })
}

func (r *run) removeScratch() {
	r.mu.Lock()
	name := filepath.Base(r.job.Scratch)
	r.mu.Unlock()
	if strings.HasPrefix(name, scratchPrefix) {
		_ = hostfs.RemoveAll(filepath.Join(os.TempDir(), name)) // the system clears what stays
	}
}

// hooks returns those that record the model's work.
func (r *run) hooks() agent.Hooks {
	return agent.Hooks{
		BeforeStep: func(_ context.Context, step agent.Step) (context.Context, error) {
			r.show(func(live *Live) { *live = Live{Number: r.job.Steps + 1, Stage: "waiting for the model"} })
			return nil, nil
		},
		BeforeRequest: func(context.Context, provider.Request) (context.Context, error) { return nil, r.mayAsk() },
		OnWait: func(_ context.Context, w provider.Wait) {
			r.stage(fmt.Sprintf("waiting %.0f s to ask again: %v", w.Duration.Seconds(), w.Cause))
		},
		OnDelta:      r.onDelta,
		AfterRequest: r.afterRequest,
		BeforeAction: func(_ context.Context, step agent.Step) error {
			return r.record(func() { r.round.Unfinished, r.live.Stage = &step, "running" })
		},
		OnOutput: func(_ context.Context, output string) {
			r.show(func(*Live) { _, _ = r.output.Write([]byte(output)) }) // it never fails
		},
		AfterStep: r.afterStep,
	}
}

func (r *run) onDelta(_ context.Context, d provider.Delta) {
	r.show(func(live *Live) {
		if d.Restart {
			r.reply.Reset()
			r.thinking.Reset()
		}
		r.reply.WriteString(d.Text)
		r.thinking.WriteString(d.Reasoning)
		live.Stage = "writing"
	})
}

// afterRequest counts a request at once, since it is paid for even if no step comes of it.
func (r *run) afterRequest(_ context.Context, reply provider.Reply, _ error) {
	_ = r.record(func() { // see tell
		usage := reply.Usage
		r.job.Usage, r.round.Usage, r.job.Origin = r.job.Usage.Add(usage), r.round.Usage.Add(usage), cmp.Or(r.job.Origin, reply.Origin)
		if usage.Dollars != nil {
			r.unpaid.Dollars += *usage.Dollars
		} else if usage.Input+usage.Output > 0 {
			r.unpaid.Unpriced++
			r.unpriced = true
		}
	})
}

// afterStep stores a step together with the patch or the project that it has led to.
func (r *run) afterStep(_ context.Context, step agent.Step) error {
	return r.record(func() {
		if step.Outcome != agent.OutcomeNoReply {
			r.job.Steps++
			r.round.Steps++
			step.Number = r.job.Steps // each round of a project counts its own from 1
			r.version.Kind, r.version.Step, r.job.Worked = state.KindStep, &step, r.round.Number
			r.add(r.version)
		}
		r.add(r.live.Events...)
		r.round.Unfinished, r.version, r.live = nil, state.Event{}, Live{}
		r.reply.Reset()
		r.thinking.Reset()
		r.output.Take()
	})
}

// finish records how the round has ended.
func (r *run) finish(end outcome) error {
	return r.record(func() {
		if r.round.Unfinished != nil {
			r.add(state.Event{Kind: state.KindCut, Step: r.round.Unfinished})
		}
		r.add(r.live.Events...)
		r.add(state.Event{Kind: state.KindEnd, Status: end.status, Text: strings.TrimSpace(end.verdict + "\n" + end.problem)})
		r.round.Status, r.round.Verdict, r.round.Problem, r.round.Unfinished = end.status, end.verdict, end.problem, nil
		r.job.Status, r.job.Proven, r.job.Scratch, r.live = end.status, r.round.Review.Proven, "", Live{}
	})
}
