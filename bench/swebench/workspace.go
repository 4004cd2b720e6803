package swebench

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/agentsmith/agentsmith/internal/clip"
	"github.com/agentsmith/agentsmith/internal/hostfs"
	"github.com/agentsmith/agentsmith/internal/toolchain"
	"github.com/agentsmith/agentsmith/sandbox"
)

var (
	//go:embed scripts/apply.sh
	applyScript string
	//go:embed scripts/restore.sh
	restoreScript string
	//go:embed scripts/prune_history.sh
	pruneScript string
	//go:embed scripts/inspect_image.sh
	inspectScript string
	//go:embed scripts/parse_log.py
	parseLogSource string
)

const (
	systemPath = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
	condaEnv   = "/opt/miniconda3/envs/testbed"
	// scriptTime bounds the commands around the tests, the slowest of which
	// repacks a repository.
	scriptTime = 30 * time.Minute
	// maxLog bounds the output that is parsed. A longer one is refused and not cut,
	// since what was left out could hold a failure.
	maxLog = 64 << 20
)

var errLongLog = fmt.Errorf("the tests printed more than %d MiB", maxLog>>20)

// A workspace is a sandbox that holds a task's repository.
type workspace struct {
	*instance
	config sandbox.Config
	box    sandbox.Sandbox
	root   string // the host directory of a checkout; empty in an image

	// Only a mined task has these.
	builds *toolchain.Builds
	notes  []string
}

// open starts the sandbox, with the repository as it is before any patch. The
// workspace must be closed even if this fails.
func (w *workspace) open(ctx context.Context) error {
	if w.options.Opener == nil {
		return errors.New("running a task needs Options.Opener")
	}
	start := w.openImage
	if w.options.Repos != "" {
		start = w.openCheckout
	}
	if err := start(ctx); err != nil {
		return err
	}
	for _, command := range w.setupCommands() {
		if err := w.must(ctx, "the set-up command", command, ""); err != nil {
			return err
		}
	}
	return nil
}

// setupCommands returns the row's and the user's, which may be the same.
func (t *instance) setupCommands() []string {
	return slices.Compact(slices.DeleteFunc(append(slices.Clone(t.Setup), t.options.Setup), blank))
}

// openBox opens a sandbox by the configuration as it stands.
func (w *workspace) openBox(ctx context.Context) error {
	box, err := w.options.Opener.Open(ctx, w.config)
	if err == nil {
		w.box = box
	}
	return err
}

// openImage opens the task's image, with the environment that its scripts expect.
func (w *workspace) openImage(ctx context.Context) error {
	config := &w.config
	config.Image, config.Mount, config.Workspace = w.image(), "/testbed", ""
	env := slices.Clone(w.recipe.Env)
	// The images were built as root, and keep tools, virtualenvs and caches in its home.
	if !slices.ContainsFunc(config.Env, func(entry string) bool { return strings.HasPrefix(entry, "HOME=") }) {
		env = append(env, "HOME=/root")
	}
	if w.Shape == classicRow || w.Script.Has("conda activate testbed") {
		env = append(env, "CONDA_PREFIX="+condaEnv, "CONDA_DEFAULT_ENV=testbed",
			"PATH="+condaEnv+"/bin:/opt/miniconda3/condabin:/opt/miniconda3/bin:"+systemPath)
	}
	config.CommandEnv = append(env, config.CommandEnv...)
	if w.images != nil {
		if err := w.images.claim(ctx, w.ID, config.Image); err != nil {
			return err
		}
	}
	if err := w.openBox(ctx); err != nil || w.Shape != liveRow {
		return err
	}

	// Live's images were set up at a prompt: the repository may be a folder in
	// /testbed, and ~/.bashrc may be what puts its tools on PATH. Either takes a
	// sandbox with another configuration.
	output, err := w.output(ctx, "", "bash", "-c", inspectScript, "bash", w.Commit)
	if err != nil {
		return fmt.Errorf("looking for the repository: %w", err)
	}
	entries := strings.Split(strings.TrimSuffix(output, "\x00"), "\x00")
	dir, added := entries[0], entries[1:]
	if dir == config.Mount && len(added) == 0 {
		return nil
	}
	config.Mount, config.CommandEnv = dir, slices.Concat(config.CommandEnv, added)
	if err := w.box.Close(); err != nil {
		return err
	}
	return w.openBox(ctx)
}

func (w *workspace) close() (err error) {
	if w.box != nil {
		err = w.box.Close()
	}
	return errors.Join(err, hostfs.RemoveAll(w.root))
}

// shell runs a script of the suite's own.
func (w *workspace) shell(ctx context.Context, script, stdin string, args ...string) (sandbox.Result, error) {
	return w.box.Run(ctx, sandbox.Command{
		Args:  append([]string{"bash", "-c", script, "bash"}, args...),
		Stdin: strings.NewReader(stdin), Merge: true, Timeout: scriptTime,
	})
}

// A scriptError is the failure of one of the suite's scripts, in a sandbox that
// still works.
type scriptError string

func (e scriptError) Error() string { return string(e) }

// must is shell for a script whose failure is an error.
func (w *workspace) must(ctx context.Context, what, script, stdin string, args ...string) error {
	result, err := w.shell(ctx, script, stdin, args...)
	if err == nil && result.Status != sandbox.OK {
		err = scriptError(explain(result))
	}
	if err != nil {
		return fmt.Errorf("%s: %w", what, err)
	}
	return nil
}

// output returns all that a program writes to its standard output.
func (w *workspace) output(ctx context.Context, stdin string, args ...string) (string, error) {
	stdout := clip.Buffer{Head: maxLog, Err: errLongLog}
	result, err := w.box.Run(ctx, sandbox.Command{Args: args, Stdin: strings.NewReader(stdin), Stdout: &stdout})
	if err == nil && result.Status != sandbox.OK {
		result.Output = result.Stderr
		err = scriptError(explain(result))
	}
	return string(stdout.Bytes()), err
}

// explain gives the end of a failed command's output, where the cause is.
func explain(result sandbox.Result) string {
	text := strings.TrimSpace(result.Output)
	if text == "" || result.Status != sandbox.Failed {
		text += " " + result.Error
	}
	return clip.Line(strings.ToValidUTF8(text[max(len(text)-400, 0):], ""), 400)
}
