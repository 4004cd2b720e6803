package cli

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/agentsmith/agentsmith/sandbox"
	"github.com/agentsmith/agentsmith/sandbox/rlimit"
)

const defaultImage = "python:3.12"

// SandboxFlags choose where code runs.
type SandboxFlags struct {
	// Executor is the value of --executor.
	Executor string
	// TaskImages reports that tasks bring their own images, so that "auto"
	// means a container and there is no default image.
	TaskImages bool
	// ProjectPython reports that --python is for a repository's commands, and may
	// be too old for the executor itself.
	ProjectPython bool

	fs        *pflag.FlagSet
	isolation string
	runtime   string
	config    sandbox.Config
}

// Register adds the flags to fs.
func (f *SandboxFlags) Register(fs *pflag.FlagSet) {
	f.fs = fs
	fs.StringVar(&f.Executor, "executor", "auto", "`NAME` of the executor: rlimit, containerd, docker, or auto for the first that can confine code")
	fs.StringVar(&f.isolation, "isolation", "", "rlimit's `MODE`: namespaces, landlock, or unconfined on a host that is a sandbox itself")
	fs.StringVar(&f.config.Image, "image", "", "container `IMAGE` (default "+defaultImage+")")
	fs.StringVar(&f.runtime, "runtime", "", "container runtime `NAME`, such as gVisor's or Kata's")
	fs.StringVar(&f.config.Python, "python", "", "`PATH` of the interpreter, such as a virtualenv's")
	fs.StringArrayVar(&f.config.Env, "env", nil, "`NAME=VALUE` for the sandbox's environment; NAME alone copies yours")
	fs.StringArrayVar(&f.config.Read, "read", nil, "`DIR` that the sandbox may read")
	fs.BoolVar(&f.config.Network, "network", false, "let the sandbox use the network")
}

// Sandboxes is an executor and the configuration that the flags ask for.
type Sandboxes struct {
	// Opener is the executor's own type: a container client can manage images.
	Opener sandbox.Opener
	Config sandbox.Config
	// Name is that of the executor.
	Name string
	io.Closer

	flags *SandboxFlags
}

// Open starts the executor. The caller closes it.
func (f *SandboxFlags) Open(ctx context.Context) (*Sandboxes, error) {
	config, err := f.Config()
	if err != nil {
		return nil, err
	}
	names := []string{f.Executor}
	switch needsImage := f.TaskImages || config.Image != ""; {
	case f.Executor == "rlimit" && config.Image != "":
		return nil, Usagef("--image needs --executor containerd or docker")
	case f.Executor == "auto" && needsImage:
		names = []string{"containerd", "docker"}
	case f.Executor == "auto":
		names = []string{"rlimit", "containerd", "docker"}
	}
	var failures []error
	for _, name := range names {
		s, err := f.start(ctx, name, config)
		if err == nil {
			s.flags = f
			return s, nil
		}
		// A wrong --python is no reason to try a container.
		if failures = append(failures, err); name == "rlimit" && !errors.Is(err, rlimit.ErrUnconfined) {
			break
		}
	}
	return nil, errors.Join(failures...)
}

var keyName = regexp.MustCompile(`_API_KEY(S|_\d+)?$`)

// Config returns the configuration that the flags ask for.
func (f *SandboxFlags) Config() (sandbox.Config, error) {
	c := f.config
	c.Env, c.Read = slices.Clone(c.Env), slices.Clone(c.Read)
	for i, entry := range c.Env {
		if strings.Contains(entry, "=") {
			continue
		}
		value, set := os.LookupEnv(entry)
		if keyName.MatchString(entry) {
			return c, Usagef("--env %s: an API key does not go into a sandbox", entry)
		} else if !set {
			return c, Usagef("--env %s: want NAME=VALUE, or the name of a variable that is set", entry)
		}
		c.Env[i] = entry + "=" + value
	}
	for i, dir := range c.Read {
		var err error
		if c.Read[i], err = filepath.Abs(dir); err != nil {
			return c, err
		}
	}
	return c, nil
}
