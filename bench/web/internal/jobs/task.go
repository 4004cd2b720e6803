package jobs

// This file makes jobs: from an issue, with its suspects, and from a specification.

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/agentsmith/agentsmith/agent/locate"
	"github.com/agentsmith/agentsmith/agent/repo/forge"
	"github.com/agentsmith/agentsmith/bench/web/internal/source"
	"github.com/agentsmith/agentsmith/bench/web/internal/state"
	"github.com/agentsmith/agentsmith/internal/clip"
)

const (
	maxIssue = 1 << 20
	maxSpec  = 256 << 10
	// excerptLines is how much of a suspect's code is kept.
	excerptLines = 40
)

// Locate makes a job of an issue, or of its URL, and finds the suspects. It needs no model and no sandbox.
func (s *Service) Locate(ctx context.Context, repo int64, issue string) (state.Job, error) {
	r, err := s.readyRepo(repo)
	if err != nil {
		return state.Job{}, err
	}
	task := state.Task{Text: strings.TrimSpace(issue)}
	switch {
	case task.Text == "":
		err = errors.New("the issue is empty: describe the fault, or paste the issue's URL")
	case len(task.Text) > maxIssue:
		err = errors.New("the issue has more than 1 MiB: shorten its logs")
	case strings.Trim(task.Text, "#0123456789") == "":
		err = errors.New("a number is not enough: paste the issue's whole URL, or its text")
	case forge.IsIssueURL(task.Text):
		task, err = s.readIssue(ctx, r, task.Text)
	}
	if err != nil {
		return state.Job{}, err
	}
	if err := s.addSuspects(ctx, r, &task); ctx.Err() != nil {
		return state.Job{}, ctx.Err()
	} else if err != nil { // it can be repaired all the same
		task.Notes = append(task.Notes, sentence("there are no suspects: "+err.Error()))
	}
	job := newJob(task)
	job.Repo, job.RepoName = r.ID, r.Name
	err = s.DB.AddJob(&job, task)
	return job, err
}

func newJob(task state.Task) state.Job {
	title, _, _ := strings.Cut(strings.TrimLeft(task.Text, "# \n"), "\n")
	return state.Job{Title: clip.Line(title, 120), Created: time.Now(), Status: state.Located}
}

func (s *Service) readIssue(ctx context.Context, r state.Repo, url string) (task state.Task, err error) {
	ctx, cancel := context.WithTimeoutCause(ctx, time.Minute, errors.New("the forge has not answered for a minute: paste the issue's text instead"))
	defer cancel()
	client, err := forge.New(ctx, forge.Config{Repo: r.Source, Issue: url, Getenv: s.config.Getenv})
	if err != nil {
		return task, err
	}
	issue, err := client.Issue(ctx)
	if ctx.Err() != nil {
		return task, context.Cause(ctx)
	}
	task.Text, task.URL = issue.Text, issue.URL
	if issue.Closed {
		task.Notes = []string{"The issue is closed."}
	}
	return task, err
}

func (s *Service) addSuspects(ctx context.Context, r state.Repo, task *state.Task) error {
	tree, err := s.Tree(ctx, r)
	if err != nil {
		return err
	}
	defer tree.Close()
	history, _ := locate.ReadHistory(ctx, s.Dir(r), "HEAD") // a folder without one is ranked all the same
	index, err := s.index(ctx, tree, history)
	if err != nil {
		return err
	}
	found, err := locate.Locator{}.Locate(ctx, index, task.Text)
	task.Files, task.Notes = found.Files, append(task.Notes, found.Warnings...)
	for _, hit := range found.Symbols {
		text, _ := tree.Text(hit.Path) // one that is too large is listed without its code
		task.Suspects = append(task.Suspects, state.Suspect{Hit: hit, Code: excerpt(text, hit.StartLine, hit.EndLine)})
	}
	return err
}

// excerpt returns the first of the lines from first to last.
func excerpt(text string, first, last int) string {
	lines := strings.SplitAfter(text, "\n")
	last = min(last, first-1+excerptLines, len(lines))
	return clip.Middle(strings.Join(lines[min(max(first-1, 0), last):last], ""), 16<<10)
}

func (s *Service) index(ctx context.Context, tree source.Tree, history *locate.History) (*locate.Index, error) {
	select {
	case s.indexing <- struct{}{}:
		defer func() { <-s.indexing }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	return locate.Build(ctx, tree.FS, locate.Options{Cache: &s.parsed, History: history, NoIgnore: true})
}

// warm parses a repository in the background, while its user looks for the issue. The caller holds s.mu.
func (s *Service) warm(r state.Repo) {
	if s.life.Err() != nil {
		return
	}
	s.work.Go(func() {
		if tree, err := s.Tree(s.life, r); err == nil {
			defer tree.Close()
			_, _ = s.index(s.life, tree, nil) // the first issue reports a fault
		}
	})
}

// Generate makes a job of a specification, and queues its first round.
func (s *Service) Generate(spec string, request state.Request) (state.Job, error) {
	task := state.Task{Text: strings.TrimSpace(spec)}
	switch {
	case task.Text == "":
		return state.Job{}, errors.New("the specification is empty: say what the project is to do")
	case len(task.Text) > maxSpec:
		return state.Job{}, fmt.Errorf("the specification has more than %d KiB: shorten it", maxSpec>>10)
	}
	job := newJob(task)
	if err := s.DB.AddJob(&job, task); err != nil {
		return job, err
	}
	if err := s.Start(job.ID, 1, request); err != nil {
		return job, errors.Join(err, s.DB.DeleteJob(job.ID))
	}
	return job, nil
}

// Delete removes a job that is not at work. What it has spent still counts against the cap.
func (s *Service) Delete(id int64) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if _, err := s.idleJob(id); err != nil {
		return err
	}
	return s.DB.DeleteJob(id)
}
