package jobs

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/agentsmith/agentsmith/bench/web/internal/state"
	"github.com/agentsmith/agentsmith/internal/panics"
	"github.com/agentsmith/agentsmith/internal/wait"
)

// ErrFull matches the error of a round that the queue has no room for.
var ErrFull = errors.New("the queue is full")

var errStopped = errors.New("stopped by the user")

// Start queues a job's next round: its first, one with feedback, or one that only goes on.
// Once the daily cap is reached the round ends at once, and says so. Unless number is 0
// it must be the round's, so that a page which has grown stale spends nothing.
func (s *Service) Start(id int64, number int, request state.Request) error {
	request.Model, request.Feedback = strings.TrimSpace(request.Model), strings.TrimSpace(request.Feedback)
	switch {
	case request.Model == "":
		return errors.New("name a model, as PROVIDER:MODEL")
	case len(request.Feedback) > maxIssue:
		return errors.New("the feedback has more than 1 MiB: shorten it")
	}
	model, err := s.config.Provider(request.Model)
	if err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	r, err := s.nextRound(id, request)
	if err != nil {
		return err
	}
	if number != 0 && number != r.round.Number {
		return errors.New("the job has changed since this page was loaded: reload the page")
	}
	r.model = model
	if err := s.CheckCap(); err != nil {
		return r.finish(r.outcomeOf(err))
	}
	if len(s.queue) >= s.config.Queue {
		return fmt.Errorf("%w, with %d jobs waiting: try again when one has ended, or stop one", ErrFull, len(s.queue))
	}
	if err := r.save(); err != nil {
		return err
	}
	r.ctx, r.cancel = context.WithCancelCause(s.life)
	s.runs[id], s.queue = r, append(s.queue, r)
	s.dispatch()
	return nil
}

// nextRound returns a queued round that has not been stored.
func (s *Service) nextRound(id int64, request state.Request) (*run, error) {
	job, err := s.idleJob(id)
	if err != nil {
		return nil, err
	}
	var last state.Round
	if job.Rounds > 0 {
		last, err = s.DB.Round(id, job.Rounds)
	}
	if err != nil {
		return nil, err
	}
	job.Rounds++
	job.Status, job.Proven, job.Model = state.Queued, false, request.Model
	r := s.newRun(job, state.Round{Number: job.Rounds, Request: request, Status: state.Queued, Work: last.Work})
	r.add(state.Event{Kind: state.KindBegin, Request: &request})
	r.task, err = s.DB.Task(id)
	if err == nil && !job.IsProject() {
		r.repo, err = s.readyRepo(job.Repo)
	}
	return r, err
}

// idleJob returns a job unless something is being done with it. The caller holds s.mu.
func (s *Service) idleJob(id int64) (state.Job, error) {
	switch {
	case s.life.Err() != nil:
		return state.Job{}, errClosed
	case s.runs[id] != nil:
		return state.Job{}, errors.New("the job is running: stop it first, or wait for it to finish")
	case s.delivering[id] != 0:
		return state.Job{}, errors.New("the job's patch is being committed or pushed: try again in a moment")
	}
	return s.DB.Job(id)
}

// Stop ends a job's round, which keeps its work so far. It does nothing to one that has ended.
func (s *Service) Stop(id int64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if r := s.runs[id]; r != nil {
		r.cancel(errStopped)
		r.stage("stopping")
		s.dispatch()
	}
}

// dispatch starts the queued rounds that there is room for, and those that need none
// because they are only to end. The caller holds s.mu.
func (s *Service) dispatch() {
	running := len(s.runs) - len(s.queue)
	s.queue = slices.DeleteFunc(s.queue, func(r *run) bool {
		starts := running < s.config.Workers || r.ctx.Err() != nil
		if starts {
			running++
			s.work.Go(func() { s.perform(r) })
		}
		return starts
	})
	for i, r := range s.queue {
		r.show(func(live *Live) { live.Place = i + 1 })
	}
}

// perform does a round and stores its end. While the disk is full the round stays in
// memory, where its work can be read, and takes up its worker, so that no more is paid for.
func (s *Service) perform(r *run) {
	end, failure := r.work()
	if failure != nil {
		end = r.outcomeOf(failure)
	}
	r.cancel(nil)
	r.removeScratch()
	s.mu.Lock()
	defer s.mu.Unlock()
	for err := r.finish(end); err != nil && s.life.Err() == nil; err = r.save() {
		s.mu.Unlock()
		wait.For(s.life, time.Second)
		s.mu.Lock()
	}
	delete(s.runs, r.id)
	r.show(func(*Live) {}) // those who watch now find it in the database
	s.dispatch()
}

// work runs the round, unless it was stopped or the cap was reached while it waited.
// An error means that it was cut short.
func (r *run) work() (_ outcome, err error) {
	defer panics.Recover(&err)
	if err := r.begin(); err != nil {
		return outcome{}, err
	}
	if r.repo.ID == 0 {
		return r.generate()
	}
	return r.repair()
}
