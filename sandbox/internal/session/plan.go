package session

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/agentsmith/agentsmith/sandbox"
)

// A Plan is what an executor decides about a sandbox before it starts. The
// supervisor gets the fields that have a JSON name, whose paths are the guest's.
type Plan struct {
	Config sandbox.Config `json:"-"` // from [Normalize]
	Info   sandbox.Info   `json:"-"`

	// Folders are made before anything else.
	Folders []string `json:"folders"`
	// Own, Shared and Rest are measured against the disk limit. Own began empty.
	// Rest is walked only when free space falls.
	Own    []string `json:"own"`
	Shared []string `json:"shared"`
	Rest   []string `json:"rest"`
	// NProc is RLIMIT_NPROC, or 0 where that would count other processes.
	NProc int `json:"nproc"`
	// Shm says that /dev/shm is the sandbox's own, and Cgroup that it has a cgroup.
	Shm    bool `json:"shm"`
	Cgroup bool `json:"cgroup"`
	// Policy is the confinement that the supervisor applies to itself.
	Policy any `json:"policy"`
}

// NewPlan starts a plan for the named executor. Its guards are those of the
// supervisor's watchdog, which every sandbox has.
func NewPlan(c sandbox.Config, executor string) *Plan {
	guards := []string{sandbox.GuardMemory, sandbox.GuardProcesses, sandbox.GuardDisk}
	return &Plan{Config: c, Info: sandbox.Info{ID: NewID(), Executor: executor, Imports: c.Imports, Guards: guards}}
}

// NewID returns a name that no other sandbox has had.
func NewID() string { return strings.ToLower(rand.Text()[:20]) }

// Claim adds to the guards that [sandbox.Info] names.
func (p *Plan) Claim(guards ...string) { p.Info.Guards = append(p.Info.Guards, guards...) }

// MaxProcesses is the value for an executor's hard cap on processes. It lies
// above [sandbox.Limits.Processes] by enough for the supervisor and the spare,
// and for the watchdog to see the limit passed.
func (p *Plan) MaxProcesses() int { return p.Config.Limits.Processes + 8 }

// spec returns the body of the first frame.
func (p *Plan) spec() []byte {
	env := []string{
		"HOME=" + p.Info.Home, "TMPDIR=" + p.Info.Temp, "LANG=C.UTF-8", "PYTHONUNBUFFERED=1", "MPLBACKEND=Agg",
		// Nobody is there to page through text, edit a message or type a password.
		"PAGER=cat", "GIT_PAGER=cat", "GIT_EDITOR=true", "GIT_TERMINAL_PROMPT=0",
		// One thread for each of a large host's cores would use up the limits.
		"OPENBLAS_NUM_THREADS=1", "OMP_NUM_THREADS=1", "MKL_NUM_THREADS=1",
	}
	return encode(struct {
		*Plan
		Workspace string         `json:"workspace"`
		Env       []string       `json:"env"`
		Imports   []string       `json:"imports"`
		Limits    sandbox.Limits `json:"limits"`
	}{p, p.Info.Workspace, append(env, p.Config.Env...), p.Config.Imports, p.Config.Limits})
}

