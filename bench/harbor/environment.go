package harbor

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"time"

	"github.com/agentsmith/agentsmith/bench"
	"github.com/agentsmith/agentsmith/internal/clip"
	"github.com/agentsmith/agentsmith/internal/hostfs"
	"github.com/agentsmith/agentsmith/internal/shell"
	"github.com/agentsmith/agentsmith/internal/wait"
	"github.com/agentsmith/agentsmith/sandbox"
)

var (
	//go:embed scripts/clean_env.sh
	cleanEnvScript string
	//go:embed scripts/entrypoint.sh
	entrypointScript string
)

// defaultPath is Docker's, for an image that sets none.
const defaultPath = "PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"

// An environment is a task's container during one attempt.
type environment struct {
	task    *task
	options Options
	image   sandbox.ImageConfig
	// box runs everything as root.
	box sandbox.Sandbox
	// env holds all variables of the task's scripts, as Harbor would set them, but for the user's HOME.
	env []string
	// hadTests reports that /tests was there before the agent came.
	hadTests bool
	// doubts and solveLog are for the verdict.
	doubts   []string
	solveLog string
}

// start returns the task's container, ready for an agent.
func (s *Suite) start(ctx context.Context, t *task) (*environment, error) {
	engine, ok := s.options.Opener.(engine)
	if !ok {
		return nil, errors.New("the suite was loaded without an executor")
	}
	if err := t.unchanged(ctx); err != nil {
		return nil, err
	}
	name, err := s.image(ctx, t)
	if err != nil {
		return nil, err
	}
	e := &environment{task: t, options: s.options}
	e.image, err = engine.Inspect(ctx, name)
	if err != nil {
		return nil, err
	}
	e.env = slices.Concat([]string{defaultPath}, e.image.Env, e.variables(t.settings.Environment.Env), s.options.Config.Env)
	reach, _ := s.options.reach(t) // Load has admitted it
	if reach.doubt != "" {
		e.doubts = []string{reach.doubt}
	}
	e.box, err = engine.OpenSystem(ctx, e.system(name, reach))
	if err != nil {
		return nil, err
	}
	if err := e.setUp(ctx); err != nil {
		return nil, errors.Join(err, e.box.Close())
	}
	return e, nil
}

// variables returns one of the task's tables, which Load has found complete.
func (e *environment) variables(table map[string]string) []string {
	entries, _ := e.options.resolve(e.task, envTable{values: table})
	return entries
}

// system describes the container. Where a task sets no limit Harbor has none, so
// the defaults are wide.
func (e *environment) system(image string, reach access) sandbox.System {
	c, own := e.options.Config, &e.task.settings.Environment
	lender := cmp.Or(c.Image, "python:3.12-slim")
	c.Image, c.Mount = image, cmp.Or(own.Workdir, e.image.WorkingDir, "/")
	c.Network, c.AllowHosts = reach.all, reach.hosts
	c.Env = slices.Concat([]string{"HOME=/root", "TMPDIR=/tmp"}, e.env)
	l := &c.Limits
	l.Time, l.Processes, l.OpenFiles = cmp.Or(l.Time, 10*time.Minute), cmp.Or(l.Processes, 4096), cmp.Or(l.OpenFiles, 16384)
	l.Memory = cmp.Or(l.Memory, int64(own.MemoryMB)<<20, 8<<30)
	l.Disk = cmp.Or(l.Disk, int64(own.StorageMB)<<20, 10<<30)
	return sandbox.System{Config: c, CPUs: own.CPUs, PythonImage: lender}
}

// setUp does what Harbor does between the start of a container and the agent.
func (e *environment) setUp(ctx context.Context) error {
	const folders = `command -v bash >/dev/null || { echo "the image has no bash, which Harbor's tasks need"; exit 1; }
set -- /logs/agent /logs/verifier /logs/artifacts "$@"
mkdir -p "$@" /tmp && chmod 777 "$@"`
	if _, err := e.asRoot(ctx, "preparing the container", folders, e.box.Info().Temp, e.box.Info().Home); err != nil {
		return err
	}
	for _, p := range []phase{e.task.settings.Agent, e.task.settings.Verifier.phase} {
		if user := p.user(e.image.User); !isRoot(user) { // a wrong one must not cost a model's work
			if err := e.must(ctx, "becoming the user "+user, script{user: user, text: "true"}); err != nil {
				return err
			}
		}
	}
	if len(e.image.Entrypoint) > 0 {
		start := script{user: e.image.User, dir: cmp.Or(e.image.WorkingDir, "/"), text: entrypointScript, args: append([]string{e.box.Info().Temp}, e.image.Entrypoint...)}
		if err := e.must(ctx, "the image's ENTRYPOINT", start); err != nil {
			return err
		}
	}
	if err := e.awaitHealth(ctx, e.imageHealthcheck()); err != nil {
		return err
	}
	if t := e.task; !t.needsBuild() && !t.has(dockerfile) && len(t.below("environment")) > 0 {
		if err := e.upload(ctx, "environment", e.box.Info().Workspace); err != nil {
			return err
		}
	}
	if err := e.awaitHealth(ctx, e.task.settings.Environment.Healthcheck); err != nil {
		return err
	}
	listed, err := e.asRoot(ctx, "preparing the container", `[ ! -e /tests ] || echo /tests`)
	e.hadTests = listed != ""
	return err
}

