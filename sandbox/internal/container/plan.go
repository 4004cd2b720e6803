// Package container is what the containerd and docker executors have in common. It
// decides what a sandbox's container looks like, so that both make the same one,
// and runs its life from the pull to the close.
package container

import (
	"cmp"
	_ "embed"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/agentsmith/agentsmith/sandbox"
	"github.com/agentsmith/agentsmith/sandbox/internal/guest"
	"github.com/agentsmith/agentsmith/sandbox/internal/session"
)

// defaultImage serves when neither the config nor the executor names an image.
const defaultImage = "python:3.12"

// own holds HOME and TMPDIR, in a place where any user can make them.
const own = "/var/tmp/sandbox"

//go:embed find-python.sh
var findPython string

// A Plan describes a container. Its Config has an Image.
type Plan struct {
	*session.Plan

	Args     []string
	Mounts   []Mount // parents first
	UID, GID int
	// Memory is the cgroup's limit. It lies above the config's, to leave the
	// supervisor room to survive and report. It also holds the spare's copy of every
	// page, or the kernel would kill a step before the watchdog drops its spare.
	Memory  int64
	ShmSize int64
	// Tasks is the cgroup's limit on processes and threads.
	Tasks int
}

// A Mount shows a host path in the container.
type Mount struct {
	Host, Guest string
	ReadOnly    bool
}

// An Engine is what a plan must know of the program that will run it.
type Engine struct {
	// Name is the executor's, and Image its default, which may be empty.
	Name, Image string
	// Rootless says that root in a container is the engine's own user on the host.
	Rootless bool
	// NoCgroup says that the engine cannot limit memory and processes, as a
	// rootless one cannot without cgroup v2.
	NoCgroup bool
	// UserNamespaces says that the engine's seccomp profile may let code make
	// them, and so regain capabilities.
	UserNamespaces bool
	// MountsFiles says that the executor shows host files of its own choice, read-only.
	MountsFiles bool
	// Runtime names the runtime or its shim. If it is empty, it is runc.
	Runtime string
}

// ownKernel reports whether a container may have a kernel of its own, as with gVisor
// and Kata. A runtime can have any name, so that is assumed of all but the known ones.
func (e Engine) ownKernel() bool {
	known := func(name string) bool { return strings.Contains(path.Base(e.Runtime), name) }
	return e.Runtime != "" && !slices.ContainsFunc([]string{"runc", "crun", "youki", "nvidia"}, known)
}

// NewPlan plans a container.
func NewPlan(c sandbox.Config, engine Engine) (*Plan, error) {
	c, err := session.Normalize(c)
	if err != nil {
		return nil, err
	}
	if c.Mount != "" && (!path.IsAbs(c.Mount) || path.Clean(c.Mount) == "/") {
		return nil, fmt.Errorf("%s: Mount is %q; want an absolute path below the root", engine.Name, c.Mount)
	}
	c.Image = cmp.Or(c.Image, engine.Image, defaultImage)
	p := &Plan{Plan: session.NewPlan(c, engine.Name), Memory: 2*c.Limits.Memory + 32<<20, ShmSize: c.Limits.Memory / 2}
	// Either way Python is the container's first process, whose end ends all others.
	python := []string{"/bin/sh", "-c", findPython, "sh"}
	if c.Python != "" {
		python = []string{c.Python}
	}
	p.Args = append(python, guest.Args(guest.Supervisor)...)
	p.Info.Workspace, p.Info.Home, p.Info.Temp = path.Clean(cmp.Or(c.Mount, "/workspace")), own+"/home", own+"/tmp"
	if !engine.Rootless { // where only the container's root owns the caller's files
		p.chooseUser()
	}
	// The image's own files can be changed too, so the whole root counts as disk.
	private := []string{p.Info.Home, p.Info.Temp}
	p.Folders, p.Own, p.Shared, p.Rest = private, private, []string{p.Info.Workspace}, []string{"/"}
	p.Shm, p.Cgroup, p.Tasks = true, !engine.NoCgroup, p.MaxProcesses()
	p.share()
	p.Info.Read, p.Info.Write = guestPaths(c.Read), guestPaths(c.Write)
	if engine.ownKernel() {
		p.allowForKernel()
	} else if engine.UserNamespaces || slices.ContainsFunc(p.Mounts, func(m Mount) bool { return !m.ReadOnly }) {
		p.Policy = extraPolicy(false)
	}

	p.Claim(sandbox.GuardFiles, sandbox.GuardEnvironment, sandbox.GuardSyscalls, sandbox.GuardSignals, sandbox.GuardMetadata, sandbox.GuardPIDs)
	if p.Cgroup && !engine.ownKernel() {
		p.Claim(sandbox.GuardCgroup)
	}
	if !c.Network {
		p.Claim(sandbox.GuardNetwork)
	}
	return p, nil
}

