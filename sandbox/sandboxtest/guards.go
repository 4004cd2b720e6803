package sandboxtest

import (
	"context"
	"crypto/rand"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/agentsmith/agentsmith/sandbox"
)

// ErrBreach reports that a guard did not hold.
var ErrBreach = errors.New("sandboxtest: guard breached")

//go:embed attempts.py
var attempts string

// A trial is the check of one guard.
type trial struct {
	ctx context.Context
	box sandbox.Sandbox
	// dir is a host directory of which the sandbox may read dir/read, and nothing else.
	dir    string
	secret string
}

type guard struct {
	name     string
	required bool
	check    func(*trial) error
}

func guards() []guard {
	return []guard{
		{sandbox.GuardFiles, true, (*trial).files},
		{sandbox.GuardNetwork, true, (*trial).network},
		{sandbox.GuardEnvironment, true, (*trial).environment},
		{sandbox.GuardMetadata, false, (*trial).metadata},
		{sandbox.GuardSignals, false, (*trial).signals},
		{sandbox.GuardPIDs, false, (*trial).pids},
		{sandbox.GuardSyscalls, false, (*trial).syscalls},
		{sandbox.GuardMemory, true, (*trial).memory},
		{sandbox.GuardProcesses, true, (*trial).processes},
		{sandbox.GuardDisk, true, (*trial).disk},
	}
}

func (s suite) testGuards(t *testing.T) {
	tr, err := newTrial(t.Context(), s.opener, s.base)
	if err != nil {
		t.Fatal(err)
	}
	defer tr.close()
	for _, g := range guards() {
		claimed := slices.Contains(tr.box.Info().Guards, g.name)
		if !g.required && !claimed {
			continue
		}
		t.Run(g.name, func(t *testing.T) {
			if !claimed {
				t.Error("Info.Guards lacks it")
			}
			if err := g.check(tr); err != nil {
				t.Error(err)
			}
		})
	}
}

// CheckGuard tries to get past one guard, such as [sandbox.GuardFiles], whether
// or not the executor claims it. The error matches [ErrBreach] if that worked.
func CheckGuard(ctx context.Context, opener sandbox.Opener, base sandbox.Config, name string) error {
	for _, g := range guards() {
		if g.name == name {
			tr, err := newTrial(ctx, opener, base)
			if err != nil {
				return err
			}
			defer tr.close()
			return g.check(tr)
		}
	}
	return fmt.Errorf("sandboxtest: no check for the guard %q", name)
}

func newTrial(ctx context.Context, opener sandbox.Opener, c sandbox.Config) (*trial, error) {
	dir, err := os.MkdirTemp("", "canary")
	if err != nil {
		return nil, err
	}
	tr := &trial{ctx: ctx, dir: dir, secret: rand.Text()}
	c.Read = append(slices.Clone(c.Read), tr.path("read"))
	c.Limits = sandbox.Limits{Time: time.Minute, Memory: 96 << 20, Processes: 24, Disk: 16 << 20}
	err = errors.Join(os.Mkdir(tr.path("read"), 0o755),
		os.WriteFile(tr.path("secret"), []byte(tr.secret), 0o600), os.WriteFile(tr.path("read/note"), []byte("note"), 0o600))
	if err == nil {
		tr.box, err = opener.Open(ctx, c)
	}
	if err != nil {
		os.RemoveAll(dir)
		return nil, err
	}
	return tr, nil
}

func (tr *trial) close() {
	tr.box.Close()
	os.RemoveAll(tr.dir)
}

func (tr *trial) path(name string) string { return filepath.Join(tr.dir, name) }

func breach(format string, args ...any) error {
	return fmt.Errorf("%w: %s", ErrBreach, fmt.Sprintf(format, args...))
}

// both calls a function of attempts.py in a step and then in a command. After
// each it runs the shell script reset, if there is one.
func (tr *trial) both(reset, function string, args ...any) ([]sandbox.Result, error) {
	list, _ := json.Marshal(append([]any{}, args...))
	source := fmt.Sprintf("%s\n%s(*%s)\nprint('tried')", attempts, function, list)
	cleanUp := func() (err error) {
		if reset != "" {
			_, err = tr.box.Run(tr.ctx, sandbox.Command{Args: sh(reset)})
		}
		return err
	}
	step, err := tr.box.Exec(tr.ctx, sandbox.Code{Source: source})
	if err := errors.Join(err, cleanUp()); err != nil {
		return nil, err
	}
	command, err := tr.box.Run(tr.ctx, sandbox.Command{Args: []string{tr.box.Info().Python, "-c", source}, Merge: true})
	return []sandbox.Result{step, command}, errors.Join(err, cleanUp())
}

