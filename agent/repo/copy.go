package repo

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/agentsmith/agentsmith/agent/repo/internal/mirror"
	"github.com/agentsmith/agentsmith/agent/repo/internal/origin"
	"github.com/agentsmith/agentsmith/agent/repo/internal/toolchain"
	"github.com/agentsmith/agentsmith/sandbox"
)

// CopyOptions say how a repository is copied, sandboxed and tested.
type CopyOptions struct {
	Options
	// Config is the sandbox's, to start from. Its Workspace is replaced, its
	// Env outranks what is worked out for the toolchain, and limits that it
	// leaves zero are set to suit a build.
	Config sandbox.Config
	// Exclude leaves paths out of the copy, and Include keeps paths that would be
	// left out. Both hold globs as in .gitignore.
	Include, Exclude []string
	// PlainImage reports that the sandbox's image was not made for the project.
	// A container then borrows the packages of the project's virtualenv, as it
	// does when no image is named.
	PlainImage bool
}

// A Copy is a [Repo] on a temporary copy of a user's repository.
type Copy struct {
	*Repo
	// Sandbox has the copy as its workspace.
	Sandbox sandbox.Sandbox
	// Dir is the copy's host path. Once a model has worked there, nothing in it
	// can be trusted.
	Dir string
	// Notes tell the user what was left out and which toolchain is used.
	Notes []string

	temp    string
	origin  *origin.Repository
	plan    *mirror.Plan
	opener  sandbox.Opener
	request CopyOptions
	// repeatable keeps the starting files, since the user may go on working in
	// the original while the model does in the copy.
	repeatable bool
}

// OpenCopy copies the git work tree in which dir lies, and opens a sandbox on
// the copy. The tests run in the copy of dir. The original is only read.
//
// The copy holds uncommitted changes and the contents of submodules, under a fresh
// .git. It leaves out .env and key files, and all that git ignores but for the
// dependencies and builds that the project's toolchain needs.
//
// The sandbox may read the project's virtualenv, or the host's toolchain and
// package cache, which are found through this process's environment. Imports of
// an editable install resolve to the copy.
func OpenCopy(ctx context.Context, opener sandbox.Opener, dir string, options CopyOptions) (*Copy, error) {
	source, err := origin.Read(ctx, cmp.Or(dir, "."))
	if err != nil {
		return nil, fmt.Errorf("repo: %w", err)
	}
	// RunTests is tied to the one sandbox.
	c := &Copy{origin: source, opener: opener, request: options, repeatable: options.Test != "" && options.RunTests == nil}
	return c.start(ctx, nil)
}

// start opens c, without the uncommitted changes to the paths in revert.
func (c *Copy) start(ctx context.Context, revert []string) (*Copy, error) {
	if err := c.open(ctx, revert); err != nil {
		return nil, errors.Join(err, c.Close())
	}
	return c, nil
}

// again opens another copy of the files that c began with.
func (c *Copy) again(ctx context.Context, revert []string) (*Copy, error) {
	return (&Copy{origin: c.origin, opener: c.opener, request: c.request, plan: c.plan}).start(ctx, revert)
}

// Close closes the sandbox and removes the copy.
func (c *Copy) Close() (err error) {
	if c.Sandbox != nil {
		err = c.Sandbox.Close()
	}
	return errors.Join(err, mirror.Remove(c.temp))
}

func (c *Copy) open(ctx context.Context, revert []string) error {
	if err := c.mirror(ctx, revert); err != nil {
		return fmt.Errorf("repo: copying: %w", err)
	}
	config, err := c.configure(ctx)
	if err != nil {
		return fmt.Errorf("repo: %w", err)
	}
	box, err := c.opener.Open(ctx, config)
	if err != nil {
		return err
	}
	c.Sandbox = box
	options := c.request.Options
	if sub := c.origin.Subdir; sub != "" && options.Test != "" {
		options.Test = "cd './" + strings.ReplaceAll(sub, "'", `'\''`) + "' || exit 126; " + options.Test
	}
	if c.Repo, err = Open(ctx, box, options); err == nil {
		c.subdir, c.leftOut = c.origin.Subdir, slices.Concat(c.plan.Secrets, c.plan.Ignored)
		if c.repeatable {
			c.clean = func(ctx context.Context) (*Copy, error) { return c.again(ctx, nil) }
		}
	}
	return err
}

