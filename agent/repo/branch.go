package repo

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/agentsmith/agentsmith/agent/repo/internal/origin"
	"github.com/agentsmith/agentsmith/sandbox"
)

// A Commit is a patch to put on a new branch.
type Commit struct {
	Branch, Message, Patch string
}

// CheckBranch reports why the original can have no new branch of this name, so
// that a caller can find out before the work.
func (c *Copy) CheckBranch(ctx context.Context, name string) error {
	if err := c.origin.CheckBranch(ctx, name); err != nil {
		return fmt.Errorf("repo: %w", err)
	}
	return nil
}

// InSubmodules returns those of a patch's files that lie in a submodule. The
// patch applies to them from the top of the work tree, but they have to be
// committed in the submodule.
func (c *Copy) InSubmodules(files []string) []string { return origin.Under(files, c.origin.Submodules) }

// Commit adds a branch to the original, one commit ahead of what was checked
// out when it was copied, and returns the commit's hash. The work tree, the
// index and HEAD stay as they are.
//
// It refuses a patch that changes a submodule or depends on uncommitted work:
// one that touches an uncommitted file, or with which the tests fail once the
// uncommitted changes are taken away. Without tests only the first can be told.
// It runs no hook or filter, and so refuses a file that needs one, as for Git LFS.
func (c *Copy) Commit(ctx context.Context, commit Commit) (hash string, err error) {
	if err = c.origin.CheckBranch(ctx, commit.Branch); err == nil {
		err = c.standsAlone(ctx, commit.Patch)
	}
	if err == nil {
		hash, err = c.origin.Branch(ctx, commit.Branch, commit.Message, commit.Patch)
	}
	if err != nil {
		return "", fmt.Errorf("repo: no branch was made: %w", err)
	}
	return hash, nil
}

func (c *Copy) standsAlone(ctx context.Context, patch string) error {
	if patch == "" {
		return errors.New("the patch is empty")
	}
	touched, err := c.origin.Touched(ctx, patch)
	if err != nil {
		return err
	}
	if names := c.InSubmodules(touched); len(names) > 0 {
		return fmt.Errorf("the patch changes a submodule (%s): apply it, and commit there", some(names))
	}
	if names := origin.Under(touched, c.origin.Uncommitted); len(names) > 0 {
		return fmt.Errorf("the patch builds on uncommitted work in %s: commit that first, or apply the patch", some(names))
	}
	if names, err := c.origin.Filtered(ctx, touched); err != nil {
		return err
	} else if len(names) > 0 {
		return fmt.Errorf("git stores %s through a filter: apply the patch, and commit it yourself", some(names))
	}
	uncommitted := outside(outside(c.origin.Uncommitted, c.plan.Absent()), c.origin.Submodules)
	if len(uncommitted) == 0 || c.request.Test == "" {
		return nil
	}
	result, err := c.testCommitted(ctx, patch, uncommitted)
	if err == nil && !result.Passed {
		err = fmt.Errorf("the tests fail without the uncommitted work in %s: commit that first, or apply the patch", some(uncommitted))
	}
	return err
}

// testCommitted tests the patch on a second copy that lacks the uncommitted work.
func (c *Copy) testCommitted(ctx context.Context, patch string, uncommitted []string) (TestResult, error) {
	clean, err := c.again(ctx, uncommitted)
	if err != nil {
		return TestResult{}, err
	}
	defer clean.Close()
	applied, err := clean.run(ctx, sandbox.Command{Args: []string{"git", "apply", "--whitespace=nowarn"}, Stdin: strings.NewReader(patch)})
	if err != nil {
		return TestResult{}, err
	}
	if applied.Status != sandbox.OK {
		return TestResult{}, fmt.Errorf("the patch does not apply to the last commit: %w", failure(applied))
	}
	return clean.Test(ctx)
}
