package session

import (
	"crypto/rand"
	"slices"
	"strings"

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
	return &Plan{Config: c, Info: sandbox.Info{
		ID: NewID(), Executor: executor, HostWorkspace: c.Workspace, Read: c.Read, Write: c.Write,
		Imports: c.Imports, Network: c.Network, AllowHosts: c.AllowHosts, Limits: c.Limits, Guards: guards,
	}}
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
	routes, proxyEnv := planRoutes(p.Config.AllowHosts)
	return encode(struct {
		*Plan
		Workspace string            `json:"workspace"`
		Env       []string          `json:"env"`
		Imports   []string          `json:"imports"`
		Limits    sandbox.Limits    `json:"limits"`
		Routes    map[string]string `json:"routes"`
	}{p, p.Info.Workspace, slices.Concat(env, proxyEnv, p.Config.Env), p.Config.Imports, p.Config.Limits, routes})
}
