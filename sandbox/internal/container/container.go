// Package container decides what a sandbox's container looks like, so that the
// containerd and docker executors make the same one.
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

// DefaultImage serves when neither the config nor the executor names an image.
const DefaultImage = "python:3.12"

// own holds HOME and TMPDIR, in a place where any user can make them.
const own = "/var/tmp/sandbox"

//go:embed find-python.sh
var findPython string

// A Plan describes a container.
type Plan struct {
	Config sandbox.Config // normalized, with its Image set
	Info   sandbox.Info
	Layout session.Layout

	Args     []string
	Mounts   []Mount // parents first
	UID, GID int
	// The cgroup's limits lie above the config's, to leave the supervisor room to
	// survive and report. That on memory also holds the spare's copy of every
	// page, or the kernel would kill a step before the watchdog drops its spare.
	Memory, Processes int64
	Shm               int64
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
}

// New plans a container.
func New(c sandbox.Config, engine Engine) (*Plan, error) {
	c, err := session.Normalize(c)
	if err != nil {
		return nil, err
	}
	if c.Mount != "" && (!path.IsAbs(c.Mount) || path.Clean(c.Mount) == "/") {
		return nil, fmt.Errorf("%s: Mount is %q; want an absolute path below the root", engine.Name, c.Mount)
	}
	c.Image = cmp.Or(c.Image, engine.Image, DefaultImage)
	p := &Plan{
		Config:    c,
		Args:      append([]string{"/bin/sh", "-c", findPython, "sh"}, guest.Args(guest.Supervisor)...),
		Memory:    2*c.Limits.Memory + 32<<20,
		Processes: int64(c.Limits.Processes + session.Headroom),
		Shm:       c.Limits.Memory / 2,
	}
	if c.Python != "" {
		p.Args = append([]string{c.Python}, guest.Args(guest.Supervisor)...)
	}
	p.Info = sandbox.Info{
		ID: session.NewID(), Executor: engine.Name, Home: own + "/home", Temp: own + "/tmp",
		Workspace: path.Clean(cmp.Or(c.Mount, "/workspace")), Guards: guards(c.Network, !engine.NoCgroup),
	}
	if !engine.Rootless { // where any user but root would be a stranger to the caller's files
		p.chooseUser()
	}
	p.lay(engine)
	return p, nil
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
		p.Info.Workspace = own + "/work"
	}
}

func (p *Plan) lay(engine Engine) {
	c, private := p.Config, []string{p.Info.Home, p.Info.Temp}
	p.Layout = session.Layout{
		Folders: private, Own: private, Shared: []string{p.Info.Workspace}, Rest: []string{"/"}, Shm: true,
		Cgroup: !engine.NoCgroup,
	}
	if c.Workspace != "" {
		p.Mounts = append(p.Mounts, Mount{Host: c.Workspace, Guest: p.Info.Workspace})
	}
	for i, host := range slices.Concat(c.Write, c.Read) {
		m := Mount{host, filepath.ToSlash(strings.TrimPrefix(host, filepath.VolumeName(host))), i >= len(c.Write)}
		if slices.ContainsFunc(p.Mounts, func(other Mount) bool { return other.Guest == m.Guest }) {
			continue
		}
		p.Mounts = append(p.Mounts, m)
		if !m.ReadOnly {
			p.Layout.Shared = append(p.Layout.Shared, m.Guest)
		}
	}
	if engine.UserNamespaces || slices.ContainsFunc(p.Mounts, func(m Mount) bool { return !m.ReadOnly }) {
		p.Layout.Policy = extraPolicy()
	}
	p.hideSockets()
	slices.SortFunc(p.Mounts, func(a, b Mount) int { return cmp.Compare(a.Guest, b.Guest) })
}

func (p *Plan) hideSockets() {
	shares := p.Mounts
	for _, socket := range session.HostSockets(p.Config) {
		for _, m := range shares {
			rest, inside := strings.CutPrefix(socket, m.Host+"/")
			if cover := (Mount{os.DevNull, path.Join(m.Guest, rest), true}); inside && !slices.Contains(p.Mounts, cover) {
				p.Mounts = append(p.Mounts, cover)
			}
		}
	}
}

func guards(network, cgroup bool) []string {
	list := []string{
		sandbox.GuardMemory, sandbox.GuardProcesses, sandbox.GuardDisk, sandbox.GuardFiles, sandbox.GuardEnvironment,
		sandbox.GuardSyscalls, sandbox.GuardSignals, sandbox.GuardMetadata, sandbox.GuardPIDs,
	}
	if cgroup {
		list = append(list, sandbox.GuardCgroup)
	}
	if !network {
		list = append(list, sandbox.GuardNetwork)
	}
	return list
}

// Explain adds the image to an error from starting its container, and the way
// out if the image has no shell to find Python with.
func (p *Plan) Explain(err error) error {
	hint := ""
	if p.Config.Python == "" && strings.Contains(err.Error(), "/bin/sh") {
		hint = " (to use an image without a shell, set Config.Python to its Python 3.8 or later)"
	}
	return fmt.Errorf("%s: %s: %w%s", p.Info.Executor, p.Config.Image, err, hint)
}
