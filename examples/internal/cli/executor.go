package cli

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"sync"

	"github.com/agentsmith/agentsmith/sandbox"
	"github.com/agentsmith/agentsmith/sandbox/containerd"
	"github.com/agentsmith/agentsmith/sandbox/docker"
	"github.com/agentsmith/agentsmith/sandbox/rlimit"
)

// start starts the executor of that name.
func (f *SandboxFlags) start(ctx context.Context, name string, config sandbox.Config) (*Sandboxes, error) {
	if name != "rlimit" && !f.TaskImages {
		config.Image = cmp.Or(config.Image, defaultImage)
	}
	switch name {
	case "rlimit":
		options := rlimit.Options{Isolation: rlimit.Isolation(f.isolation)}
		if !f.ProjectPython {
			options.Python = config.Python
		}
		server, err := rlimit.NewServer(ctx, options)
		return &Sandboxes{Opener: server, Config: config, Name: name, Closer: server}, err
	case "containerd":
		client, err := containerd.New(ctx, containerd.Options{Runtime: f.runtime, Progress: PullProgress()})
		return &Sandboxes{Opener: client, Config: config, Name: name, Closer: client}, err
	case "docker":
		client, err := docker.New(ctx, docker.Options{Runtime: f.runtime, Progress: PullProgress()})
		return &Sandboxes{Opener: client, Config: config, Name: name, Closer: client}, err
	}
	return nil, Usagef("--executor %s: want auto, rlimit, containerd or docker", name)
}

// PullProgress returns a function that prints a line for each layer pulled, and
// for each pause.
func PullProgress() func(sandbox.Progress) {
	var mu sync.Mutex
	shown := map[string]int{}
	return func(p sandbox.Progress) {
		mu.Lock()
		defer mu.Unlock()
		if p.Pause > 0 {
			const advice = "docker login may raise the limit"
			fmt.Fprintln(os.Stderr, Plain(fmt.Sprintf("Pulling %s: the registry's rate limit is reached; trying again in %v (%s)", p.Image, p.Pause, advice)))
			return
		}
		if layers, seen := shown[p.Image]; seen && layers == p.Layers {
			return
		}
		shown[p.Image] = p.Layers
		line := fmt.Sprintf("Pulling %s: %d of %d layers", p.Image, p.Layers, p.TotalLayers)
		if p.TotalBytes > 0 {
			line += fmt.Sprintf(", %d of %d MiB", p.Bytes>>20, p.TotalBytes>>20)
		}
		fmt.Fprintln(os.Stderr, Plain(line))
	}
}
