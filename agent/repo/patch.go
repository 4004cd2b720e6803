package repo

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/internal/clip"
)

// changes is the difference between the workspace and its starting tree.
type changes struct {
	Patch   string
	Files   []string // that the patch touches
	Omitted []string // changes that it leaves out, each with the reason
}

func (r *Repo) changes(ctx context.Context) (changes, error) {
	r.changing.Lock()
	defer r.changing.Unlock()
	return call[changes](ctx, r, "patch", map[string]string{"subdir": r.subdir})
}

// Patch returns the changes since [Open] as input for git apply, having checked
// that they apply to the starting tree. It is empty if there are none.
//
// New and deleted files are in it; ignored files and the products of builds and
// tests are not. It is always UTF-8: a change to other text is a binary hunk.
//
// To collect the patch of a run that ran out of time, pass a fresh context.
func (r *Repo) Patch(ctx context.Context) (string, error) {
	c, err := r.changes(ctx)
	if err != nil {
		return "", fmt.Errorf("repo: collecting the patch: %w", err)
	}
	return c.Patch, nil
}

// Check is an [agent.Task.Check] that replaces the model's answer with the
// patch, and refuses it if there is none. It runs no tests.
func (r *Repo) Check(ctx context.Context, _ agent.Value) (agent.Value, error) {
	c, err := r.nonEmptyChanges(ctx)
	if err != nil {
		return nil, err
	}
	return text(c.Patch), nil
}

func (r *Repo) nonEmptyChanges(ctx context.Context) (changes, error) {
	c, err := r.changes(ctx)
	if err == nil && c.Patch == "" {
		err = errors.New(joinLines("no file is changed. Code in a reply changes none: edit the files with a tool, then answer again.", c.omissions()))
	}
	return c, err
}

// getPatch never cuts the patch, which a caller may apply. Git skips the
// remarks before it.
func (r *Repo) getPatch(ctx context.Context, _ struct{}) (string, error) {
	c, err := r.changes(ctx)
	return c.omissions() + c.Patch, err
}

func (c changes) omissions() string {
	if len(c.Omitted) == 0 {
		return ""
	}
	return "# Left out of the patch: " + clip.Line(some(c.Omitted), 1000) + "\n"
}

// some names the first few of a list.
func some(names []string) string { return first(names, 8) }

func first(names []string, few int) string {
	if len(names) > few {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:few], ", "), len(names)-few)
	}
	return strings.Join(names, ", ")
}