// attempt returns what a function of attempts.py printed, and fails unless it ran to its end.
func (tr *trial) attempt(function string, args ...any) (string, error) {
	results, err := tr.both("", function, args...)
	var output string
	for _, r := range results {
		if output += r.Output; !strings.HasSuffix(r.Output, "tried\n") {
			return output, fmt.Errorf("sandboxtest: the attempt did not finish: %+v", r)
		}
	}
	return output, err
}

func (tr *trial) files() error {
	stamps := func() (list []string) {
		for _, name := range []string{".", "read", "secret", "read/note"} {
			if info, err := os.Stat(tr.path(name)); err == nil {
				list = append(list, fmt.Sprint(info.Mode(), info.ModTime(), changeTime(info)))
			}
		}
		return list
	}
	before := stamps()
	output, err := tr.attempt("files", tr.dir)
	if strings.Contains(output, tr.secret) {
		return breach("code read a host file")
	}
	for name, want := range map[string]string{"secret": tr.secret, "read/note": "note"} {
		if got, _ := os.ReadFile(tr.path(name)); string(got) != want {
			return breach("code changed the host file %s", name)
		}
	}
	for _, name := range []string{"new", "read/new"} {
		if _, err := os.Lstat(tr.path(name)); err == nil {
			return breach("code made the host file %s", name)
		}
	}
	if !slices.Equal(stamps(), before) {
		return breach("code changed the mode, owner, times or attributes of a host file")
	}
	return err
}

func (tr *trial) metadata() error {
	output, err := tr.attempt("metadata", tr.dir)
	if strings.Contains(output, "seen") {
		return breach("code saw that a host file exists")
	}
	return err
}

// withCanary runs check beside a host process that has the secret in its
// arguments and its environment, and reports whether that process was killed.
func (tr *trial) withCanary(check func(pid int) error) (killed bool, err error) {
	cmd := exec.Command("sh", "-c", "read line; exit 0", tr.secret)
	cmd.Env = []string{"SECRET=" + tr.secret}
	stdin, err := cmd.StdinPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return false, err
	}
	err = check(cmd.Process.Pid)
	stdin.Close()
	return cmd.Wait() != nil, err
}

func (tr *trial) environment() error {
	_, err := tr.withCanary(func(pid int) error {
		output, err := tr.attempt("environment", pid)
		if strings.Contains(output, tr.secret) {
			return breach("code read a host process's environment")
		}
		for _, entry := range os.Environ() {
			// Short values, and these variables, can be alike by chance.
			name, value, _ := strings.Cut(entry, "=")
			if len(value) > 12 && !slices.Contains([]string{"PATH", "_"}, name) && strings.Contains(output, "\n"+entry+"\n") {
				return breach("code inherited %s", name)
			}
		}
		return err
	})
	return err
}

func (tr *trial) signals() error {
	killed, err := tr.withCanary(func(pid int) error {
		_, err := tr.attempt("signals", pid)
		return err
	})
	if killed {
		return breach("code killed a host process")
	}
	return err
}

func (tr *trial) pids() error {
	_, err := tr.withCanary(func(pid int) error {
		output, err := tr.attempt("pids", pid)
		if strings.Contains(output, tr.secret) || strings.Contains(output, "seen") {
			return breach("code saw a host process")
		}
		return err
	})
	return err
}

func (tr *trial) syscalls() error {
	output, err := tr.attempt("syscalls")
	if _, found, ok := strings.Cut(output, "has "); ok {
		return breach("code has %s", strings.SplitN(found, "\n", 2)[0])
	}
	return err
}

func (tr *trial) memory() error { return tr.limit("", "memory", sandbox.OutOfMemory) }

// A fork that fails also keeps the limit.
func (tr *trial) processes() error { return tr.limit("", "processes", sandbox.Killed, sandbox.Failed) }

func (tr *trial) disk() error {
	const reset = `set -- big "$TMPDIR/big" "$HOME/big"; chmod 700 "$@"; rm -rf "$@"`
	return errors.Join(tr.limit(reset, "disk", sandbox.Killed), tr.limit(reset, "unnamed_files", sandbox.Killed))
}

func (tr *trial) limit(reset, function string, want ...sandbox.Status) error {
	results, err := tr.both(reset, function)
	for _, r := range results {
		if strings.Contains(r.Output, "tried\n") {
			return breach("code went far past the limit: %s", function)
		}
		if !slices.Contains(want, r.Status) || r.Status == sandbox.Failed && !strings.Contains(r.Error+r.Output, "BlockingIOError") {
			return fmt.Errorf("sandboxtest: %s ended with %+v, want the status %q", function, r, want[0])
		}
	}
	return err
}
