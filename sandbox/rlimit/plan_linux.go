package rlimit

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/agentsmith/agentsmith/sandbox"
	"github.com/agentsmith/agentsmith/sandbox/internal/seccomp"
	"github.com/agentsmith/agentsmith/sandbox/internal/session"
)

// ownFolder is where a sandbox with namespaces sees its folder.
const ownFolder = "/sandbox"

// A plan is all that is decided about a sandbox before it starts.
type plan struct {
	folder     string // on the host; holds the private workspace, HOME and TMPDIR
	cloneFlags int
	config     sandbox.Config
	info       sandbox.Info
	layout     session.Layout
	policy     policy
}

// A policy is applied by the supervisor's confine.py.
type policy struct {
	Root      string      `json:"root"`
	UID       int         `json:"uid"`
	GID       int         `json:"gid"`
	Mounts    [][3]string `json:"mounts"` // action, path, source
	Writable  []string    `json:"writable"`
	PivotRoot int         `json:"pivot_root"`
	PIDMax    int         `json:"pid_max"`
	Loopback  bool        `json:"loopback"`

	Handled uint64            `json:"handled"`
	Scoped  uint64            `json:"scoped"`
	Rules   map[string]uint64 `json:"rules"`

	Seccomp string  `json:"seccomp"`
	Broker  *broker `json:"broker"`
}

func newPlan(c sandbox.Config, sys *system, mode Isolation) (*plan, error) {
	temp, err := filepath.Abs(os.TempDir())
	if err == nil {
		temp, err = filepath.EvalSymlinks(temp)
	}
	if err == nil {
		err = unix.Access(temp, unix.W_OK)
	}
	if err != nil {
		return nil, fmt.Errorf("the temporary directory %s: %w", os.TempDir(), err)
	}
	p := &plan{config: c, info: sandbox.Info{ID: session.NewID(), Executor: "rlimit"}}
	p.folder = filepath.Join(temp, "agentsmith-"+p.info.ID)
	p.config.Env = append([]string{"GIT_CONFIG_NOSYSTEM=1"}, c.Env...) // git stops at a file that it may not read
	own := p.folder
	if mode == Namespaces {
		own = ownFolder
	}
	shared := p.lay(own)
	p.info.Guards = guards(mode, c.Network)
	if mode == Unconfined {
		return p, nil
	}

	if mode == Landlock && sys.landlock == 0 {
		return nil, &session.StartError{Reason: "the kernel does not offer it"}
	}
	if p.policy.Seccomp, err = seccomp.Assemble(rules(mode, c.Network, sys.landlock)); err != nil {
		return nil, &session.StartError{Reason: err.Error()}
	}
	shared = slices.Concat(sys.readable, shares(c.Read, false), shared)
	if mode == Landlock {
		shared = append(shared, shares(strings.Fields(namePaths), false)...)
	}
	if c.Network {
		shared = append(shared, shares(strings.Fields(networkPaths), false)...)
	}
	if mode == Namespaces {
		err = p.isolate(sys, shared)
	} else {
		p.policy.Broker, err = newBroker(sys, own, shared)
	}
	if err != nil {
		return nil, err
	}
	p.policy.restrict(sys, mode, own, shared)
	return p, nil
}

// lay places the sandbox's directories, and returns those of the host that it may write.
func (p *plan) lay(own string) []share {
	p.info.Workspace, p.info.Home, p.info.Temp = own+"/work", own+"/home", own+"/tmp"
	writable := p.config.Write
	if p.config.Workspace != "" {
		p.info.Workspace = p.config.Workspace
		writable = append([]string{p.config.Workspace}, writable...)
	}
	p.layout = session.Layout{
		Folders: []string{p.folder, p.folder + "/work", p.folder + "/home", p.folder + "/tmp"},
		Own:     []string{own},
		Shared:  writable,
		Policy:  &p.policy,
	}
	return shares(writable, true)
}

// isolate plans the namespaces.
func (p *plan) isolate(sys *system, shared []share) error {
	for _, s := range shared {
		if within(s.path, ownFolder) || within(s.path, "/proc") || s.path == "/dev" {
			return fmt.Errorf("cannot share %s: the sandbox has its own", s.name)
		}
	}
	p.cloneFlags = unix.CLONE_NEWUSER | unix.CLONE_NEWNS | unix.CLONE_NEWPID
	if !p.config.Network {
		p.cloneFlags |= unix.CLONE_NEWNET
		p.policy.Loopback = true
	}
	limits := p.config.Limits
	p.policy.Root, p.policy.UID, p.policy.GID, p.policy.PivotRoot = p.folder, os.Geteuid(), os.Getegid(), unix.SYS_PIVOT_ROOT
	p.policy.Mounts, p.policy.Writable = mounts(slices.Concat(shared, sys.devices), p.madeUp(), session.HostSockets(p.config), limits.Memory/2)
	p.layout.Shm = true
	if sys.kernel >= 514 { // before, it counted all the user's processes
		p.layout.NProc = limits.Processes + session.Headroom
	}
	// RLIMIT_NPROC does not bind root. Before Linux 6.14 pid_max was the host's own.
	if reserved := 300; sys.kernel >= 614 && p.policy.UID == 0 {
		p.policy.PIDMax = reserved + limits.Processes + session.Headroom
	}
	return nil
}

// madeUp returns the files that stand in for the host's, which name its people
// and the machines that it knows.
func (p *plan) madeUp() map[string]string {
	name := "sandbox"
	if p.policy.UID == 0 {
		name = "root"
	}
	files := map[string]string{
		"/etc/passwd": fmt.Sprintf("%s:x:%d:%d::%s:/bin/sh\nnobody:x:65534:65534::/:/bin/false\n", name, p.policy.UID, p.policy.GID, p.info.Home),
		"/etc/group":  fmt.Sprintf("%s:x:%d:\nnogroup:x:65534:\n", name, p.policy.GID),
	}
	if !p.config.Network {
		host, _ := os.Hostname() // programs look their own machine up
		files["/etc/hosts"] = "127.0.0.1 localhost " + host + "\n::1 localhost\n"
	}
	return files
}

func guards(mode Isolation, network bool) []string {
	list := []string{sandbox.GuardMemory, sandbox.GuardProcesses, sandbox.GuardDisk}
	if mode == Unconfined {
		return list
	}
	list = append(list, sandbox.GuardFiles, sandbox.GuardEnvironment, sandbox.GuardSyscalls, sandbox.GuardSignals)
	if !network {
		list = append(list, sandbox.GuardNetwork)
	}
	if mode == Namespaces {
		list = append(list, sandbox.GuardMetadata, sandbox.GuardPIDs)
	}
	return list
}
