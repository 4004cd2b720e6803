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
	"sync"
	"time"

	"github.com/agentsmith/agentsmith/agent/repo/internal/mirror"
	"github.com/agentsmith/agentsmith/internal/clip"
	"github.com/agentsmith/agentsmith/internal/hostfs"
	"github.com/agentsmith/agentsmith/internal/toolchain"
	"github.com/agentsmith/agentsmith/sandbox"
)

// CopyOptions say how a repository is copied, sandboxed and tested.
type CopyOptions struct {
	Options
	// Config is the sandbox's, to start from. Its Workspace is replaced, its
	// Env outranks what is worked out for the toolchain, and limits that it
	// leaves zero are set to suit a build.
	Config sandbox.Config
	// Python is the interpreter of the project's commands, which may be too old to
	// run a sandbox. It defaults to Config.Python.
	Python string
	// Exclude leaves paths out of the copy, and Include keeps paths that would be
	// left out. Both hold globs as in .gitignore.
	Include, Exclude []string
	// PlainImage reports that the sandbox's image was not made for the project.
	// A container then borrows the packages of the project's virtualenv, as it
	// does when no image is named.
	PlainImage bool
	// FindTests looks for the project's tests if there is neither Test nor RunTests: those
	// of Python, Go, Rust, JavaScript and Java, or else a Makefile's. [Copy.TestCommand] has the result.
	FindTests bool
	// TempDir is where the copies are made, in place of the system's temporary directory.
	// A program that names one can remove what is left there after it was killed.
	TempDir string
	// OnStage, if set, is told in a few plain words what is being done, as each
	// stage of opening begins. The calls come one at a time, and none comes
	// from the clean copies that are made later.
	OnStage func(stage string)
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
	// TestCommand is the command that was given or found, as the user would type
	// it in the directory that they named. It is "" if there is none.
	TestCommand string

	temp    string // holds Dir, and beside it what the sandbox must not write
	origin  origin
	plan    *mirror.Plan
	copying sync.Mutex // held while plan makes a further copy
	past    past
	opener  sandbox.Opener
	request CopyOptions
	// undecided is set while request.Test only names the programs that the tests may need.
	undecided bool
}

// OpenCopy copies the git work tree in which dir lies, and opens a sandbox on
// the copy. The tests run in the copy of dir. The original is only read.
//
// The copy holds uncommitted changes and the contents of submodules. It leaves out
// .env and key files, and all that git ignores but for the dependencies and builds
// that the project's toolchain needs. Its .git is new, and has the latest ancestors
// of HEAD with their tags, less every version of the files that are left out.
//
// The sandbox may read the project's virtualenv, or the host's toolchain and
// package cache, which are found through this process's environment. Imports of
// an editable install resolve to the copy.
func OpenCopy(ctx context.Context, opener sandbox.Opener, dir string, options CopyOptions) (*Copy, error) {
	source, err := readOrigin(ctx, cmp.Or(dir, "."))
	if err != nil {
		return nil, fmt.Errorf("repo: %w", err)
	}
	return openCopy(ctx, opener, source, options, true)
}

// openCopy opens the first copy of source. One that is repeatable and has tests saves the
// starting files for further copies, since the user may go on working in the
// original while the model does in the copy.
func openCopy(ctx context.Context, opener sandbox.Opener, source origin, options CopyOptions, repeatable bool) (*Copy, error) {
	c := &Copy{origin: source, opener: opener, request: options}
	c.stage("listing the files")
	plan, err := mirror.Scan(ctx, source.root, options.Include, options.Exclude)
	if err != nil {
		return nil, fmt.Errorf("repo: copying: %w", err)
	}
	c.plan = plan
	findTests := options.FindTests && options.Test == "" && options.RunTests == nil
	if findTests {
		c.request.Test, c.undecided = c.candidateTests(), true
	}
	// RunTests is tied to the one sandbox, so it can test no second copy.
	repeatable = repeatable && c.request.Test != "" && options.RunTests == nil
	if err := c.copyFirst(ctx, repeatable); err != nil {
		return nil, errors.Join(wrap("repo: copying", err), c.Close())
	}
	if err := c.open(ctx); err != nil {
		return nil, errors.Join(err, c.Close())
	}
	c.foundTests = findTests
	if repeatable {
		c.keepBuilds = c.keepBuildsOf
		c.patched = func(ctx context.Context, patch string) (*Copy, error) { return c.reopen(ctx, patch, nil) }
	}
	return c, nil
}

// reopen opens another copy of the files that c began with, without the
// uncommitted changes to the paths in revert, and applies a patch to it.
func (c *Copy) reopen(ctx context.Context, patch string, revert []string) (*Copy, error) {
	clean := &Copy{origin: c.origin, plan: c.plan, past: c.past, opener: c.opener, request: c.request}
	clean.request.OnStage = nil
	c.copying.Lock()
	err := wrap("repo: copying", clean.copyAgain(ctx, revert))
	if err == nil {
		toolchain.CopyCache(toolchain.BuildCache(clean.Dir), c.Dir+".builds")
	}
	c.copying.Unlock()
	if err == nil {
		err = clean.open(ctx)
	}
	if err == nil && patch != "" {
		_, err = call[any](ctx, clean.Repo, "snapshot.apply", params{"patch": patch})
	}
	if err != nil {
		return nil, errors.Join(wrap("applying the patch to a clean copy", err), clean.Close())
	}
	return clean, nil
}

// keepBuildsOf saves what a copy has compiled, for the later ones. Go would otherwise
// build its standard library in each. No model must have touched that copy.
func (c *Copy) keepBuildsOf(clean *Copy) {
	c.copying.Lock()
	defer c.copying.Unlock()
	if !hostfs.Exists(c.Dir + ".builds") {
		toolchain.CopyCache(c.Dir+".builds", toolchain.BuildCache(cmp.Or(clean, c).Dir))
	}
}

