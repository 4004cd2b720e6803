// Package docker runs each sandbox in a container of a Docker engine, through
// the docker command. It is the executor for macOS and Windows, and needs Linux
// containers there.
//
// A container has no network, no capabilities, the engine's seccomp profile and
// cgroup limits. Any image works that holds Python 3.8 or later. The engine
// removes a container when its sandbox is closed or this program dies.
package docker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"strings"
	"time"

	"github.com/agentsmith/agentsmith/internal/clip"
	"github.com/agentsmith/agentsmith/sandbox"
	"github.com/agentsmith/agentsmith/sandbox/internal/container"
	"github.com/agentsmith/agentsmith/sandbox/internal/session"
)

// Options configure a [Client]. The zero value uses the engine that the docker
// command uses.
type Options struct {
	// Command is the program to run. The default is docker, on PATH; podman
	// works too.
	Command string
	// Host is the engine's address, as for DOCKER_HOST.
	Host string
	// Runtime names an OCI runtime that the engine knows, such as runsc for gVisor.
	Runtime string
	// Network is the Docker network for a [sandbox.Config] that allows one. The
	// default is bridge.
	Network string
	// User replaces the container's user, as UID:GID. The default is the one
	// that can use the shared files, on a rootless engine too.
	User string
	// Image serves a [sandbox.Config] that names none. The default is python:3.12.
	Image string
	// NoPull makes Open fail for an image that is not present, rather than pull it.
	NoPull bool
	// Progress, if set, follows the pulls that Open makes, and their pauses.
	Progress func(sandbox.Progress)
}

// A Client opens sandboxes from container images, and manages those images. It is
// safe for concurrent use.
type Client struct {
	options Options
	engine  container.Engine
	boxes   container.Set
}

var _ sandbox.Opener = (*Client)(nil)

// New checks that the engine answers.
func New(ctx context.Context, o Options) (*Client, error) {
	var err error
	if o.Command, err = exec.LookPath(cmp.Or(o.Command, "docker")); err != nil {
		return nil, fmt.Errorf("docker: install Docker or choose another executor: %w", err)
	}
	c := &Client{options: o}
	if c.engine, err = c.inspect(ctx); err != nil {
		return nil, err
	}
	return c, nil
}

// Open implements [sandbox.Opener]. It pulls the image if that is not present.
func (c *Client) Open(ctx context.Context, config sandbox.Config) (sandbox.Sandbox, error) {
	plan, err := container.New(config, c.engine)
	if err != nil {
		return nil, err
	}
	if err := plan.EnsureImage(ctx, c, c.options.NoPull, c.options.Progress); err != nil {
		return nil, err
	}
	return c.boxes.Open(ctx, plan, func() (session.Transport, error) { return c.start(plan) })
}

// Close closes the sandboxes that are still open.
func (c *Client) Close() error { return c.boxes.Close() }

func (c *Client) command(ctx context.Context, args ...string) *exec.Cmd {
	if c.options.Host != "" {
		args = append([]string{"--host", c.options.Host}, args...)
	}
	cmd := exec.CommandContext(ctx, c.options.Command, args...)
	cmd.WaitDelay = time.Second
	return cmd
}

// run returns what the command said as the error, if it fails.
func (c *Client) run(ctx context.Context, stdin io.Reader, stdout io.Writer, args ...string) error {
	cmd, stderr := c.command(ctx, args...), &session.Buffer{Limit: 4 << 10}
	cmd.Stdin, cmd.Stdout, cmd.Stderr = stdin, stdout, stderr
	err := cmd.Run()
	if err != nil && ctx.Err() != nil {
		return ctx.Err()
	}
	if said := clip.Line(stderr.String(), 1000); err != nil && said != "" {
		return errors.New(said)
	}
	return err
}

// missing reports whether err is the engine's word for an absent image or container.
func missing(err error) bool {
	if err == nil {
		return false
	}
	said := strings.ToLower(err.Error())
	return strings.Contains(said, "image not known") || // Podman
		strings.Contains(said, "no such ") && !strings.Contains(said, "no such file") && !strings.Contains(said, "no such host")
}
