package swebench

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/agentsmith/agentsmith/bench/swebench/internal/harness"
	"github.com/agentsmith/agentsmith/internal/clip"
	"github.com/agentsmith/agentsmith/sandbox"
)

var (
	//go:embed scripts/apply.sh
	applyScript string
	//go:embed scripts/restore.sh
	restoreScript string
	//go:embed scripts/forget.sh
	forgetScript string
)

const (
	systemPath = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
	condaEnv   = "/opt/miniconda3/envs/testbed"
	// choreTime bounds the commands around the tests, the slowest of which
	// repacks a repository.
	choreTime = 30 * time.Minute
)

// A workspace is a sandbox that holds a task's repository.
type workspace struct {
	box     sandbox.Sandbox
	task    *instance
	recipe  harness.Recipe
	root    string // the host directory of a checkout; empty in an image
	offline bool
}

// A role is who works in a sandbox.
type role int

const (
	forAgent role = iota
	forGrader
)

// open returns the task's repository as it is before any patch.
func (s *Suite) open(ctx context.Context, t *instance, recipe harness.Recipe, who role) (_ *workspace, err error) {
	if s.options.Opener == nil {
		return nil, errNoOpener
	}
	config := s.options.Config
	config.Network = config.Network || who == forGrader && s.options.GraderNetwork
	if who == forGrader {
		config.Imports = nil // the allowlist is for a model's steps
	}
	w := &workspace{task: t, recipe: recipe, offline: !config.Network}
	defer func() {
		if err != nil {
			err = errors.Join(fmt.Errorf("%s: %w", t.ID, err), w.close())
		}
	}()
	if s.options.Repos == "" {
		useImage(t, recipe, who, &config)
		err = s.images.claim(ctx, t)
	} else if w.root, err = os.MkdirTemp("", "swebench-"); err == nil {
		err = checkOut(ctx, t, s.options.Repos, w.root, &config)
	}
	if err != nil {
		return nil, err
	}
	box, err := s.options.Opener.Open(ctx, config)
	if err != nil {
		return nil, err
	}
	if w.box = box; t.Shape == liveRow && w.root == "" {
		if err := w.settleInLiveImage(ctx, s.options.Opener, config); err != nil {
			return nil, err
		}
	}
	if s.options.Setup != "" {
		err = w.must(ctx, "the set-up command", s.options.Setup, "")
	}
	return w, err
}

func useImage(t *instance, recipe harness.Recipe, who role, config *sandbox.Config) {
	config.Image, config.Mount, config.Workspace = t.Image, "/testbed", ""
	env := recipe.Env
	// The images were built as root, and keep tools, virtualenvs and caches in its home.
	if !slices.ContainsFunc(config.Env, func(entry string) bool { return strings.HasPrefix(entry, "HOME=") }) {
		env = slices.Concat(env, []string{"HOME=/root"})
	}
	if recipe.Copied && who == forAgent { // or it would test the code that it has not changed
		env = slices.Concat(env, []string{"PYTHONPATH=/testbed"})
	}
	if t.conda() {
		env = slices.Concat(env, []string{"CONDA_PREFIX=" + condaEnv, "CONDA_DEFAULT_ENV=testbed",
			"PATH=" + condaEnv + "/bin:/opt/miniconda3/condabin:/opt/miniconda3/bin:" + systemPath})
	}
	config.CommandEnv = slices.Concat(env, config.CommandEnv)
}

func (w *workspace) close() (err error) {
	if w.box != nil {
		err = w.box.Close()
	}
	return errors.Join(err, removeTree(w.root))
}

// shell runs a script of the suite's own.
func (w *workspace) shell(ctx context.Context, script, stdin string, args ...string) (sandbox.Result, error) {
	return w.box.Run(ctx, sandbox.Command{
		Args:  append([]string{"bash", "-c", script, "bash"}, args...),
		Stdin: strings.NewReader(stdin), Merge: true, Timeout: choreTime,
	})
}

// A choreError is the failure of one of the suite's scripts, in a sandbox that
// still works.
type choreError string

func (e choreError) Error() string { return string(e) }

// must is shell for a script whose failure is an error.
func (w *workspace) must(ctx context.Context, what, script, stdin string, args ...string) error {
	result, err := w.shell(ctx, script, stdin, args...)
	if err == nil && result.Status != sandbox.OK {
		err = choreError(explain(result))
	}
	if err != nil {
		return fmt.Errorf("%s: %w", what, err)
	}
	return nil
}

// explain gives the end of a failed command's output, where the cause is.
func explain(result sandbox.Result) string {
	text := strings.TrimSpace(result.Output)
	if text == "" || result.Status != sandbox.Failed {
		text += " " + result.Error
	}
	return clip.Line(strings.ToValidUTF8(text[max(len(text)-400, 0):], ""), 400)
}
