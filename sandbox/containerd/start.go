package containerd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/containerd/containerd/api/services/tasks/v1"
	"github.com/containerd/containerd/v2/client"
	"github.com/containerd/containerd/v2/core/leases"
	"github.com/containerd/containerd/v2/pkg/cio"
	"github.com/containerd/containerd/v2/pkg/oci"
	"github.com/containerd/errdefs"

	"github.com/agentsmith/agentsmith/internal/clip"
	"github.com/agentsmith/agentsmith/internal/wait"
	"github.com/agentsmith/agentsmith/sandbox/internal/container"
	"github.com/agentsmith/agentsmith/sandbox/internal/session"
)

// callTime bounds a sequence of calls that must not be cancelled halfway.
const callTime = 2 * time.Minute

func (c *Client) start(ctx context.Context, p *container.Plan) (session.Transport, error) {
	return c.startWith(ctx, p, nil)
}

// startWith runs the container, with changes to its specification. Once it makes anything
// it ignores cancellation, since the daemon may finish a cancelled call after the
// clean-up has looked.
func (c *Client) startWith(ctx context.Context, p *container.Plan, changes []oci.SpecOpts) (session.Transport, error) {
	image, err := c.unpacked(c.scope(ctx), p.Config.Image)
	if err != nil {
		return session.Transport{}, cmp.Or(ctx.Err(), err)
	}
	ctx, cancel := c.uncancelled()
	defer cancel()

	id, stderr := prefixOf(c.owner.dir)+p.Info.ID, clip.Ends(4<<10)
	stdin, in := io.Pipe()
	out, stdout := io.Pipe()
	// The task's streams are kept here, since a task that fails to start returns none.
	var streams cio.IO
	connect := func(id string) (_ cio.IO, err error) {
		streams, err = cio.NewCreator(cio.WithStreams(stdin, stdout, stderr), cio.WithFIFODir(c.owner.dir))(id)
		return streams, err
	}
	stop := func(<-chan struct{}) error {
		ctx, cancel := c.uncancelled()
		defer cancel()
		stdin.Close()
		in.Close()
		err := c.remove(ctx, id)
		if streams != nil {
			streams.Cancel()
			streams.Close()
		}
		stdout.Close()
		return err
	}
	if err := c.run(ctx, id, image, p, changes, connect); err != nil {
		out.Close() // nobody will read it, and a copy into it would never end
		return session.Transport{}, errors.Join(err, stop(nil))
	}
	go func() {
		streams.Wait()
		stdout.Close()
	}()
	return session.Transport{In: in, Out: out, Stderr: stderr, Stop: stop}, nil
}

// uncancelled returns a context for calls that must run even after the caller's has ended.
func (c *Client) uncancelled() (context.Context, context.CancelFunc) {
	return context.WithTimeout(c.scope(context.Background()), callTime)
}

// run makes the container and starts its task.
func (c *Client) run(ctx context.Context, id string, image client.Image, p *container.Plan, changes []oci.SpecOpts, streams cio.Creator) error {
	config, err := image.Spec(ctx)
	if err != nil {
		return err
	}
	// The lease bears the container's name, so that it can be found if this program dies.
	leased, release, err := c.daemon.WithLease(ctx, leases.WithID(id), leases.WithExpiration(time.Hour))
	if err != nil {
		return err
	}
	spec := append(specOptions(p, config.Config.Env, c.owner.hosts()), changes...)
	made, err := c.daemon.NewContainer(leased, id, client.WithImage(image), client.WithSnapshotter(c.options.Snapshotter),
		withRuntime(c.options.Runtime), client.WithNewSnapshot(id, image), client.WithNewSpec(spec...))
	if err := errors.Join(err, release(ctx)); err != nil {
		return err
	}
	task, err := made.NewTask(ctx, streams)
	if err != nil {
		return err
	}
	return task.Start(ctx)
}

// remove deletes whatever there is of a container.
func (c *Client) remove(ctx context.Context, id string) error {
	made, err := c.daemon.LoadContainer(ctx, id)
	if err == nil {
		var task client.Task
		task, err = made.Task(ctx, nil)
		if err == nil {
			err = c.deleteTask(ctx, task)
		}
		if err == nil || errdefs.IsNotFound(err) {
			err = made.Delete(ctx, client.WithSnapshotCleanup)
		}
	}
	if err != nil && !errdefs.IsNotFound(err) {
		return fmt.Errorf("containerd: remove the container %s: %w", id, err)
	}
	return nil
}

// deleteTask ends a task and deletes it.
func (c *Client) deleteTask(ctx context.Context, task client.Task) error {
	_, err := task.Delete(ctx, client.WithProcessKill)
	// gVisor refuses to kill a task that has not started, or whose kernel has ended. The
	// daemon deletes either as it is, though it may take a moment to learn of an end.
	for tries := 50; err != nil && !errdefs.IsNotFound(err) && tries > 0; tries-- {
		_, refusal := c.daemon.TaskService().Delete(ctx, &tasks.DeleteTaskRequest{ContainerID: task.ID()})
		if refusal == nil {
			return nil
		}
		if !wait.For(ctx, 100*time.Millisecond) {
			break
		}
	}
	return err
}

// removeAll deletes the containers of one owner.
func (c *Client) removeAll(ctx context.Context, prefix string) error {
	all, err := c.daemon.Containers(ctx)
	for _, made := range all {
		if strings.HasPrefix(made.ID(), prefix) {
			err = errors.Join(err, c.remove(ctx, made.ID()))
		}
	}
	return err
}
