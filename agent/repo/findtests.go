package repo

// This file finds a test command in two steps, since which one suits depends on what
// the sandbox has, and the sandbox is given the programs that the command names.

import (
	"cmp"
	"context"
	"path"
	"path/filepath"
	"strings"
	"time"

	"github.com/agentsmith/agentsmith/internal/toolchain"
	"github.com/agentsmith/agentsmith/sandbox"
)

func (c *Copy) findTests(works func(command string) bool) string {
	return toolchain.FindTests(filepath.Join(c.origin.root, c.origin.subdir), c.plan.Has, works)
}

// candidateTests returns a script that names each program which the tests may turn out
// to need, or "" if there are no tests.
func (c *Copy) candidateTests() string {
	var commands []string
	last := c.findTests(func(command string) bool {
		commands = append(commands, command)
		return false
	})
	return strings.Join(append(commands, last), "\n")
}

// chooseTests settles the command, now that the sandbox can be asked.
func (c *Copy) chooseTests(ctx context.Context) {
	c.stage("looking for the tests")
	dir := path.Join(c.Sandbox.Info().Workspace, c.origin.subdir)
	c.request.Test = c.findTests(func(command string) bool {
		result, err := c.Sandbox.Run(ctx, sandbox.Command{Args: []string{"sh", "-c", "cd " + quote(dir) + " && " + command}, Timeout: time.Minute})
		return err == nil && result.Status == sandbox.OK
	})
	c.request.Test, c.undecided = thorough.Replace(c.request.Test), false
	c.Notes = append(c.Notes, "test command: "+cmp.Or(c.request.Test, "none was found"))
}

// thorough makes a command run every test and name each failure, whatever the project's
// settings say. Otherwise an old failure could hide a new one.
var thorough = strings.NewReplacer(
	"pytest", "pytest -rfE --maxfail=0 --continue-on-collection-errors",
	// In parallel and without tblib, Django's runner crashes at the first failure.
	"python3 tests/runtests.py", "DJANGO_TEST_PROCESSES=1 python3 tests/runtests.py",
	"cargo test", "cargo test --no-fail-fast",
	"--batch-mode", "--batch-mode --fail-at-end",
)
