package mine

// This file reads a clone's commits. It uses only git's plumbing, which neither the
// user's settings nor the repository's attributes can make run a program.

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/samber/lo"

	"github.com/agentsmith/agentsmith/internal/hostfs"
	"github.com/agentsmith/agentsmith/internal/hostgit"
)

// A commit is one of the history.
type commit struct {
	id      string
	parents []string
	written time.Time // by its author, which is the earliest that its fix was known
	message string
	// mainline reports that the first parents from HEAD lead to it.
	mainline bool
}

func (c *commit) subject() string {
	subject, _, _ := strings.Cut(strings.TrimSpace(c.message), "\n")
	return subject
}

// A history is the commits that lead to a clone's HEAD. It is not safe for concurrent use.
type history struct {
	dir     string
	shallow bool
	since   time.Time
	head    *commit
	commits []*commit // since that date, the newest first
	byID    map[string]*commit
	// scratch is a repository that borrows the clone's objects, and takes those that mining makes.
	scratch hostgit.Git
}

func readHistory(ctx context.Context, dir string, since time.Time) (*history, error) {
	h := &history{since: since, byID: map[string]*commit{}}
	var err error
	h.dir, err = filepath.Abs(dir)
	if err == nil {
		_, err = os.Stat(h.dir)
	}
	if err != nil {
		return nil, err
	}
	git := hostgit.InClone(h.dir)
	about, err := git.Line(ctx, "rev-parse", "--is-shallow-repository", "--path-format=absolute", "--git-path", "objects")
	if err != nil {
		return nil, fmt.Errorf("%s: %w", dir, err)
	}
	if !hostgit.IsClone(h.dir) {
		return nil, fmt.Errorf("%s is not the top directory of its repository: name that, and begin the test command with cd", dir)
	}
	if _, err := git.Line(ctx, "rev-parse", "--verify", "HEAD^{commit}"); err != nil {
		return nil, fmt.Errorf("%s has no commit at HEAD: %w", dir, err)
	}
	shallow, objects, _ := strings.Cut(about, "\n")
	h.shallow = shallow == "true"
	if err := h.list(ctx, git); err != nil {
		return nil, fmt.Errorf("reading the history of %s: %w", dir, err)
	}
	if err := h.makeScratch(ctx, objects); err != nil {
		h.close()
		return nil, err
	}
	return h, nil
}

func (h *history) list(ctx context.Context, git hostgit.Git) error {
	entries, err := git.List(ctx, "", "rev-list", "--date-order", "--encoding=UTF-8", "--format=%at %P%n%B%x00", "HEAD", "--")
	if err != nil {
		return err
	}
	for _, entry := range entries {
		header, rest, _ := strings.Cut(strings.TrimPrefix(strings.TrimSpace(entry), "commit "), "\n")
		about, message, _ := strings.Cut(rest, "\n")
		date, parents, _ := strings.Cut(about, " ")
		seconds, _ := strconv.ParseUint(date, 10, 32) // a date that makes no sense becomes 1970 or 2106
		c := &commit{id: header, parents: strings.Fields(parents), written: time.Unix(int64(seconds), 0).UTC(), message: message}
		h.byID[c.id] = c
		if h.head == nil {
			h.head = c
		}
		if !c.written.Before(h.since) {
			h.commits = append(h.commits, c)
		}
	}
	if h.head == nil {
		return errors.New("git lists no commit")
	}
	for c := h.head; c != nil; c = h.byID[firstOf(c.parents)] {
		c.mainline = true
	}
	return nil
}

func (h *history) makeScratch(ctx context.Context, objects string) error {
	dir, err := os.MkdirTemp("", "mine-")
	if err != nil {
		return err
	}
	h.scratch = hostgit.Plain(dir, "GIT_ATTR_NOSYSTEM=1")
	h.scratch.Settings = []string{"core.attributesFile=" + os.DevNull}
	if _, err := h.scratch.Line(ctx, "init", "-q", "--template="); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, ".git", "objects", "info", "alternates"), []byte(objects+"\n"), 0o600)
}

func (h *history) close() { _ = hostfs.RemoveAll(h.scratch.Dir) }

func (h *history) has(id string) bool { return h.byID[id] != nil }

// scripts returns those of HEAD's package.json, if it has one that can be read.
func (h *history) scripts(ctx context.Context) map[string]string {
	var manifest struct{ Scripts map[string]string }
	text, _ := h.scratch.Run(ctx, "", "cat-file", "blob", h.head.id+":package.json")
	_ = json.Unmarshal([]byte(strings.TrimPrefix(text, "\ufeff")), &manifest)
	return manifest.Scripts
}

// branch returns the commits other than merges that a merge brings in, the oldest first.
func (h *history) branch(ctx context.Context, merge *commit) (commits []*commit, err error) {
	ids, err := hostgit.InClone(h.dir).Line(ctx, "rev-list", "--no-merges", "--reverse", merge.parents[0]+".."+merge.id, "--")
	for id := range strings.FieldsSeq(ids) {
		if c := h.byID[id]; c != nil {
			commits = append(commits, c)
		}
	}
	return commits, err
}

// incomplete reports whether the clone lacks a file or a folder of c or of its first parent,
// or for a merge of its branch, as a clone that was made with a filter does.
func (h *history) incomplete(ctx context.Context, c *commit) bool {
	ids := []string{c.id, c.parents[0]}
	if len(c.parents) > 1 {
		branch, _ := h.branch(ctx, c) // the caller has met any error of this
		for _, each := range branch {
			ids = append(ids, each.id)
		}
	}
	missing, _ := h.scratch.Run(ctx, strings.Join(ids, "\n")+"\n", "rev-list", "--objects", "--no-walk", "--quiet", "--missing=print", "--stdin")
	return strings.HasPrefix(missing, "?")
}

// lacks returns those of some words that no text file of a commit has.
func (h *history) lacks(ctx context.Context, commit string, words []string) ([]string, error) {
	if len(words) == 0 {
		return nil, nil
	}
	found, err := h.scratch.Run(ctx, strings.Join(words, "\n"), "grep", "-I", "-h", "-o", "-w", "-F", "-f", "-", commit, "--")
	if exit, ok := errors.AsType[*exec.ExitError](err); err != nil && (!ok || exit.ExitCode() != 1) { // which means none
		return nil, err
	}
	return lo.Without(words, strings.Fields(found)...), nil
}
