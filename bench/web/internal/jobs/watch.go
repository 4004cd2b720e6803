package jobs

import (
	"github.com/agentsmith/agentsmith/bench/web/internal/state"
)

// A Snapshot is a job at one moment.
type Snapshot struct {
	Job   state.Job
	Round state.Round // the latest, or zero
	Live  Live
	// Changed is closed once there is a newer snapshot. It is nil for a job that is not at work.
	Changed <-chan struct{}

	db      *state.DB
	unsaved []state.Event
}

// Live is what is going on, and is not yet an event.
type Live struct {
	// Place is the job's in the queue, from 1, and Stage says what is being done.
	Place int
	Stage string
	// Number is that of the step in progress, or 0. Reasoning, Reply and Output are its
	// texts so far, and Events are what it has caused.
	Number                   int
	Reasoning, Reply, Output string
	Events                   []state.Event
	// Trouble says why the job cannot be saved.
	Trouble string
}

// Watch returns a job as it is now.
func (s *Service) Watch(id int64) (snap Snapshot, err error) {
	s.mu.Lock() // or a round could start in between, and be read as one that nobody runs
	defer s.mu.Unlock()
	if r := s.runs[id]; r != nil {
		return r.snapshot(), nil
	}
	snap.db = s.DB
	snap.Job, err = s.DB.Job(id)
	if err == nil && snap.Job.Rounds > 0 {
		snap.Round, err = s.DB.Round(id, snap.Job.Rounds)
	}
	return snap, err
}

// snapshot shares the run's slices, which are only ever added to.
func (r *run) snapshot() Snapshot {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.changed == nil {
		r.changed = make(chan struct{})
	}
	live := r.live
	live.Reasoning, live.Reply, live.Output = r.thinking.String(), r.reply.String(), r.output.String()
	if r.trouble != nil {
		live.Trouble = Explain(r.trouble)
	}
	return Snapshot{Job: r.job, Round: r.round, Live: live, Changed: r.changed, db: r.s.DB, unsaved: r.unsaved}
}

// Events returns the job's events from first to last.
func (s Snapshot) Events(first, last int) ([]state.Event, error) {
	events, err := s.db.Events(s.Job.ID, first, min(last, s.Job.Events-len(s.unsaved)))
	for _, e := range s.unsaved {
		if first <= e.Number && e.Number <= last {
			events = append(events, e)
		}
	}
	return events, err
}

// RoundAt returns one of the job's rounds.
func (s Snapshot) RoundAt(number int) (state.Round, error) {
	if number > 0 && number == s.Round.Number {
		return s.Round, nil
	}
	return s.db.Round(s.Job.ID, number)
}
