package jobs

// This file hands a reviewed patch over, as a branch or as a pull request.

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/agentsmith/agentsmith/agent/repo"
	"github.com/agentsmith/agentsmith/agent/repo/forge"
	"github.com/agentsmith/agentsmith/bench/web/internal/state"
	"github.com/agentsmith/agentsmith/internal/show"
)

// A delivery is one attempt to hand a round's patch over.
type delivery struct {
	*Service
	job   state.Job
	round state.Round
	repo  state.Repo
}

// deliver lets do have a job to itself. It does not end with a request, since a push that is
// given up halfway would leave a branch without its pull request.
func (s *Service) deliver(id int64, round int, do func(context.Context, *delivery) error) error {
	d, err := s.reserve(id, round)
	if err != nil {
		return err
	}
	defer s.work.Done()
	defer func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.delivering, id)
	}()
	ctx, cancel := context.WithTimeout(s.life, 5*time.Minute)
	defer cancel()
	return do(ctx, d)
}

func (s *Service) reserve(id int64, round int) (_ *delivery, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	d := &delivery{Service: s}
	d.job, err = s.idleJob(id)
	if err != nil {
		return nil, err
	}
	d.round, err = s.DB.Round(id, round)
	switch {
	case err != nil:
		return nil, err
	case d.job.IsProject() || !d.round.Status.Finished():
		return nil, errors.New("this round has no finished patch: continue the job, or download the patch as it is")
	case d.round.Review.Base == "":
		return nil, errors.New(d.round.Review.NoBase)
	}
	d.repo, err = s.readyRepo(d.job.Repo)
	if err != nil {
		return nil, err
	}
	s.delivering[id] = d.repo.ID
	s.work.Add(1)
	return d, nil
}

// commit commits the patch, as a revision of an earlier commit if there is one.
func (d *delivery) commit(ctx context.Context, c repo.Commit, earlier *state.Delivery) (_ state.Delivery, err error) {
	made := state.Delivery{Round: d.round.Number, Branch: c.Branch, Base: d.round.Review.Base, Applied: len(d.round.Applied)}
	c.Patch = d.round.Patch
	if earlier != nil {
		// A revision replaces the earlier patch, or else was made with that very commit checked out.
		if earlier.Applied != made.Applied && earlier.Commit != made.Base {
			return made, fmt.Errorf("the branch %s has the patch of round %d. You applied a patch to your files between the two rounds, so this patch cannot replace that one: download it, or commit it to a new branch",
				earlier.Branch, earlier.Round)
		}
		c.Revises, c.RevisedBase = earlier.Commit, earlier.Base
	}
	made.Commit, err = repo.CommitOn(ctx, d.Dir(d.repo), made.Base, c)
	return made, err
}

func (d *delivery) save() error { return d.DB.Save(state.Change{Job: d.job}) }

// Branch commits a round's patch to a new branch, or as a further commit to the one that the job has made.
func (s *Service) Branch(id int64, round int, name string) error {
	name = strings.TrimSpace(name)
	if name == "" {
		return errors.New("name the branch")
	}
	return s.deliver(id, round, func(ctx context.Context, d *delivery) error {
		var earlier *state.Delivery
		if d.job.Branch != nil && d.job.Branch.Branch == name {
			earlier = d.job.Branch
		}
		made, err := d.commit(ctx, repo.Commit{Branch: name, Message: d.round.Review.Message}, earlier)
		if err != nil {
			return err
		}
		d.job.Branch = &made
		return d.save()
	})
}

// Propose pushes a round's patch and opens a pull request, or adds it to the one that the job has opened.
func (s *Service) Propose(id int64, round int) error {
	return s.deliver(id, round, func(ctx context.Context, d *delivery) error { return d.propose(ctx) })
}

func (d *delivery) propose(ctx context.Context) error {
	target, err := d.target(ctx)
	if err != nil {
		return err
	}
	var earlier *state.Delivery
	if target.Open != nil {
		i := slices.IndexFunc(d.job.Pushed, func(p state.Delivery) bool { return p.Commit == target.Tip })
		if i < 0 {
			return fmt.Errorf("the issue has a pull request with commits that this job did not make, so nothing was pushed. Close %s first, or download the patch", target.Open.URL)
		}
		earlier = &d.job.Pushed[i]
	}
	review := d.round.Review
	made, err := d.commit(ctx, repo.Commit{Message: forge.Defuse(review.Message)}, earlier)
	if err != nil {
		return err
	}
	made.Branch = target.Branch
	d.job.Pushed = append(d.job.Pushed, made)
	if err := d.save(); err != nil { // first, since a push can succeed where the rest fails
		return err
	}
	description := forge.Description{
		Title: review.Subject, Cause: review.Cause, Change: review.Change, Command: review.Command, Tests: review.Evidence,
		Cost:  show.Total(d.job.Usage, d.job.Steps),
		Draft: !review.Proven,
	}
	if d.round.Status != state.Accepted {
		description.Why = d.round.Verdict
	}
	pull, err := target.Publish(ctx, d.Dir(d.repo), made.Commit, description)
	if pull.URL != "" && !errors.Is(err, forge.ErrRaced) {
		d.job.PullRequest, d.job.Proposed = &pull, 0 // after an error it may have either patch
	}
	if err == nil {
		d.job.Proposed = d.round.Number
	}
	return errors.Join(err, d.save())
}

func (d *delivery) target(ctx context.Context) (*forge.Target, error) {
	task, err := d.DB.Task(d.job.ID)
	if err != nil {
		return nil, err
	}
	client, err := forge.New(ctx, forge.Config{Repo: d.repo.Source, Issue: task.URL, PullRequest: true, Getenv: d.config.Getenv})
	if err != nil {
		return nil, err
	}
	return client.Prepare(ctx, forge.Work{Dir: d.Dir(d.repo), Start: d.round.Review.Base, Text: task.Text})
}
