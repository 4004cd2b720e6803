// Package containerd runs each sandbox in a container of a containerd daemon,
// version 1.6 or later, on the same Linux host.
//
// A container has no network, no capabilities, containerd's seccomp profile and
// cgroup limits. Any image works that holds Python 3.8 or later.
//
// containerd itself keeps a container whose client has died. So a [Client]
// leaves a small shell process waiting, which then removes its containers with
// the ctr command. Where ctr is not on PATH, the next Client removes them.
package containerd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"runtime"
	"sync"

	"github.com/containerd/containerd/v2/client"

	"github.com/agentsmith/agentsmith/sandbox"
	"github.com/agentsmith/agentsmith/sandbox/internal/container"
)

// Options configure a [Client]. The zero value uses the system's daemon.
type Options struct {
	// Address is the daemon's socket. The default is CONTAINERD_ADDRESS, or else
	// /run/containerd/containerd.sock.
	Address string
	// Namespace holds the images and containers. The default is agentsmith.
	Namespace string
	// Runtime names a shim, such as io.containerd.kata.v2, or a program on the
	// daemon's PATH that takes runc's place, such as crun. The default is
	// io.containerd.runc.v2. gVisor needs the flags --network=none,
	// --allow-flag-override and, if it has it, --directfs=false, so name a script
	// that passes them to runsc.
	Runtime string
	// Snapshotter is overlayfs by default.
	Snapshotter string
	// Credentials, if set, logs in to the registry at host. The default is
	// Docker's logins: those of config.json in DOCKER_CONFIG or ~/.docker, and
	// of its credential helpers.
	Credentials func(host string) (user, secret string, err error)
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
	daemon  *client.Client
	owner   *owner
	opener  *container.Opener
	close   func() error
}

// New connects to the daemon.
func New(ctx context.Context, o Options) (*Client, error) {
	if runtime.GOOS != "linux" {
		return nil, fmt.Errorf("containerd: this executor needs Linux; on %s use the docker executor", runtime.GOOS)
	}
	o.Address = cmp.Or(o.Address, os.Getenv("CONTAINERD_ADDRESS"), "/run/containerd/containerd.sock")
	o.Namespace = cmp.Or(o.Namespace, "agentsmith")
	o.Runtime = cmp.Or(o.Runtime, runcShim)
	o.Snapshotter = cmp.Or(o.Snapshotter, "overlayfs")
	daemon, err := connect(ctx, o)
	if err != nil {
		return nil, fmt.Errorf("containerd: no daemon answers at %s: %w", o.Address, err)
	}
	owner, err := newOwner(o)
	if err != nil {
		return nil, errors.Join(fmt.Errorf("containerd: %w", err), daemon.Close())
	}
	c := &Client{options: o, daemon: daemon, owner: owner}
	engine := container.Engine{Name: "containerd", Image: o.Image, Runtime: o.Runtime, MountsFiles: true}
	c.opener = &container.Opener{Engine: engine, NoPull: o.NoPull, Progress: o.Progress, Has: c.Has, Digest: c.digest, Pull: c.Pull, Start: c.start}
	// The owner goes after the containers, so that a death in between is still cleared up.
	c.close = sync.OnceValue(func() error { return errors.Join(c.opener.Close(), owner.close(), daemon.Close()) })
	c.sweep(c.scope(ctx))
	return c, nil
}

func connect(ctx context.Context, o Options) (*client.Client, error) {
	// The client would wait for a missing socket to appear.
	conn, err := new(net.Dialer).DialContext(ctx, "unix", o.Address)
	if err != nil {
		return nil, err
	}
	conn.Close()
	daemon, err := client.New(o.Address, client.WithDefaultNamespace(o.Namespace))
	if err != nil {
		return nil, err
	}
	if _, err := daemon.Version(ctx); err != nil {
		return nil, errors.Join(err, daemon.Close())
	}
	return daemon, nil
}

// Open implements [sandbox.Opener]. It pulls the image if that is not present.
// A [sandbox.Config] that allows a network gets the host's.
func (c *Client) Open(ctx context.Context, config sandbox.Config) (sandbox.Sandbox, error) {
	return c.opener.Open(ctx, config)
}

// Close closes the sandboxes that are still open, and the connection.
func (c *Client) Close() error { return c.close() }
