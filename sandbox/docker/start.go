package docker

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/agentsmith/agentsmith/internal/clip"
	"github.com/agentsmith/agentsmith/sandbox/internal/container"
	"github.com/agentsmith/agentsmith/sandbox/internal/session"
)

const (
	// A container that has not gone so long after its input ended is removed by force.
	stopGrace  = 15 * time.Second
	removeTime = 2 * time.Minute

	noNewPrivileges = "--security-opt=no-new-privileges"
)

func (c *Client) start(_ context.Context, p *container.Plan) (session.Transport, error) {
	return c.startWith(p, nil)
}

// startWith runs the container, whose arguments adjust may change. The docker command is
// never killed while it may be between creating the container and starting it, which
// would leave it behind.
func (c *Client) startWith(p *container.Plan, adjust func([]string) []string) (session.Transport, error) {
	name := "agentsmith-" + p.Info.ID
	args := c.runArgs(p, name)
	if adjust != nil {
		args = adjust(args)
	}
	cmd, stderr := c.command(context.Background(), args...), clip.Ends(4<<10)
	// With StdoutPipe, Wait would close the pipe before its last frames were read.
	out, w := io.Pipe()
	cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = w, stderr, container.Detached()
	in, err := cmd.StdinPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return session.Transport{}, err
	}
	exited := make(chan error, 1)
	go func() {
		exited <- cmd.Wait()
		w.Close()
	}()
	// The supervisor exits when its input ends, and --rm does the rest. Only if the
	// command has failed or hangs can a container be left.
	stop := func(<-chan struct{}) error {
		in.Close()
		select {
		case err := <-exited:
			if err == nil {
				return nil
			}
		case <-time.After(stopGrace):
			defer func() {
				_ = cmd.Process.Kill() // it has usually exited by now
				<-exited
			}()
		}
		return c.removeContainer(name)
	}
	return session.Transport{In: in, Out: out, Stderr: stderr, Stop: stop}, nil
}

func (c *Client) removeContainer(name string) error {
	ctx, cancel := context.WithTimeout(context.Background(), removeTime)
	defer cancel()
	_, err := c.runIfPresent(ctx, "remove the container "+name, "rm", "--force", "--volumes", name)
	if strings.Contains(fmt.Sprint(err), "already in progress") { // by --rm
		return nil
	}
	return err
}

func (c *Client) runArgs(p *container.Plan, name string) []string {
	network := "none"
	if p.Config.Network {
		network = cmp.Or(c.options.Network, "bridge")
	}
	args := []string{
		"run", "--rm", "--interactive", "--name=" + name, "--label=agentsmith", "--pull=never",
		// A log would keep all output on the host's disk. The supervisor must be the
		// first process, and no other may appear beside its children.
		"--log-driver=none", "--no-healthcheck", "--init=false", "--workdir=/",
		"--network=" + network, "--cgroupns=private", "--cap-drop=ALL", noNewPrivileges,
		"--user=" + cmp.Or(c.options.User, fmt.Sprintf("%d:%d", p.UID, p.GID)),
		// The second counts memory and swap together, so there is no swap.
		fmt.Sprint("--memory=", p.Memory), fmt.Sprint("--memory-swap=", p.Memory),
		fmt.Sprint("--pids-limit=", p.Tasks), fmt.Sprint("--shm-size=", p.ShmSize),
		"--entrypoint=" + p.Args[0],
	}
	if c.options.Runtime != "" {
		args = append(args, "--runtime="+c.options.Runtime)
	}
	args = append(args, noProxies("--env")...)
	for _, m := range p.Mounts {
		args = append(args, fmt.Sprintf("--mount=type=bind,%s,%s,readonly=%t", field("source", m.Host), field("target", m.Guest), m.ReadOnly))
	}
	return append(append(args, "--", p.Config.Image), p.Args[1:]...)
}

// noProxies returns a flag that empties each variable of a proxy. Otherwise the command
// passes on the proxies in its own settings, passwords included.
func noProxies(flag string) (args []string) {
	for _, proxy := range []string{"http_proxy", "https_proxy", "ftp_proxy", "all_proxy", "no_proxy"} {
		args = append(args, flag+"="+proxy+"=", flag+"="+strings.ToUpper(proxy)+"=")
	}
	return args
}

// field quotes one field of --mount, which is a line of CSV.
func field(name, value string) string {
	return `"` + name + "=" + strings.ReplaceAll(value, `"`, `""`) + `"`
}