// imageHealthcheck returns the image's HEALTHCHECK with Docker's defaults, or nil.
func (e *environment) imageHealthcheck() *healthcheck {
	h := e.image.Healthcheck
	if len(h.Test) < 2 {
		return nil
	}
	command := h.Test[1]
	if h.Test[0] == "CMD" {
		command = "exec"
		for _, word := range h.Test[1:] {
			command += " " + shell.Quote(word)
		}
	}
	return &healthcheck{
		Command: command, Interval: seconds(cmp.Or(h.Interval.Seconds(), 30)), Timeout: seconds(h.Timeout.Seconds()),
		StartPeriod: seconds(h.StartPeriod.Seconds()), Retries: h.Retries,
	}
}

// awaitHealth tries the check until it passes, for as long as its retries would take.
func (e *environment) awaitHealth(ctx context.Context, h *healthcheck) error {
	if h == nil {
		return nil
	}
	interval, retries := h.Interval.or(5*time.Second), cmp.Or(h.Retries, 3)
	start, patience := time.Now(), float64(h.StartPeriod)+float64(retries)*interval.Seconds()
	for try := 1; ; try++ {
		err := e.must(ctx, "the health check", script{user: e.image.User, text: h.Command, timeout: h.Timeout.or(30 * time.Second)})
		if err == nil || try >= retries && time.Since(start).Seconds() > patience || !wait.For(ctx, min(interval, 250*time.Millisecond)) {
			return err
		}
	}
}

// solve runs the task's own solution. As in Harbor, the tests decide even if it fails.
func (e *environment) solve(ctx context.Context) error {
	if !hostfs.Exists(e.task.path(solveScript)) {
		return bench.ErrNoReference
	}
	if err := e.upload(ctx, "solution", "/solution"); err != nil {
		return err
	}
	s := &e.task.settings
	result, log, err := e.runFile(ctx, "/"+solveScript, "/logs/agent/oracle.txt", script{
		user: s.Agent.user(e.image.User), timeout: s.Agent.Timeout.or(time.Hour),
		env: append([]string{"DEBIAN_FRONTEND=noninteractive"}, e.variables(s.Solution.Env)...),
	})
	if err == nil && result.Status != sandbox.OK {
		e.doubts = append(e.doubts, solveScript+" failed: "+ending(result))
		e.solveLog = solveScript + ":\n" + clip.Middle(log, maxLog/4) + "\n" + testScript + ":\n"
	}
	return err
}

// upload copies one of the task's folders into the container.
func (e *environment) upload(ctx context.Context, folder, to string) error {
	root, err := os.OpenRoot(e.task.dir)
	if err != nil {
		return err
	}
	defer root.Close()
	files, err := fs.Sub(root.FS(), folder)
	if err != nil {
		return err
	}
	return sandbox.CopyIn(ctx, e.box, to, files)
}

// A script is a command of the task's, for bash.
type script struct {
	text      string
	args      []string
	user, dir string
	env       []string
	timeout   time.Duration
}

// run runs s with the variables that Harbor would give it, and none of the sandbox's own.
func (e *environment) run(ctx context.Context, s script) (sandbox.Result, error) {
	args := shell.Args(cleanEnvScript, slices.Concat(e.env, s.env, []string{"bash", "-c", s.text, "bash"}, s.args)...)
	return e.box.Run(ctx, sandbox.Command{Args: e.as(s.user, args), Dir: s.dir, Merge: true, Timeout: s.timeout})
}

// runFile runs an uploaded file as s says, and returns the output that it wrote to log.
func (e *environment) runFile(ctx context.Context, file, log string, s script) (_ sandbox.Result, output string, _ error) {
	if _, err := e.asRoot(ctx, "preparing "+file, `chmod +x "$1" && rm -rf "$2"`, file, log); err != nil {
		return sandbox.Result{}, "", err
	}
	s.text, s.args = `("$1") >"$2" 2>&1`, []string{file, log}
	result, err := e.run(ctx, s)
	if err != nil {
		return result, "", err
	}
	output, _ = e.asRoot(ctx, "", `[ -f "$1" ] && cat "$1"`, log) // a script may have removed it
	return result, result.Output + output, nil
}

// must runs s, whose failure is an error that starts with what.
func (e *environment) must(ctx context.Context, what string, s script) error {
	result, err := e.run(ctx, s)
	return failure(what, result, err)
}

// asRoot runs a script of ours, and returns its output.
func (e *environment) asRoot(ctx context.Context, what, text string, args ...string) (string, error) {
	// The agent may have removed the working directory.
	result, err := e.box.Run(ctx, sandbox.Command{Args: shell.Args(text, args...), Dir: "/", Merge: true})
	return result.Output, failure(what, result, err)
}

func failure(what string, result sandbox.Result, err error) error {
	switch {
	case err != nil:
		return fmt.Errorf("%s: %w", what, err)
	case result.Status != sandbox.OK:
		return fmt.Errorf("%s failed: %s", what, cmp.Or(lastWords(result.Output), ending(result)))
	}
	return nil
}

// ending says how a command failed.
func ending(result sandbox.Result) string {
	if result.Status == sandbox.Failed {
		return fmt.Sprint("exit status ", result.ExitCode)
	}
	return clip.Line(result.Error, 200)
}
