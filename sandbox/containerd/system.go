package containerd

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/containerd/containerd/v2/contrib/seccomp"
	"github.com/containerd/containerd/v2/core/content"
	"github.com/containerd/containerd/v2/pkg/oci"

	"github.com/agentsmith/agentsmith/sandbox"
	"github.com/agentsmith/agentsmith/sandbox/internal/container"
	"github.com/agentsmith/agentsmith/sandbox/internal/session"
)

// cpuPeriod is the time, in microseconds, of which a container gets its share.
const cpuPeriod = 100_000

// OpenSystem implements [sandbox.SystemOpener]. It refuses [sandbox.Config.Network].
func (c *Client) OpenSystem(ctx context.Context, s sandbox.System) (sandbox.Sandbox, error) {
	if s.Config.Network {
		return nil, errors.New("containerd: with a network, root in the container would share the host's ports: use the executor docker, or allow single hosts")
	}
	var capabilities []string
	for name := range strings.FieldsSeq(container.Capabilities) {
		capabilities = append(capabilities, "CAP_"+name)
	}
	return c.opener.OpenSystem(ctx, s, func(ctx context.Context, p *container.Plan) (session.Transport, error) {
		changes := []oci.SpecOpts{oci.WithCapabilities(capabilities), seccomp.WithDefaultProfile()} // which depends on them
		if p.AllowsSetID() {
			changes = append(changes, oci.WithNewPrivileges)
		}
		if s.CPUs > 0 {
			changes = append(changes, oci.WithCPUCFS(int64(s.CPUs*cpuPeriod), cpuPeriod))
		}
		return c.startWith(ctx, p, changes)
	})
}

// Inspect returns the configuration of an image. It pulls the image as Open does.
func (c *Client) Inspect(ctx context.Context, image string) (sandbox.ImageConfig, error) {
	if err := c.opener.EnsureImage(ctx, image); err != nil {
		return sandbox.ImageConfig{}, err
	}
	// The type of the OCI's specification has no health check.
	var file struct{ Config sandbox.ImageConfig }
	data, err := c.configFile(c.scope(ctx), image)
	if err == nil {
		err = json.Unmarshal(data, &file)
	}
	if err != nil {
		return sandbox.ImageConfig{}, fmt.Errorf("containerd: inspect %s: %w", image, cmp.Or(ctx.Err(), err))
	}
	return file.Config, nil
}

func (c *Client) configFile(ctx context.Context, image string) ([]byte, error) {
	img, err := c.unpacked(ctx, image)
	if err != nil {
		return nil, err
	}
	descriptor, err := img.Config(ctx)
	if err != nil {
		return nil, err
	}
	return content.ReadBlob(ctx, img.ContentStore(), descriptor)
}
