package jobs

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/agentsmith/agentsmith/agent/repo/forge"
	"github.com/agentsmith/agentsmith/bench/web/internal/source"
	"github.com/agentsmith/agentsmith/bench/web/internal/state"
	"github.com/agentsmith/agentsmith/internal/hostfs"
	"github.com/agentsmith/agentsmith/internal/hostgit"
)

// maxFetches is how many repositories are cloned or updated at once.
const maxFetches = 4

// Dir returns the folder that has a repository's files.
func (s *Service) Dir(r state.Repo) string {
	if !r.Cloned {
		return r.Source
	}
	return filepath.Join(s.clones(r), "repo")
}

func (s *Service) clones(r state.Repo) string {
	return filepath.Join(s.config.Data, "clones", strconv.FormatInt(r.ID, 10))
}

// Import adds a folder, which is read where it lies, or a git URL, which is cloned in the
// background. For one that was imported before, it returns that.
func (s *Service) Import(ctx context.Context, place string) (state.Repo, error) {
	place = strings.Trim(strings.TrimSpace(place), `"'`) // as a file manager copies a path
	if strings.HasPrefix(place, "github.com/") && !hostfs.Exists(place) {
		place = "https://" + place
	}
	r, err := describe(ctx, place)
	if err != nil {
		return r, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	r, err = s.DB.AddRepo(r)
	switch {
	case err != nil:
	case !r.Cloned:
		s.warm(r)
	case !s.isInUse(r.ID):
		err = s.fetch(r, place) // with the URL's login, which is not stored
	}
	return r, err
}

// describe returns the repository at a place, or what is wrong with that.
func describe(ctx context.Context, place string) (state.Repo, error) {
	switch {
	case place == "":
		return state.Repo{}, errors.New("give the path of a folder, or a git URL")
	case forge.IsGitURL(place):
		if _, err := forge.New(ctx, forge.Config{Repo: place}); err != nil { // it only checks the URL
			return state.Repo{}, err
		}
		url := forge.Redact(place)
		name := path.Base(strings.ReplaceAll(strings.TrimRight(url, "/"), ":", "/"))
		return state.Repo{Name: strings.TrimSuffix(name, ".git"), Source: url, Cloned: true}, nil
	case !hostfs.Exists(place) && (strings.Contains(place, "://") || strings.Contains(place, "::")):
		return state.Repo{}, errors.New("that kind of URL is not cloned: use https://, http://, ssh://, git://, file:// or git@HOST:PATH")
	}
	if home, err := os.UserHomeDir(); err == nil && strings.HasPrefix(place+"/", "~/") {
		place = home + place[1:]
	}
	dir := hostfs.Resolve(place)
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return state.Repo{}, fmt.Errorf("there is no folder %s on the machine that runs the workspace", dir)
	}
	switch inside, err := hostgit.InClone(dir).Line(ctx, "rev-parse", "--is-inside-work-tree"); {
	case err != nil:
		return state.Repo{}, fmt.Errorf("git cannot read %s (%w). If it is no repository yet, run git init there", dir, err)
	case inside != "true":
		return state.Repo{}, fmt.Errorf("%s has no files checked out: name the work tree, or clone it as file://%[1]s", dir)
	}
	return state.Repo{Name: filepath.Base(dir), Source: dir, Ready: true}, nil
}

// Update fetches the latest commits of a cloned repository, or tries its clone again.
func (s *Service) Update(id int64) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	r, err := s.idleRepo(id)
	if err != nil || !r.Cloned {
		return err
	}
	return s.fetch(r, r.Source)
}

// fetch starts to clone or update r from a URL. The caller holds s.mu.
func (s *Service) fetch(r state.Repo, url string) error {
	if s.life.Err() != nil {
		return errClosed
	}
	if s.fetches[r.ID] != nil {
		return nil
	}
	if len(s.fetches) >= maxFetches {
		return fmt.Errorf("%d repositories are being fetched already: try again when one is done", maxFetches)
	}
	r.Fetching, r.Problem, r.Notes = true, "", nil
	if err := s.DB.SaveRepo(r); err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(s.life)
	s.fetches[r.ID] = cancel
	s.work.Go(func() {
		defer cancel()
		failure := s.download(ctx, r, forge.Config{Repo: url, Getenv: s.config.Getenv, Notify: func(note string) { r.Notes = append(r.Notes, note) }})
		s.fetched(r, failure)
	})
	return nil
}

