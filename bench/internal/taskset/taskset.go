// Package taskset holds what every suite does with its tasks: it reads them from
// rows, lists them with their hashes, and finds one by its id.
package taskset

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/agentsmith/agentsmith/bench"
	"github.com/agentsmith/agentsmith/internal/hostfs"
	"github.com/agentsmith/agentsmith/internal/records"
)

// A Task is a suite's own form of a task. Its JSON is what is hashed, so to
// change its exported fields is to change the identity of stored results.
type Task interface {
	// Entry describes the task in a listing, all but its Hash.
	Entry() bench.Task
}

// Load makes a task of each row of source, which is as for [records.Load]. The
// function read leaves its faults in the row, and idField is named in the error
// for an id that comes twice.
func Load[T Task](ctx context.Context, source string, public map[string]string, idField string, read func(*records.Record) T) ([]T, error) {
	rows, err := records.Load(ctx, source, public)
	if err != nil {
		return nil, err
	}
	var tasks []T
	lines := map[string]int{}
	for _, row := range rows {
		t := read(row)
		id := t.Entry().ID
		if line, seen := lines[id]; seen {
			row.Failf(idField, "repeats the id %s of line %d", id, line)
		}
		if err := row.Err(); err != nil {
			return nil, err
		}
		lines[id] = row.Line
		tasks = append(tasks, t)
	}
	return tasks, nil
}

// Private returns source as a [bench.Listing.Private], unless it is a URL or a data set's name.
func Private(source string) []string {
	if !hostfs.Exists(source) {
		return nil
	}
	return []string{hostfs.Resolve(source)}
}

// A Set is the tasks of one suite. It never changes, and so is safe for concurrent use.
type Set[T Task] struct {
	listing bench.Listing
	byID    map[string]T
}

// New adds tasks, whose ids are distinct, to listing. It leaves the listing's
// DataHash to the caller, for whom they may be only a part of the data.
func New[T Task](listing bench.Listing, tasks []T) Set[T] {
	byID := map[string]T{}
	for _, t := range tasks {
		entry := t.Entry()
		entry.Hash = records.Hash(t)
		listing.Tasks = append(listing.Tasks, entry)
		byID[entry.ID] = t
	}
	return Set[T]{listing, byID}
}

// List is the suite's [bench.Suite.List].
func (s Set[T]) List(context.Context, bench.Query) (bench.Listing, error) {
	s.listing.Tasks = slices.Clone(s.listing.Tasks) // the caller may sort them
	return s.listing, nil
}

// Find returns the task that has the id.
func (s Set[T]) Find(id string) (T, error) {
	t, ok := s.byID[id]
	if !ok {
		return t, fmt.Errorf("%s has no task %q", strings.TrimSpace(s.listing.Name+" "+s.listing.Variant), id)
	}
	return t, nil
}

// A Suite is a [bench.Suite] whose functions are given the task, and not its id.
type Suite[T Task] struct {
	Set[T]
	PrepareTask func(ctx context.Context, t T, setup bench.Setup) (bench.Problem, error)
	GradeTask   func(ctx context.Context, t T, solution string) (bench.Verdict, error)
}

// Prepare implements [bench.Suite].
func (s *Suite[T]) Prepare(ctx context.Context, setup bench.Setup) (bench.Problem, error) {
	t, err := s.Find(setup.TaskID)
	if err != nil {
		return bench.Problem{}, err
	}
	return s.PrepareTask(ctx, t, setup)
}

// Grade implements [bench.Suite].
func (s *Suite[T]) Grade(ctx context.Context, sub bench.Submission) (bench.Verdict, error) {
	t, err := s.Find(sub.TaskID)
	if err != nil {
		return bench.Verdict{}, err
	}
	return s.GradeTask(ctx, t, sub.Solution)
}
