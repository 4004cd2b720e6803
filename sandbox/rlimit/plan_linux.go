package rlimit

import (
	"cmp"
	"errors"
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

// A plan is all that is decided about a sandbox before it starts. The supervisor's
// confine.py applies it, because Go cannot run code between fork and exec: a
// confined Go thread would let its child read the host's environment.
type plan struct {
	*session.Plan `json:"-"`
	cloneFlags    int
	grants        grants

	// Folder is on the host, and holds the private workspace, HOME and TMPDIR.
	Folder string `json:"folder"`

	// These are for namespaces. Without Mounts there are none.
	root
	UID       int  `json:"uid"`
	GID       int  `json:"gid"`
	PivotRoot int  `json:"pivot_root"` // the number of that call
	PIDMax    int  `json:"pid_max"`
	Loopback  bool `json:"loopback"`
	// Pins are the paths to bind that must have no link in them, each with the inode that it must be, or 0.
	Pins map[string]uint64 `json:"pins"`

	// These are Landlock's ruleset. Without Handled there is none.
	Handled uint64            `json:"handled"`
	Scoped  uint64            `json:"scoped"`
	Rules   map[string]uint64 `json:"rules"`

	// Seccomp is a filter in hexadecimal. Without one, nothing is confined.
	Seccomp string  `json:"seccomp"`
	Broker  *broker `json:"broker"`
}

// grants are what a config's paths led to when its sandbox was opened.
type grants struct {
	workspace []share // one at most
	others    []share
}

// newPlan returns a [session.StartError] if this host lacks what the mode needs. Inherited
// grants, if any, stand for the paths of c, and their workspace for a private copy.
func newPlan(c sandbox.Config, sys *system, mode Isolation, inherited *grants) (*plan, error) {
	// The broker compares paths as the kernel gives them, without links.
	temp, err := filepath.Abs(os.TempDir())
	if err == nil {
		temp, err = filepath.EvalSymlinks(temp)
	}
	if err := cmp.Or(err, unix.Access(temp, unix.W_OK)); err != nil {
		return nil, fmt.Errorf("the temporary directory %s: %w", os.TempDir(), err)
	}
	c.Env = append([]string{"GIT_CONFIG_NOSYSTEM=1"}, c.Env...) // git stops at a file that it may not read
	p := &plan{Plan: session.NewPlan(c, "rlimit")}
	p.Policy = p // whose JSON leaves the embedded Plan out
	p.Info.SystemPaths = strings.Fields(systemPaths)
	p.Folder = filepath.Join(temp, "agentsmith-"+p.Info.ID)
	p.Folders = []string{p.Folder, p.Folder + "/work", p.Folder + "/home", p.Folder + "/tmp"}
	own := p.Folder
	if mode == Namespaces {
		own = ownFolder
	}
	p.Info.Workspace, p.Info.Home, p.Info.Temp = cmp.Or(c.Workspace, own+"/work"), own+"/home", own+"/tmp"
	p.Own, p.Shared = []string{own}, c.Write
	if c.Workspace != "" {
		p.Shared = append([]string{c.Workspace}, c.Write...)
	}
	if mode == Unconfined && len(c.AllowHosts) > 0 {
		return nil, fmt.Errorf("an unconfined sandbox reaches every host, so it cannot keep to AllowHosts: %w", errors.ErrUnsupported)
	}
	if mode == Unconfined {
		return p, nil
	}
	if inherited != nil {
		p.grants.others = inherited.others
	} else {
		p.grants.others = append(shares(c.Read, false), shares(c.Write, true)...)
	}
	if c.Workspace != "" {
		p.grants.workspace = shares([]string{c.Workspace}, true)
	}
	err = p.confine(sys, mode, own)
	if err == nil && inherited != nil {
		p.inherit(*inherited, sys)
	}
	return p, err
}

// confine plans the guards of a sandbox that sees its folder at own.
func (p *plan) confine(sys *system, mode Isolation, own string) (err error) {
	if mode == Landlock && sys.landlock == 0 {
		return &session.StartError{Reason: "the kernel does not offer it"}
	}
	p.Seccomp, err = seccomp.Assemble(rules(mode, p.Config, sys.landlock))
	if err != nil {
		return &session.StartError{Reason: err.Error()}
	}
	p.Claim(sandbox.GuardFiles, sandbox.GuardEnvironment, sandbox.GuardSyscalls, sandbox.GuardSignals)
	granted := slices.Concat(p.grants.others, p.grants.workspace)
	shared := slices.Concat(sys.readable, granted)
	if p.Config.Network {
		shared = append(shared, shares(strings.Fields(networkPaths), false)...)
	} else {
		p.Claim(sandbox.GuardNetwork)
	}
	if mode == Namespaces {
		err = p.isolate(sys, shared)
	} else {
		shared = append(shared, shares(strings.Fields(namePaths), false)...)
		roots := []string{own}
		for _, s := range granted {
			if s.writable {
				roots = append(roots, s.path)
			}
		}
		p.Broker, err = newBroker(sys, roots, len(p.Config.AllowHosts) > 0)
	}
	p.restrict(sys, mode, own, shared)
	return err
}

// isolate plans the namespaces.
func (p *plan) isolate(sys *system, shared []share) error {
	for _, s := range shared {
		if within(s.path, ownFolder) || within(s.path, "/proc") || s.path == "/dev" {
			return fmt.Errorf("cannot share %s: the sandbox has its own", s.name)
		}
	}
	p.Claim(sandbox.GuardMetadata, sandbox.GuardPIDs)
	p.cloneFlags = unix.CLONE_NEWUSER | unix.CLONE_NEWNS | unix.CLONE_NEWPID
	if !p.Config.Network {
		p.cloneFlags |= unix.CLONE_NEWNET
		p.Loopback = true
	}
	// Code keeps the caller's ids, the only ones that a user may map without help.
	p.UID, p.GID, p.PivotRoot = os.Geteuid(), os.Getegid(), unix.SYS_PIVOT_ROOT
	var granted sandbox.Config
	for _, s := range slices.Concat(p.grants.others, p.grants.workspace) {
		granted.Read = append(granted.Read, s.path)
	}
	p.build(slices.Concat(shared, sys.devices), p.stubFiles(), session.HostSockets(granted), p.Config.Limits.Memory/2)
	p.Shm = true
	if sys.kernel >= 514 { // before, it counted all the user's processes
		p.NProc = p.MaxProcesses()
	}
	// RLIMIT_NPROC does not bind root. Before Linux 6.14 pid_max was the host's own.
	// Once the ids have wrapped round, the kernel leaves the first 300 unused.
	if reserved := 300; sys.kernel >= 614 && p.UID == 0 {
		p.PIDMax = reserved + p.MaxProcesses()
	}
	return nil
}

// stubFiles returns the files that stand in for the host's, which name its people
// and the machines that it knows.
func (p *plan) stubFiles() map[string]string {
	name := "sandbox"
	if p.UID == 0 {
		name = "root"
	}
	files := map[string]string{
		"/etc/passwd": fmt.Sprintf("%s:x:%d:%d::%s:/bin/sh\nnobody:x:65534:65534::/:/bin/false\n", name, p.UID, p.GID, p.Info.Home),
		"/etc/group":  fmt.Sprintf("%s:x:%d:\nnogroup:x:65534:\n", name, p.GID),
	}
	if !p.Config.Network {
		host, _ := os.Hostname() // programs look their own machine up
		files["/etc/hosts"] = "127.0.0.1 localhost " + host + "\n::1 localhost\n"
	}
	return files
}
