package toolchain

import (
	"context"
	"slices"
	"strings"

	"github.com/agentsmith/agentsmith/sandbox"
)

// Configure returns config, whose workspace is the project's copy, with the project's
// toolchain, and notes on that for the user. It fills in the fields of p that
// describe the sandbox. The entries of config.Env outrank its own.
func Configure(ctx context.Context, opener sandbox.Opener, config sandbox.Config, p Project) (sandbox.Config, []string, error) {
	// Only an open sandbox can tell whether it is a container, and what its PATH is.
	probe, err := opener.Open(ctx, config)
	if err != nil {
		return config, nil, err
	}
	info := probe.Info()
	path, err := probe.Run(ctx, sandbox.Command{Args: []string{"/bin/sh", "-c", `printf %s "$PATH"`}})
	probe.Close()
	if err != nil {
		return config, nil, err
	}
	p.Guest, p.Container = info.Workspace, info.Workspace != p.Copy
	p.Network, p.AllowHosts = config.Network, config.AllowHosts
	setup, err := Prepare(ctx, p)
	config.Read, config.Write = slices.Concat(config.Read, setup.Read), slices.Concat(config.Write, setup.Write)
	config.Env = slices.Concat(setup.Env, []string{"PATH=" + strings.Join(append(setup.Path, path.Output), ":")}, config.Env)
	return config, setup.Notes, err
}
