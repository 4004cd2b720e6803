package session

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/agentsmith/agentsmith/sandbox"
)

// A Layout is what an executor tells the supervisor beyond the [sandbox.Config].
// All paths are the guest's.
type Layout struct {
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
	Policy any `json:"policy,omitempty"`
}

type spec struct {
	Layout
	Workspace string   `json:"workspace"`
	Env       []string `json:"env"`
	Imports   []string `json:"imports"`
	Memory    int64    `json:"memory"`
	Processes int      `json:"processes"`
	Files     int      `json:"files"`
	Disk      int64    `json:"disk"`
	Output    int      `json:"output"`
}

func newSpec(c sandbox.Config, info sandbox.Info, layout Layout) spec {
	for _, list := range []*[]string{&layout.Folders, &layout.Own, &layout.Shared, &layout.Rest} {
		*list = append([]string{}, *list...) // never null
	}
	env := []string{
		"HOME=" + info.Home, "TMPDIR=" + info.Temp, "LANG=C.UTF-8", "PYTHONUNBUFFERED=1", "MPLBACKEND=Agg",
		"PAGER=cat", "GIT_PAGER=cat", "GIT_EDITOR=true", "GIT_TERMINAL_PROMPT=0",
		// One thread for each of a large host's cores would use up the limits.
		"OPENBLAS_NUM_THREADS=1", "OMP_NUM_THREADS=1", "MKL_NUM_THREADS=1",
	}
	l := c.Limits
	return spec{layout, info.Workspace, append(env, c.Env...), c.Imports, l.Memory, l.Processes, l.OpenFiles, l.Disk, l.Output}
}

// Headroom is how far an executor's hard cap on processes should lie above
// [sandbox.Limits.Processes]: enough for the supervisor, the spare, and for the
// watchdog to see the limit passed.
const Headroom = 8

// NewID returns a name that no other sandbox has had.
func NewID() string { return strings.ToLower(rand.Text()[:20]) }

// Normalize checks c and returns a copy with default limits filled in and host
// paths made absolute.
func Normalize(c sandbox.Config) (sandbox.Config, error) {
	l := &c.Limits
	if l.Time < 0 || l.Memory < 0 || l.Processes < 0 || l.OpenFiles < 0 || l.Disk < 0 || l.Output < 0 {
		return c, fmt.Errorf("sandbox: a limit is negative: %+v", *l)
	}
	*l = sandbox.Limits{
		Time:      cmp.Or(l.Time, 30*time.Second),
		Memory:    cmp.Or(l.Memory, 512<<20),
		Processes: cmp.Or(l.Processes, 256),
		OpenFiles: cmp.Or(l.OpenFiles, 1024),
		Disk:      cmp.Or(l.Disk, 1<<30),
		Output:    cmp.Or(l.Output, 64<<10),
	}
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
	return c, resolvePaths(&c)
}

func resolvePaths(c *sandbox.Config) (err error) {
	c.Read, c.Write = slices.Clone(c.Read), slices.Clone(c.Write)
	for _, paths := range [][]string{c.Read, c.Write} {
		for i := range paths {
			if paths[i], _, err = resolve(paths[i]); err != nil {
				return fmt.Errorf("sandbox: path to share: %w", err)
			}
		}
	}
	if c.Workspace == "" {
		return nil
	}
	var isDir bool
	if c.Workspace, isDir, err = resolve(c.Workspace); err != nil {
		return fmt.Errorf("sandbox: workspace: %w", err)
	}
	if !isDir {
		return fmt.Errorf("sandbox: workspace %s is not a directory", c.Workspace)
	}
	return nil
}

func resolve(path string) (abs string, isDir bool, err error) {
	info, err := os.Stat(path)
	if err != nil {
		return "", false, err
	}
	if abs, err = filepath.Abs(path); err != nil {
		return "", false, err
	}
	if target, _ := filepath.EvalSymlinks(abs); target == filepath.Dir(target) {
		return "", false, fmt.Errorf("%s is the whole file system; name the directories that the code needs", path)
	}
	return abs, info.IsDir(), nil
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
