package jobs

import (
	"testing"

	"github.com/agentsmith/agentsmith/bench/web/internal/state"
)

func TestAMoveOfTheQueueAllocatesNothingForJobsThatNobodyWatches(t *testing.T) {
	s := &Service{life: t.Context(), runs: map[int64]*run{}} // without a worker, so that all wait
	for id := range int64(100) {
		s.runs[id] = s.newRun(state.Job{ID: id}, state.Round{})
		s.queue = append(s.queue, s.runs[id])
	}
	if n := testing.AllocsPerRun(10, s.dispatch); n > 5 {
		t.Errorf("%g allocations for a queue of 100", n)
	}
	watched := s.runs[99].snapshot()
	delete(s.runs, 0)
	s.queue = s.queue[1:]
	s.dispatch()
	select {
	case <-watched.Changed:
	default:
		t.Error("a watcher was not told of the move")
	}
	if now := s.runs[99].snapshot(); watched.Live.Place != 100 || now.Live.Place != 99 || now.Changed == nil {
		t.Errorf("the place went from %d to %d, with the channel %v", watched.Live.Place, now.Live.Place, now.Changed)
	}
}
