package cli

import (
	"context"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/agentsmith/agentsmith/agent/console"
	"github.com/agentsmith/agentsmith/sandbox"
	"github.com/agentsmith/agentsmith/sandbox/auto"
)

// keyName matches the variables that hold providers' keys and forges' tokens.
var keyName = regexp.MustCompile(`_API_KEY(S|_\d+)?$|^(GITHUB|GH|GITEA)_TOKEN$`)

// SandboxFlags adds the flags that choose where code runs. The options that they
// fill in are complete after [Program.Check]. It changes only the elements of their
// lists, so that holds for a copy made after Parse too.
func (p *Program) SandboxFlags() *auto.Options {
	o := &auto.Options{Progress: console.Pulls(os.Stderr)}
	p.StringVar(&o.Name, "executor", "auto", "`NAME` of the executor: rlimit, containerd, docker, or auto for the first that can confine code")
	p.StringVar((*string)(&o.Isolation), "isolation", "", "rlimit's `MODE`: namespaces, landlock, or unconfined on a host that is a sandbox itself")
	p.StringVar(&o.Config.Image, "image", "", "container `IMAGE` (default "+auto.DefaultImage+")")
	p.StringVar(&o.Runtime, "runtime", "", "container runtime `NAME`, such as gVisor's or Kata's")
	p.StringVar(&o.Config.Python, "python", "", "`PATH` of the interpreter, such as a virtualenv's")
	p.StringArrayVar(&o.Config.Env, "env", nil, "`NAME=VALUE` for the sandbox's environment; NAME alone copies yours")
	p.StringArrayVar(&o.Config.Read, "read", nil, "`DIR` that the sandbox may read")
	p.StringArrayVar(&o.Config.Packages, "with", nil, "Python `PACKAGE` for the sandbox, installed once into a cache")
	p.BoolVar(&o.Config.Network, "network", false, "let the sandbox reach all that this machine can")
	p.StringArrayVar(&o.Config.AllowHosts, "allow-host", nil, "`HOST[:PORT]` that the sandbox may reach; *.HOST is its subdomains")
	p.checks = append(p.checks, func() {
		for i, entry := range o.Config.Env {
			if !strings.Contains(entry, "=") {
				value, set := os.LookupEnv(entry)
				p.Require(!keyName.MatchString(entry), "--env %s: an API key does not go into a sandbox", entry)
				p.Require(set, "--env %s: want NAME=VALUE, or the name of a variable that is set", entry)
				o.Config.Env[i] = entry + "=" + value
			}
		}
		for i, dir := range o.Config.Read {
			abs, err := filepath.Abs(dir)
			p.Fail(err)
			o.Config.Read[i] = abs
		}
		for _, entry := range o.Config.Packages { // a run's settings are stored before any sandbox has checked them
			p.Require(!strings.ContainsAny(entry, "@:"), "--with takes a package's name and not a URL; set PIP_INDEX_URL for an index of your own")
		}
		p.Require(o.Name == "auto" || slices.Contains(auto.Names(), o.Name), "--executor %s: want auto, rlimit, containerd or docker", o.Name)
		p.Require(o.Name != "rlimit" || o.Config.Image == "", "--image needs --executor containerd or docker")
	})
	return o
}

// LimitFlags adds the flags that set a sandbox's limits, which are complete after
// [Program.Check]. Those that no flag gives stay zero.
func (p *Program) LimitFlags(limits *sandbox.Limits) {
	seconds := p.Float64("max-time", 0, "at most so many `SECONDS` for one step or command (default 30)")
	memory := p.Int64("max-memory", 0, "at most `MIB` of memory in a sandbox (default 512)")
	disk := p.Int64("max-disk", 0, "at most `MIB` added to the disk by a sandbox (default 1024)")
	p.IntVar(&limits.Processes, "max-processes", 0, "at most `N` processes and threads in a sandbox (default 256)")
	p.IntVar(&limits.Output, "max-output", 0, "at most so many `BYTES` of a step's output (default 65536)")
	p.checks = append(p.checks, func() {
		for _, name := range []string{"max-time", "max-memory", "max-disk", "max-processes", "max-output"} {
			value, _ := strconv.ParseFloat(p.Lookup(name).Value.String(), 64) // the flag has parsed it
			p.Require(!p.Changed(name) || value > 0 && value < 1e9, "--%s must be more than 0 and less than 1e9", name)
		}
		limits.Time, limits.Memory, limits.Disk = Seconds(*seconds), *memory<<20, *disk<<20
	})
}

// Start starts an executor, which lasts until the program's end.
func (p *Program) Start(ctx context.Context, o *auto.Options) (*auto.Executor, error) {
	if len(o.Config.Packages) > 0 {
		slow := time.AfterFunc(3*time.Second, func() { Logf("Preparing the sandbox's packages, which later runs will find in the cache.") })
		defer slow.Stop()
	}
	return Open(p, func() (*auto.Executor, error) { return auto.Start(ctx, *o) }), p.Check()
}

// Open starts an executor and opens a sandbox, which last until the program's end.
func (p *Program) Open(ctx context.Context, o *auto.Options) (sandbox.Sandbox, error) {
	executor, _ := p.Start(ctx, o) // Check returns the error again
	return Open(p, func() (sandbox.Sandbox, error) { return executor.Open(ctx) }), p.Check()
}

// SplitFlag adds --split, which names a part of MBPP.
func (p *Program) SplitFlag(part *string) {
	const names = "test, train, validation, prompt or all"
	p.StringVar(part, "split", "", "only this `PART` of MBPP: "+names)
	p.checks = append(p.checks, func() {
		p.Require(slices.Contains([]string{"", "test", "train", "validation", "prompt", "all"}, *part), `invalid argument %q for "--split" flag: want %s`, *part, names)
	})
}