func (s *Service) download(ctx context.Context, r state.Repo, config forge.Config) error {
	client, err := forge.New(ctx, config)
	if err != nil {
		return err
	}
	if r.Ready && hostfs.Exists(s.Dir(r), ".git") {
		return client.Update(ctx, s.Dir(r))
	}
	if err := hostfs.RemoveAll(s.clones(r)); err != nil { // what a killed clone has left
		return err
	}
	if err := os.MkdirAll(s.clones(r), 0o700); err != nil {
		return err
	}
	return client.Clone(ctx, s.Dir(r))
}

const fetchInterrupted = "The workspace was shut down before git had finished."

// fetched records how a fetch has ended. If that fails, the next start finds it interrupted.
func (s *Service) fetched(done state.Repo, failure error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.fetches, done.ID)
	r, err := s.DB.Repo(done.ID)
	if errors.Is(err, state.ErrNotFound) { // it was removed meanwhile
		_ = hostfs.RemoveAll(s.clones(done))
	}
	if err != nil {
		return
	}
	r.Fetching, r.Ready, r.Notes = false, r.Ready || failure == nil, done.Notes
	switch {
	case failure == nil:
		s.warm(r)
	case s.life.Err() != nil:
		r.Problem = fetchInterrupted
	default:
		r.Problem = Explain(failure)
	}
	_ = s.DB.SaveRepo(r)
}

func (s *Service) recoverRepos() error {
	all, err := s.DB.Repos()
	for _, r := range all {
		if r.Fetching {
			r.Fetching, r.Problem = false, fetchInterrupted
			err = errors.Join(err, s.DB.SaveRepo(r))
		}
	}
	return err
}

// SetTests says how a repository is tested from its next round on.
func (s *Service) SetTests(id int64, tests state.Tests) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	r, err := s.DB.Repo(id)
	if err != nil {
		return err
	}
	r.Tests = tests
	return s.DB.SaveRepo(r)
}

// Remove forgets a repository and deletes its clone. A user's own folder is not touched.
func (s *Service) Remove(id int64) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	r, err := s.idleRepo(id)
	if err == nil {
		err = s.DB.DeleteRepo(id)
	}
	switch cancel := s.fetches[id]; {
	case err != nil || !r.Cloned:
		return err
	case cancel != nil:
		cancel() // the fetch deletes it, once git has stopped
		return nil
	}
	return hostfs.RemoveAll(s.clones(r))
}

// idleRepo returns a repository unless a job is at work on it.
func (s *Service) idleRepo(id int64) (state.Repo, error) {
	if s.isInUse(id) {
		return state.Repo{}, errors.New("a job is running on this repository: stop it first, or wait for it to finish")
	}
	return s.DB.Repo(id)
}

func (s *Service) isInUse(repo int64) bool {
	for _, r := range s.runs {
		if r.repo.ID == repo {
			return true
		}
	}
	return slices.Contains(slices.Collect(maps.Values(s.delivering)), repo)
}

// readyRepo returns a repository whose files can be worked on.
func (s *Service) readyRepo(id int64) (state.Repo, error) {
	switch r, err := s.DB.Repo(id); {
	case errors.Is(err, state.ErrNotFound):
		return r, errors.New("the repository has been removed from the workspace: import it again")
	case err != nil:
		return r, err
	case r.Fetching:
		return r, errors.New("the repository is being fetched: try again when that is done")
	case !r.Ready:
		return r, errors.New("the repository has not been cloned: its page says why")
	default:
		return r, s.checkFolder(r)
	}
}

func (s *Service) checkFolder(r state.Repo) error {
	if !hostfs.Exists(s.Dir(r)) {
		return fmt.Errorf("the folder %s is gone: put it back, or import the repository from where it is now and start a new job", s.Dir(r))
	}
	return nil
}

// Tree opens the code of a repository that is ready. The caller closes it.
func (s *Service) Tree(ctx context.Context, r state.Repo) (source.Tree, error) {
	if err := s.checkFolder(r); err != nil {
		return source.Tree{}, err
	}
	return source.Open(ctx, s.Dir(r))
}
