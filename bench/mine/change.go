package mine

// This file splits a commit into its fix and its tests.

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/agentsmith/agentsmith/bench/internal/mined"
	"github.com/agentsmith/agentsmith/internal/clip"
	"github.com/agentsmith/agentsmith/internal/hostgit"
)

const (
	maxFiles = 100
	maxPatch = 1 << 20
)

var errTooLarge = errors.New("the patch is too large")

// A change is a commit as two patches, each of which applies to its first parent.
type change struct {
	patch, testPatch string
	// messages are the commit's, and for a merge those of its branch too.
	messages []string
	written  time.Time
}

// An edit gives a path a mode and a content. The mode of a deleted one is all zeros.
type edit struct{ path, mode, blob string }

func (e edit) isFile() bool { return strings.HasPrefix(e.mode, "100") }

// changeOf returns a commit's change, or the reason why it cannot be a task.
func (h *history) changeOf(ctx context.Context, c *commit) (change, Reason, error) {
	ch := change{messages: []string{c.message}, written: c.written}
	if len(c.parents) > 1 {
		if stands, err := h.addBranch(ctx, c, &ch); err != nil || !stands {
			return ch, Merge, err
		}
	}
	fix, tests, reason, err := h.split(ctx, c)
	if err != nil || reason != "" {
		return ch, reason, err
	}
	ch.patch, err = h.diff(ctx, c.parents[0], fix)
	if err == nil {
		ch.testPatch, err = h.diff(ctx, c.parents[0], tests)
	}
	if errors.Is(err, errTooLarge) || len(ch.patch)+len(ch.testPatch) > maxPatch {
		return change{}, TooLarge, nil
	}
	return ch, "", err
}

// addBranch reports whether a merge stands for its branch, and adds that to ch. It
// does if the branch has its fix and its tests in separate commits, so that none of
// them can be a task. Otherwise the one fix would be two tasks.
func (h *history) addBranch(ctx context.Context, merge *commit, ch *change) (stands bool, err error) {
	if !merge.mainline || len(merge.parents) > 2 {
		return false, nil
	}
	branch, err := h.branch(ctx, merge)
	if err != nil || len(branch) < 2 {
		return false, err
	}
	for _, c := range branch {
		if _, _, reason, err := h.split(ctx, c); err != nil || reason == "" || c.written.Before(h.since) {
			return false, err
		}
		ch.messages = append(ch.messages, c.message)
		if c.written.Before(ch.written) {
			ch.written = c.written
		}
	}
	return true, nil
}

// split sorts what a commit does to each file into the fix and the tests.
func (h *history) split(ctx context.Context, c *commit) (fix, tests []edit, _ Reason, _ error) {
	if len(c.parents) == 0 {
		return nil, nil, NoParent, nil
	}
	fields, err := h.scratch.List(ctx, "", "diff-tree", "-r", "-z", "--raw", "--no-renames", "--ignore-submodules", c.parents[0], c.id)
	if err != nil {
		return nil, nil, "", err
	}
	if len(fields) > 2*maxFiles {
		return nil, nil, TooLarge, nil
	}
	for pair := range slices.Chunk(fields, 2) {
		about := strings.Fields(strings.TrimPrefix(pair[0], ":")) // two modes, two blobs and a letter
		old, now := edit{pair[1], about[0], about[2]}, edit{pair[1], about[1], about[3]}
		switch {
		case mined.IsTest(now.path):
			tests = append(tests, now)
		case mined.HoldsBoth(now.path) && now.isFile():
			code, own, err := h.splitFile(ctx, old, now)
			if err != nil {
				return nil, nil, "", err
			}
			fix, tests = append(fix, code...), append(tests, own...)
		default:
			fix = append(fix, now)
		}
	}
	switch {
	case !slices.ContainsFunc(fix, func(e edit) bool { return mined.IsCode(e.path) }):
		return nil, nil, NoCode, nil
	case len(tests) == 0:
		return nil, nil, NoTests, nil
	}
	return fix, tests, "", nil
}

// splitFile returns the edit of a file's code and that of its tests, where there is one.
// The tests in a new file are dropped, since a solution need not have that file.
func (h *history) splitFile(ctx context.Context, old, now edit) (code, tests []edit, err error) {
	// git runs a command, unless one has failed.
	git := func(stdin string, args ...string) (output string) {
		if err == nil {
			output, err = h.scratch.Run(ctx, stdin, args...)
		}
		return output
	}
	before, after := "", git("", "cat-file", "blob", now.blob)
	if old.isFile() {
		before = git("", "cat-file", "blob", old.blob)
	}
	store := func(mode, text string) []edit {
		return []edit{{now.path, mode, strings.TrimSpace(git(text, "hash-object", "-w", "--stdin"))}}
	}
	if text := mined.WithTests(after, before); text != before || !old.isFile() {
		code = store(now.mode, text)
	}
	if text := mined.WithTests(before, after); text != before && old.isFile() {
		tests = store(old.mode, text)
	}
	return code, tests, err
}

// diff returns the patch that makes some edits to a commit.
func (h *history) diff(ctx context.Context, base string, edits []edit) (string, error) {
	var entries []string
	for _, e := range edits {
		entries = append(entries, fmt.Sprintf("%s %s\t%s", e.mode, e.blob, e.path))
	}
	if _, err := h.scratch.Run(ctx, "", "read-tree", base); err != nil {
		return "", err
	}
	if _, err := h.scratch.Run(ctx, hostgit.NulEnded(entries), "update-index", "-z", "--index-info"); err != nil {
		return "", err
	}
	tree, err := h.scratch.Line(ctx, "write-tree")
	if err != nil {
		return "", err
	}
	text, err := h.diffTrees(ctx, base, tree, "")
	if err != nil || utf8.ValidString(text) {
		return text, err
	}
	// JSON holds only UTF-8, so a file in another encoding is given as a binary one.
	binary, err := h.diffTrees(ctx, base, tree, "* -diff\n")
	const start = "\ndiff --git "
	files, encoded := strings.Split(text, start), strings.Split(binary, start)
	for i := range min(len(files), len(encoded)) {
		if !utf8.ValidString(files[i]) {
			files[i] = encoded[i]
		}
	}
	return strings.Join(files, start), err
}

// diffTrees compares two trees under attributes of ours, which outrank the repository's.
func (h *history) diffTrees(ctx context.Context, from, to, attributes string) (string, error) {
	info := filepath.Join(h.scratch.Dir, ".git", "info")
	if err := errors.Join(os.MkdirAll(info, 0o700), os.WriteFile(filepath.Join(info, "attributes"), []byte("* !diff\n"+attributes), 0o600)); err != nil {
		return "", err
	}
	out := clip.Buffer{Head: maxPatch, Err: errTooLarge}
	var stderr strings.Builder
	cmd := h.scratch.Command(ctx, "diff-tree", "-r", "-p", "-M", "--binary", from, to)
	cmd.Stdout, cmd.Stderr = &out, &stderr
	switch err := cmd.Run(); {
	case out.Cut():
		return "", errTooLarge
	case err != nil:
		return "", fmt.Errorf("git diff-tree: %w: %s", err, strings.TrimSpace(stderr.String()))
	}
	return string(out.Bytes()), nil
}
