// Package docker runs each sandbox in a container of a Docker engine, through
// the docker command. It is the executor for macOS and Windows, and needs Linux
// containers there.
//
// A container has no network, no capabilities, the engine's seccomp profile and
// cgroup limits. Any image works that holds Python 3.8 or later. The engine
// removes a container when its sandbox is closed or this program dies.
package docker

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/agentsmith/agentsmith/internal/clip"
	"github.com/agentsmith/agentsmith/sandbox"
	"github.com/agentsmith/agentsmith/sandbox/internal/container"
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
	// The default is the engine's.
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
	opener  *container.Opener
}

// New checks that the engine answers.
func New(ctx context.Context, o Options) (*Client, error) {
	command, err := exec.LookPath(cmp.Or(o.Command, "docker"))
	if err != nil {
		return nil, fmt.Errorf("docker: install Docker or choose another executor: %w", err)
	}
	o.Command = command
	c := &Client{options: o}
	engine, err := c.inspect(ctx)
	if err != nil {
		return nil, err
	}
	c.opener = &container.Opener{Engine: engine, NoPull: o.NoPull, Progress: o.Progress, Has: c.Has, Digest: c.digest, Pull: c.Pull, Start: c.start}
	return c, nil
}

// engineInfo is the answer to "info", from Docker or from Podman.
type engineInfo struct {
	OSType, DefaultRuntime string
	SecurityOptions        []string
	MemoryLimit, PidsLimit bool
	ServerErrors           []string // some versions report these with exit status 0

	Host *struct { // Podman's
		CgroupControllers []string
		Security          struct{ Rootless bool }
		OCIRuntime        struct{ Name string }
	}
}

// inspect asks the engine what its containers will be like.
func (c *Client) inspect(ctx context.Context) (container.Engine, error) {
	var answer bytes.Buffer
	var info engineInfo
	err := c.run(ctx, nil, &answer, "info", "--format", "{{json .}}")
	if err == nil {
		err = json.Unmarshal(answer.Bytes(), &info)
	}
	if err == nil && len(info.ServerErrors) > 0 {
		err = errors.New(info.ServerErrors[0])
	}
	if err != nil {
		return container.Engine{}, fmt.Errorf("docker: no engine answers: %w", err)
	}
	if info.OSType == "windows" {
		return container.Engine{}, errors.New("docker: the engine runs Windows containers; switch it to Linux containers")
	}
	engine := container.Engine{Name: "docker", Image: c.options.Image, Runtime: cmp.Or(c.options.Runtime, info.DefaultRuntime)}
	if host := info.Host; host != nil {
		engine.Runtime = cmp.Or(engine.Runtime, host.OCIRuntime.Name)
		engine.Rootless, engine.UserNamespaces = host.Security.Rootless, true
		engine.NoCgroup = !slices.Contains(host.CgroupControllers, "memory") || !slices.Contains(host.CgroupControllers, "pids")
		return engine, nil
	}
	engine.Rootless = slices.ContainsFunc(info.SecurityOptions, func(option string) bool { return strings.Contains(option, "name=rootless") })
	engine.UserNamespaces = engine.Rootless // it may be Podman behind Docker's API
	engine.NoCgroup = !info.MemoryLimit || !info.PidsLimit
	return engine, nil
}

// Open implements [sandbox.Opener]. It pulls the image if that is not present.
func (c *Client) Open(ctx context.Context, config sandbox.Config) (sandbox.Sandbox, error) {
	return c.opener.Open(ctx, config)
}

// Close closes the sandboxes that are still open.
func (c *Client) Close() error { return c.opener.Close() }

func (c *Client) command(ctx context.Context, args ...string) *exec.Cmd {
	if c.options.Host != "" {
		args = append([]string{"--host", c.options.Host}, args...)
	}
	cmd := exec.CommandContext(ctx, c.options.Command, args...)
	cmd.WaitDelay = time.Second // a child of the command, such as a credential helper, may hold its pipes
	return cmd
}

// run returns what the command said as the error, if it fails.
func (c *Client) run(ctx context.Context, stdin io.Reader, stdout io.Writer, args ...string) error {
	cmd, stderr := c.command(ctx, args...), clip.Ends(4<<10)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = stdin, stdout, stderr
	err := cmd.Run()
	if err == nil {
		return nil
	}
	if said := clip.Line(stderr.String(), 1000); said != "" {
		err = errors.New(said)
	}
	return cmp.Or(ctx.Err(), err)
}

// runIfPresent runs a command on an image or a container, whose absence is no error.
// The exit status is the same for any failure, so only the engine's words tell. Any
// other error starts with what.
func (c *Client) runIfPresent(ctx context.Context, what string, args ...string) (present bool, _ error) {
	err := c.run(ctx, nil, nil, args...)
	said := strings.ToLower(fmt.Sprint(err))
	missing := strings.Contains(said, "image not known") || // Podman
		strings.Contains(said, "no such ") && !strings.Contains(said, "no such file") && !strings.Contains(said, "no such host")
	if err != nil && !missing {
		return false, fmt.Errorf("docker: %s: %w", what, err)
	}
	return err == nil, nil
}
