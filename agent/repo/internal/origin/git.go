package origin

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
)

// A git runs the host's git in one directory, without hooks.
type git struct {
	dir      string
	env      []string
	settings []string // as for git -c
}

func (g git) with(env ...string) git {
	g.env = slices.Concat(g.env, env)
	return g
}

func (g git) run(ctx context.Context, stdin string, args ...string) (string, error) {
	var stdout, stderr bytes.Buffer
	// A hook's path can be relative, and so lie in a tree that a model has patched.
	options := []string{"-c", "core.hooksPath=" + os.DevNull}
	for _, setting := range g.settings {
		options = append(options, "-c", setting)
	}
	cmd := exec.CommandContext(ctx, "git", append(options, args...)...)
	cmd.Dir, cmd.Stdin, cmd.Stdout, cmd.Stderr = g.dir, strings.NewReader(stdin), &stdout, &stderr
	cmd.Env = slices.Concat(slices.DeleteFunc(cmd.Environ(), redirects), []string{"GIT_OPTIONAL_LOCKS=0"}, g.env)
	switch err := cmd.Run(); {
	case err == nil:
		return stdout.String(), nil
	case ctx.Err() != nil:
		return "", ctx.Err()
	case stderr.Len() > 0:
		return "", errors.New(strings.TrimPrefix(strings.TrimSpace(stderr.String()), "fatal: "))
	default:
		return "", fmt.Errorf("git %s: %w", args[0], err)
	}
}

// line returns a command's one line of output.
func (g git) line(ctx context.Context, args ...string) (string, error) {
	output, err := g.run(ctx, "", args...)
	return strings.TrimRight(output, "\r\n"), err
}

// list returns the records of a command that ends each with NUL.
func (g git) list(ctx context.Context, stdin string, args ...string) ([]string, error) {
	output, err := g.run(ctx, stdin, args...)
	records := strings.Split(output, "\x00")
	return records[:len(records)-1], err
}

func nulEnded(names []string) string {
	if len(names) == 0 {
		return ""
	}
	return strings.Join(names, "\x00") + "\x00"
}

// redirects reports whether an environment entry, as a git hook inherits them,
// would point git at another repository.
func redirects(entry string) bool {
	name, _, _ := strings.Cut(entry, "=")
	return slices.Contains([]string{"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY", "GIT_PREFIX"}, name)
}

// scratch returns a git with an index of its own, filled from a commit, and
// with workTree in place of the user's. An empty workTree is a new directory.
func (r *Repository) scratch(ctx context.Context, workTree string) (g git, remove func(), err error) {
	dir, err := os.MkdirTemp("", "index-")
	if err != nil {
		return g, nil, err
	}
	remove = func() { _ = os.RemoveAll(dir) }
	if workTree == "" {
		workTree = dir + "/tree"
		err = os.Mkdir(workTree, 0o700)
	}
	g = git{dir: workTree, env: []string{"GIT_DIR=" + r.gitDir, "GIT_WORK_TREE=" + workTree, "GIT_INDEX_FILE=" + dir + "/index"}}
	g.settings = []string{"core.fsmonitor=", "core.splitIndex=false", "core.sparseCheckout=false"}
	if err == nil {
		_, err = g.run(ctx, "", "read-tree", r.head)
	}
	if err != nil {
		remove()
	}
	return g, remove, err
}