// awkward matches what would trouble a script or a PATH in a directory's name.
var awkward = regexp.MustCompile(`[^\w.-]`)

func (c *Copy) mirror(ctx context.Context, revert []string) (err error) {
	if c.plan == nil {
		if c.plan, err = mirror.Scan(ctx, c.origin.Root, mirror.Rules{Include: c.request.Include, Exclude: c.request.Exclude}); err != nil {
			return err
		}
	}
	plan := c.plan
	if c.temp, err = os.MkdirTemp("", "fix"); err != nil {
		return err
	}
	parent, err := filepath.EvalSymlinks(c.temp)
	if err != nil {
		return err
	}
	c.Dir = filepath.Join(parent, awkward.ReplaceAllString(filepath.Base(c.origin.Root), "_"))
	if c.repeatable {
		if err := plan.Freeze(ctx, c.Dir+".start"); err != nil {
			return err
		}
	}
	if err := plan.Copy(ctx, c.Dir); err != nil {
		return err
	}
	if revert != nil {
		if err := c.origin.Revert(ctx, c.Dir, outside(revert, plan.Absent())); err != nil {
			return err
		}
	}
	c.note("left out as secret", plan.Secrets)
	c.note("left out because git ignores it", plan.Ignored)
	c.note("left out as unreadable", plan.Unreadable)
	c.note("left out because CMake has tied it to the original's path", plan.Pinned)
	return origin.Init(ctx, c.Dir, plan.Tree.Tracked, slices.Concat(c.origin.Ignored, plan.Built, plan.Absent()))
}

func (c *Copy) note(what string, names []string) {
	if len(names) > 0 {
		c.Notes = append(c.Notes, what+": "+first(names, 40))
	}
}

// configure returns the sandbox's configuration, with the project's toolchain.
func (c *Copy) configure(ctx context.Context) (sandbox.Config, error) {
	config := c.request.Config
	config.Workspace, config.Mount = c.Dir, cmp.Or(config.Mount, "/testbed")
	config.Limits = buildLimits(config.Limits)
	info, path, err := probe(ctx, c.opener, config)
	if err != nil {
		return config, err
	}
	project := toolchain.Project{
		Root: c.origin.Root, Copy: c.Dir, Guest: info.Workspace, Subdir: c.origin.Subdir, Scratch: c.Dir + ".tools",
		Venvs: c.plan.Venvs, Has: c.plan.Has, Tracked: c.plan.Tree.Tracked, Test: c.request.Test, Python: config.Python,
		Container: info.Workspace != c.Dir, OwnImage: config.Image != "" && !c.request.PlainImage, Network: config.Network,
	}
	if err := os.Mkdir(project.Scratch, 0o777); err != nil {
		return config, err
	}
	setup, err := toolchain.Prepare(ctx, project)
	c.Notes = append(c.Notes, setup.Notes...)
	config.Read, config.Write = slices.Concat(config.Read, setup.Read), slices.Concat(config.Write, setup.Write)
	config.Env = slices.Concat(setup.Env, []string{"PATH=" + strings.Join(append(setup.Path, path), ":")}, config.Env)
	return config, err
}

// probe opens a sandbox for a moment, to learn whether it is a container and
// what its PATH is.
func probe(ctx context.Context, opener sandbox.Opener, config sandbox.Config) (info sandbox.Info, path string, err error) {
	box, err := opener.Open(ctx, config)
	if err != nil {
		return info, "", err
	}
	defer box.Close()
	result, err := box.Run(ctx, sandbox.Command{Args: []string{"/bin/sh", "-c", `printf %s "$PATH"`}})
	return box.Info(), result.Output, err
}

func buildLimits(l sandbox.Limits) sandbox.Limits {
	l.Time = cmp.Or(l.Time, 2*time.Minute)
	l.Memory = cmp.Or(l.Memory, 4<<30)
	l.Processes = cmp.Or(l.Processes, 2048)
	l.OpenFiles = cmp.Or(l.OpenFiles, 4096)
	l.Disk = cmp.Or(l.Disk, 10<<30)
	return l
}

// outside returns those of names that are not in any of dirs.
func outside(names, dirs []string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return len(origin.Under([]string{name}, dirs)) > 0 })
}
