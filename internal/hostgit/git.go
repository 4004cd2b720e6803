// Package hostgit asks the host's git about a user's directory, in ways that run
// nothing which the directory holds.
package hostgit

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

// A Git runs git in one directory, without hooks.
type Git struct {
	Dir      string
	Env      []string
	Settings []string // as for git -c
}

// With returns g with more environment entries.
func (g Git) With(env ...string) Git {
	g.Env = slices.Concat(g.Env, env)
	return g
}

// Run returns a command's output, or what it said as the error.
func (g Git) Run(ctx context.Context, stdin string, args ...string) (string, error) {
	var stdout, stderr bytes.Buffer
	// A hook's path can be relative, and so lie in a tree that a model has patched.
	// A clone can hold a folder that passes for a bare repository, with settings of its own.
	options := []string{"-c", "core.hooksPath=" + os.DevNull, "-c", "core.fsmonitor=", "-c", "safe.bareRepository=explicit"}
	for _, setting := range g.Settings {
		options = append(options, "-c", setting)
	}
	cmd := exec.CommandContext(ctx, "git", append(options, args...)...)
	cmd.Dir, cmd.Stdin, cmd.Stdout, cmd.Stderr = g.Dir, strings.NewReader(stdin), &stdout, &stderr
	cmd.Env = slices.Concat(slices.DeleteFunc(cmd.Environ(), redirects), []string{"GIT_OPTIONAL_LOCKS=0"}, g.Env)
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

// Line returns a command's one line of output.
func (g Git) Line(ctx context.Context, args ...string) (string, error) {
	output, err := g.Run(ctx, "", args...)
	return strings.TrimRight(output, "\r\n"), err
}

// List returns the records of a command that ends each with NUL.
func (g Git) List(ctx context.Context, stdin string, args ...string) ([]string, error) {
	output, err := g.Run(ctx, stdin, args...)
	records := strings.Split(output, "\x00")
	return records[:len(records)-1], err
}

// NulEnded returns names as input for a command with -z.
func NulEnded(names []string) string {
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
