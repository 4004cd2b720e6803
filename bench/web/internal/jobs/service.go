// Package jobs does the work of the workspace: it imports repositories, finds suspects, runs
// repairs and projects from a queue, and hands their results over. It knows nothing of HTTP.
//
// A job has rounds, each of which is one run of a model. What a round does is written as
// it happens, so that a process which is killed loses at most the request in flight.
// The errors of a [Service] are worded for the person who uses the page.
package jobs

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"

	"github.com/gofrs/flock"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/agent/locate"
	"github.com/agentsmith/agentsmith/bench/web/internal/state"
	"github.com/agentsmith/agentsmith/internal/hostfs"
	"github.com/agentsmith/agentsmith/provider"
	"github.com/agentsmith/agentsmith/sandbox"
)

// Config is what a service takes of web.Options, with the defaults filled in.
type Config struct {
	Data       string
	Opener     sandbox.Opener
	Sandbox    sandbox.Config
	PlainImage bool
	Provider   func(model string) (provider.Provider, error)
	Runner     agent.Runner
	DailyCap   float64
	// WaiveUnpriced lets a model of unknown cost work under the cap, which then does not count it.
	WaiveUnpriced  bool
	Workers, Queue int
	Getenv         func(string) string
}

// A Service is an open workspace. It is safe for concurrent use.
type Service struct {
	// DB is for reading. A job that may be running is read with [Service.Watch].
	DB *state.DB

	config Config
	lock   *flock.Flock
	life   context.Context // ends when the service closes
	end    context.CancelCauseFunc
	work   sync.WaitGroup

	indexing chan struct{} // held while a tree is indexed, which takes every core and much memory
	parsed   locate.Cache

	// mu guards what follows, and is held while a stored repository or an idle job is
	// changed. It is taken before that of a run.
	mu         sync.Mutex
	runs       map[int64]*run               // by job, until their end is stored
	queue      []*run                       // those of runs that have no worker yet
	delivering map[int64]int64              // the repository, by job
	fetches    map[int64]context.CancelFunc // by repository
}

var errClosed = errors.New("the workspace is shutting down")

// Open opens the workspace in a folder, and marks what an earlier process left unfinished.
func Open(config Config) (_ *Service, err error) {
	config.Data = hostfs.Resolve(config.Data)
	if err := makeFolder(config.Data); err != nil {
		return nil, err
	}
	s := &Service{
		config: config, lock: flock.New(filepath.Join(config.Data, "workspace.lock")), indexing: make(chan struct{}, 1),
		runs: map[int64]*run{}, delivering: map[int64]int64{}, fetches: map[int64]context.CancelFunc{},
	}
	if locked, err := s.lock.TryLock(); err != nil {
		return nil, err
	} else if !locked { // its running jobs would be taken for interrupted ones
		return nil, fmt.Errorf("another workspace is using %s: stop it, or name another folder", config.Data)
	}
	s.DB, err = openPrivate(filepath.Join(config.Data, "workspace.db"))
	if err != nil {
		return nil, errors.Join(err, s.lock.Close())
	}
	s.life, s.end = context.WithCancelCause(context.Background())
	if err := errors.Join(s.recoverJobs(), s.recoverRepos()); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

// makeFolder makes the data folder. It may lie in a repository, so git is told to ignore
// one that holds nothing else, which also keeps it from the page and the model.
func makeFolder(dir string) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	if entries, err := os.ReadDir(dir); err != nil || len(entries) > 0 {
		return err
	}
	return os.WriteFile(filepath.Join(dir, ".gitignore"), []byte("*\n"), 0o600)
}

// openPrivate opens a database that only the user can read, since it holds source code.
func openPrivate(path string) (*state.DB, error) {
	file, err := os.OpenFile(path, os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return nil, err
	}
	file.Close()
	return state.Open(path)
}

// recoverJobs ends the rounds that were queued or running when the process was killed. They
// are not started again, since nobody may be there to want the money spent.
func (s *Service) recoverJobs() error {
	active, err := s.DB.ActiveJobs()
	if err != nil {
		return err
	}
	for _, job := range active {
		round, err := s.DB.Round(job.ID, job.Rounds)
		if err != nil {
			return err
		}
		r := s.newRun(job, round)
		r.removeScratch()
		if err := r.finish(outcome{status: state.Interrupted, verdict: interruptedVerdict}); err != nil {
			return err
		}
	}
	return nil
}

// Close interrupts the jobs, and returns once their work so far is stored.
func (s *Service) Close() error {
	s.mu.Lock()
	s.end(errClosed)
	s.dispatch() // the queued ones end at once
	s.mu.Unlock()
	s.work.Wait()
	return errors.Join(s.DB.Close(), s.lock.Close())
}

// Done is closed when the service begins to close.
func (s *Service) Done() <-chan struct{} { return s.life.Done() }