// allowForKernel adapts the plan to a container with a kernel of its own.
func (p *Plan) allowForKernel() {
	// The cgroup holds that kernel, which dies if it meets a limit. gVisor's ptrace
	// platform takes a host thread for each pair of a process and a thread of its own.
	p.Memory += 256 << 20
	p.Tasks = 2048 + 16*p.Tasks
	// gVisor ignores the engine's seccomp profile by default.
	p.Policy = extraPolicy(true)
	// It also lays a file system in memory over a /tmp that is empty, where the disk limit would not apply.
	if !slices.ContainsFunc(p.Mounts, func(m Mount) bool { return m.Guest == "/tmp" }) {
		p.Mounts = append(p.Mounts, Mount{os.DevNull, "/tmp/.keep", true})
	}
}

// chooseUser picks the caller's user where that owns the shared files, since
// root without capabilities could not use them. An image's own workspace needs root.
func (p *Plan) chooseUser() {
	c := p.Config
	shares := c.Workspace != "" || c.Mount == "" && len(c.Read)+len(c.Write) > 0
	if runtime.GOOS != "linux" || !shares || os.Geteuid() == 0 {
		return
	}
	p.UID, p.GID = os.Geteuid(), os.Getegid()
	if c.Workspace == "" {
		p.Info.Workspace = own + "/work" // only root could make /workspace
	}
}

// share mounts the host's paths, and /dev/null over the sockets inside them.
func (p *Plan) share() {
	c := p.Config
	if c.Workspace != "" {
		p.Mounts = append(p.Mounts, Mount{Host: c.Workspace, Guest: p.Info.Workspace})
	}
	// Docker refuses two mounts at one place. The writable one comes first, and wins.
	for i, host := range slices.Concat(c.Write, c.Read) {
		m := Mount{host, guestPath(host), i >= len(c.Write)}
		if slices.ContainsFunc(p.Mounts, func(other Mount) bool { return other.Guest == m.Guest }) {
			continue
		}
		p.Mounts = append(p.Mounts, m)
		if !m.ReadOnly {
			p.Shared = append(p.Shared, m.Guest)
		}
	}
	shares := p.Mounts
	for _, socket := range session.HostSockets(c) {
		for _, m := range shares {
			rest, inside := strings.CutPrefix(socket, m.Host+"/")
			if cover := (Mount{os.DevNull, path.Join(m.Guest, rest), true}); inside && !slices.Contains(p.Mounts, cover) {
				p.Mounts = append(p.Mounts, cover)
			}
		}
	}
	slices.SortFunc(p.Mounts, func(a, b Mount) int { return cmp.Compare(a.Guest, b.Guest) })
}

// guestPath returns where a shared path of the host is mounted.
func guestPath(host string) string {
	return filepath.ToSlash(strings.TrimPrefix(host, filepath.VolumeName(host)))
}

func guestPaths(hosts []string) (guests []string) {
	for _, host := range hosts {
		guests = append(guests, guestPath(host))
	}
	return guests
}

// explain adds the image to an error from starting its container, and the way
// out if the image has no shell to find Python with.
func (p *Plan) explain(err error) error {
	hint := ""
	if p.Config.Python == "" && strings.Contains(err.Error(), "/bin/sh") {
		hint = " (to use an image without a shell, set Config.Python to its Python 3.8 or later)"
	}
	return fmt.Errorf("%s: %s: %w%s", p.Info.Executor, p.Config.Image, err, hint)
}
