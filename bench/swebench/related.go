package swebench

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/agentsmith/agentsmith/internal/clip"
	"github.com/agentsmith/agentsmith/internal/related"
	"github.com/agentsmith/agentsmith/sandbox"
)

// relatedTests returns the test files that have changed since the base commit,
// then those nearest to the other changed files. A repository's whole suite is
// too slow for an agent to run.
func (w *workspace) relatedTests(ctx context.Context) ([]string, error) {
	var err error
	// git returns the names that a command lists, and nothing once one has failed.
	git := func(args ...string) (names []string) {
		if err == nil {
			names, err = w.gitNames(ctx, args)
		}
		return names
	}
	changed := git("diff", "-z", "--name-only", "--diff-filter=d", w.base(), "--", "*.py")
	added := git("ls-files", "-z", "--others", "--exclude-standard", "--", "*.py")
	added = slices.DeleteFunc(added, func(file string) bool { return !related.IsTest(file) }) // no test knows the others
	grep := func(text string) []string { return git("grep", "-z", "-l", "-w", "-F", "-e", text, "--", "*test*.py") }
	tests := related.Tests(slices.Concat(changed, added), git("ls-files", "-z", "--", "*test*.py"), grep)
	return tests, err
}

// gitNames returns the names that a git command ends each with NUL.
func (w *workspace) gitNames(ctx context.Context, args []string) ([]string, error) {
	out := clip.Buffer{Head: 4 << 20}
	result, err := w.box.Run(ctx, sandbox.Command{
		Args: append([]string{"git", "-c", "core.fileMode=false"}, args...), Stdout: &out, Timeout: 2 * time.Minute,
	})
	if noMatch := args[0] == "grep" && result.ExitCode == 1; err == nil && result.Status != sandbox.OK && !noMatch {
		err = fmt.Errorf("git %s: %s", args[0], clip.Line(cmp.Or(result.Stderr, result.Error), 200))
	}
	names := strings.Split(string(out.Bytes()), "\x00")
	return names[:len(names)-1], err // the last is empty, or was cut
}
