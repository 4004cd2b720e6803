package cli

import (
	"context"
	"fmt"

	"github.com/agentsmith/agentsmith/sandbox"
	"github.com/agentsmith/agentsmith/sandbox/rlimit"
)

// start starts the executor of that name.
func (f *SandboxFlags) start(ctx context.Context, name string, config sandbox.Config) (*Sandboxes, error) {
	switch name {
	case "rlimit":
		server, err := rlimit.NewServer(ctx, rlimit.Options{Isolation: rlimit.Isolation(f.isolation), Python: config.Python})
		return &Sandboxes{server, config, name, server}, err
	case "containerd", "docker":
		return nil, fmt.Errorf("%s: not in this build", name)
	}
	return nil, Usagef("--executor %s: want auto, rlimit, containerd or docker", name)
}