// Normalize checks c and returns a copy with default limits filled in and host
// paths made absolute. The copy shares no slice with c.
func Normalize(c sandbox.Config) (sandbox.Config, error) {
	l := &c.Limits
	if l.Time < 0 || l.Memory < 0 || l.Processes < 0 || l.OpenFiles < 0 || l.Disk < 0 || l.Output < 0 {
		return c, fmt.Errorf("sandbox: a limit is negative: %+v", *l)
	}
	l.Time = cmp.Or(l.Time, 30*time.Second)
	l.Memory = cmp.Or(l.Memory, 512<<20)
	l.Processes = cmp.Or(l.Processes, 256)
	l.OpenFiles = cmp.Or(l.OpenFiles, 1024)
	l.Disk = cmp.Or(l.Disk, 1<<30)
	l.Output = cmp.Or(l.Output, 64<<10)
	if l.Memory < 16<<20 {
		return c, fmt.Errorf("sandbox: a memory limit of %d bytes is too small for Python, which needs 16 MiB", l.Memory)
	}
	if l.OpenFiles < 32 {
		return c, fmt.Errorf("sandbox: a limit of %d open files is too small for Python, which needs 32", l.OpenFiles)
	}
	c.Env, c.CommandEnv, c.Imports = slices.Clone(c.Env), slices.Clone(c.CommandEnv), slices.Clone(c.Imports)
	if err := checkEnv(slices.Concat(c.Env, c.CommandEnv)); err != nil {
		return c, err
	}
	c.Read, c.Write = slices.Clone(c.Read), slices.Clone(c.Write)
	for _, paths := range [][]string{c.Read, c.Write} {
		for i := range paths {
			if err := resolve(&paths[i]); err != nil {
				return c, fmt.Errorf("sandbox: path to share: %w", err)
			}
		}
	}
	if c.Workspace == "" {
		return c, nil
	}
	if err := resolve(&c.Workspace); err != nil {
		return c, fmt.Errorf("sandbox: workspace: %w", err)
	}
	if info, err := os.Stat(c.Workspace); err != nil || !info.IsDir() {
		return c, fmt.Errorf("sandbox: workspace %s is not a directory", c.Workspace)
	}
	return c, nil
}

// resolve checks a path to share, and makes it absolute. Its links stay, since
// code expects to find it under the name that it was given.
func resolve(path *string) error {
	_, statErr := os.Stat(*path)
	abs, err := filepath.Abs(*path)
	if err := cmp.Or(statErr, err); err != nil {
		return err
	}
	if target, _ := filepath.EvalSymlinks(abs); target == filepath.Dir(target) {
		return fmt.Errorf("%s is the whole file system; name the directories that the code needs", *path)
	}
	*path = abs
	return nil
}

func checkEnv(entries []string) error {
	for i, entry := range entries {
		// The entry is not quoted, since it may be a secret.
		if strings.IndexByte(entry, '=') < 1 || strings.Contains(entry, "\x00") {
			return fmt.Errorf("sandbox: environment entry %d is not of the form NAME=value", i+1)
		}
	}
	return nil
}

// HostSockets returns the Unix sockets on which the host listens inside the
// directories that c shares, for an executor to hide. Even a read-only mount lets
// code connect to one. A socket that c names itself is meant to be shared.
func HostSockets(c sandbox.Config) (found []string) {
	shared := slices.Concat(c.Read, c.Write)
	if c.Workspace != "" {
		shared = append(shared, c.Workspace)
	}
	if len(shared) == 0 {
		return nil
	}
	// The kernel's list spares a walk of the directories. Other systems have none,
	// and no socket of theirs works in a container.
	table, _ := os.ReadFile("/proc/net/unix")
	sockets := map[string]bool{} // the list repeats a path for each connection
	for line := range strings.Lines(string(table)) {
		if _, path, ok := strings.Cut(strings.TrimSuffix(line, "\n"), " /"); ok {
			sockets["/"+path] = true
		}
	}
	// Paths are compared without their links, and returned as c spells them.
	targets := make([]string, len(shared))
	for i, dir := range shared {
		targets[i], _ = filepath.EvalSymlinks(dir)
	}
	for socket := range sockets {
		socket, _ = filepath.EvalSymlinks(socket)
		if info, err := os.Stat(socket); err != nil || info.Mode().Type() != fs.ModeSocket || slices.Contains(targets, socket) {
			continue
		}
		for i, target := range targets {
			if rest, ok := strings.CutPrefix(socket, target+"/"); ok {
				found = append(found, filepath.Join(shared[i], rest))
			}
		}
	}
	slices.Sort(found)
	return slices.Compact(found)
}