// Close closes the sandbox and removes the copy.
func (c *Copy) Close() (err error) {
	if c.Sandbox != nil {
		err = c.Sandbox.Close()
	}
	return errors.Join(err, hostfs.RemoveAll(c.temp))
}

// open starts the sandbox on a copy that is made. If it fails, Close removes what it has made.
func (c *Copy) open(ctx context.Context) error {
	c.stage("starting the sandbox")
	config, err := c.configure(ctx)
	if err != nil {
		return fmt.Errorf("repo: %w", err)
	}
	box, err := c.opener.Open(ctx, config)
	if err != nil {
		return err
	}
	c.Sandbox = box
	if c.undecided {
		c.chooseTests(ctx)
	}
	c.TestCommand = c.request.Test
	options := c.request.Options
	if c.origin.subdir != "" && options.Test != "" {
		// Repair takes the status 126 to mean that the tests cannot run.
		options.Test = "cd " + quote("./"+c.origin.subdir) + " || exit 126; " + options.Test
	}
	c.stage("taking a snapshot of the files")
	c.Repo, err = open(ctx, box, options, c.past.seed())
	if err == nil {
		c.historyCut = c.past.cut
		c.subdir, c.leftOut = c.origin.subdir, slices.Concat(c.plan.Secrets, c.plan.Ignored)
	}
	return err
}

// awkward matches what would trouble a script or a PATH in a directory's name.
var awkward = regexp.MustCompile(`[^\w.-]`)

// makeTemp chooses Dir, and makes the directory that will hold it.
func (c *Copy) makeTemp() error {
	// Tools report paths with their links resolved, and the temporary directory may lie behind one.
	parent, err := filepath.Abs(cmp.Or(c.request.TempDir, os.TempDir()))
	if err == nil {
		parent, err = filepath.EvalSymlinks(parent)
	}
	if err != nil {
		return err
	}
	c.temp, err = os.MkdirTemp(parent, "fix")
	c.Dir = filepath.Join(c.temp, awkward.ReplaceAllString(filepath.Base(c.origin.root), "_"))
	return err
}

// copyFirst fills Dir from the original, and saves what later copies share with it.
func (c *Copy) copyFirst(ctx context.Context, freeze bool) error {
	if err := c.makeTemp(); err != nil {
		return err
	}
	c.stage("copying " + counted(c.plan.Files(), "file"))
	// The history is git's work and the files are the kernel's, so they overlap well.
	reading, stop := context.WithCancel(ctx)
	read := make(chan past, 1)
	go func(censor *mirror.Censor) {
		read <- readPast(reading, c.origin, c.plan.Tree.Submodules, censor, c.Dir+".history")
	}(c.plan.Censor())
	defer stop()
	var err error
	if freeze {
		err = c.plan.Freeze(ctx, c.Dir+".start")
	}
	if err == nil {
		err = c.plan.Copy(ctx, c.Dir)
	}
	if err != nil {
		stop()
	} else if c.origin.head != "" {
		c.stage("reading the history")
	}
	c.past = <-read
	if err != nil {
		return err
	}
	c.note("left out as secret", c.plan.Secrets)
	c.note("left out because git ignores it", c.plan.Ignored)
	c.note("left out as unreadable", c.plan.Unreadable)
	c.note("left out because its CMake cache points to the original directory", c.plan.Pinned)
	c.Notes = append(c.Notes, c.past.notes...)
	return c.initGit(ctx)
}

// copyAgain fills Dir as the first copy began, but for the uncommitted changes to the paths in revert.
func (c *Copy) copyAgain(ctx context.Context, revert []string) error {
	if err := c.makeTemp(); err != nil {
		return err
	}
	if err := c.plan.Copy(ctx, c.Dir); err != nil {
		return err
	}
	if revert != nil {
		if err := c.origin.revert(ctx, c.Dir, revert); err != nil {
			return err
		}
	}
	return c.initGit(ctx)
}

func (c *Copy) stage(name string) {
	if c.request.OnStage != nil {
		c.request.OnStage(name)
	}
}

func (c *Copy) note(what string, names []string) {
	if len(names) > 0 {
		c.Notes = append(c.Notes, what+": "+clip.List(names, 40))
	}
}

// configure returns the sandbox's configuration, with the project's toolchain.
func (c *Copy) configure(ctx context.Context) (sandbox.Config, error) {
	config := c.request.Config
	config.Workspace, config.Mount = c.Dir, cmp.Or(config.Mount, testbed)
	config.Limits = buildLimits(config.Limits)
	config, notes, err := toolchain.Configure(ctx, c.opener, config, toolchain.Project{
		Root: c.origin.root, Copy: c.Dir, Subdir: c.origin.subdir,
		Venvs: c.plan.Venvs, Has: c.plan.Has, Tracked: c.plan.Tree.Tracked, Test: c.request.Test, Python: cmp.Or(c.request.Python, config.Python),
		OwnImage: config.Image != "" && !c.request.PlainImage,
	})
	c.Notes = append(c.Notes, notes...)
	config.Read = slices.Concat(config.Read, c.past.stores())
	return config, err
}

// buildLimits fills in the limits that are zero. The sandbox's own defaults suit
// a snippet of Python, and not a compiler.
func buildLimits(l sandbox.Limits) sandbox.Limits {
	l.Time = cmp.Or(l.Time, 2*time.Minute)
	l.Memory = cmp.Or(l.Memory, 4<<30)
	l.Processes = cmp.Or(l.Processes, 2048)
	l.OpenFiles = cmp.Or(l.OpenFiles, 4096)
	l.Disk = cmp.Or(l.Disk, 10<<30)
	return l
}
