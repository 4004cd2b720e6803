// Package hostgit is the one place that starts git on the host. It runs git in
// ways that execute nothing which a repository holds, and it asks git what a
// user's directory ignores and which of its files are hooks.
package hostgit

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
)

// A Git runs git in one directory, without hooks. The user's own settings and
// environment apply, so a clone or a fetch has their credentials and proxies.
type Git struct {
	Dir      string   // "" is the current directory
	Env      []string // added to the process's
	Settings []string // as for git -c
}

// InClone returns a Git for a clone that the user has named, which may be bare.
// Any other Git refuses a bare repository that it comes upon.
func InClone(dir string) Git {
	return Git{Dir: dir, Settings: []string{"safe.bareRepository=all"}}
}

// Plain returns a Git for a repository that this program makes, where none of the
// user's settings apply and no housekeeping is left running.
func Plain(dir string, env ...string) Git {
	return Git{Dir: dir, Env: append([]string{
		"GIT_CONFIG_GLOBAL=" + os.DevNull, "GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_COUNT=0", "GIT_DEFAULT_REF_FORMAT=files",
		"GIT_CONFIG_PARAMETERS='core.looseCompression=1' 'core.fsync=none' 'gc.auto=0' 'maintenance.auto=false'",
	}, env...)}
}

// Identity returns the variables for a commit that is not the user's, or whose user has no name.
func Identity() []string {
	return []string{
		"GIT_AUTHOR_NAME=Agent Smith", "GIT_AUTHOR_EMAIL=agentsmith@localhost",
		"GIT_COMMITTER_NAME=Agent Smith", "GIT_COMMITTER_EMAIL=agentsmith@localhost",
	}
}

// Command prepares a command, for a caller that streams its input or output.
func (g Git) Command(ctx context.Context, args ...string) *exec.Cmd {
	options := []string{
		// A hook's path can be relative, and so lie in a tree that a model has patched.
		"-c", "core.hooksPath=" + os.DevNull,
		"-c", "core.fsmonitor=",
		// A clone can hold a folder that passes for a bare repository, with settings of its own.
		"-c", "safe.bareRepository=explicit",
	}
	for _, setting := range g.Settings {
		options = append(options, "-c", setting)
	}
	cmd := exec.CommandContext(ctx, "git", append(options, args...)...)
	cmd.Dir = g.Dir
	// Without optional locks, git status leaves the user's index as it is.
	cmd.Env = slices.Concat(slices.DeleteFunc(cmd.Environ(), redirects), []string{"GIT_OPTIONAL_LOCKS=0"}, g.Env)
	return cmd
}

// Run returns a command's output, or what it said as the error.
func (g Git) Run(ctx context.Context, stdin string, args ...string) (string, error) {
	var stdout, stderr strings.Builder
	cmd := g.Command(ctx, args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(stdin), &stdout, &stderr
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

// CheckBranchName returns an error if git allows no branch of that name.
func (g Git) CheckBranchName(ctx context.Context, name string) error {
	// The last two are valid in a ref, but git would take them for something else.
	if _, err := g.Line(ctx, "check-ref-format", "refs/heads/"+name); err != nil || name == "HEAD" || name[0] == '-' {
		return fmt.Errorf("%q is not a valid name for a branch", name)
	}
	return nil
}

// NulEnded returns names as input for a command with -z.
func NulEnded(names []string) string {
	return strings.Join(append(slices.Clip(names), ""), "\x00")
}

// redirecting are the variables that point git at another repository or at a
// part of one, as a git hook inherits them. The last would make a new
// repository unable to fetch from the user's.
const redirecting = "GIT_DIR GIT_WORK_TREE GIT_INDEX_FILE GIT_COMMON_DIR GIT_OBJECT_DIRECTORY GIT_PREFIX " +
	"GIT_ALTERNATE_OBJECT_DIRECTORIES GIT_QUARANTINE_PATH GIT_NAMESPACE GIT_SHALLOW_FILE GIT_GRAFT_FILE GIT_DEFAULT_HASH"

func redirects(entry string) bool {
	name, _, _ := strings.Cut(entry, "=")
	return slices.Contains(strings.Fields(redirecting), name)
}
