package docker

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/agentsmith/agentsmith/internal/clip"
	"github.com/agentsmith/agentsmith/sandbox"
	"github.com/agentsmith/agentsmith/sandbox/internal/container"
	"github.com/agentsmith/agentsmith/sandbox/internal/session"
)

// OpenSystem implements [sandbox.SystemOpener].
func (c *Client) OpenSystem(ctx context.Context, s sandbox.System) (sandbox.Sandbox, error) {
	var flags []string
	for name := range strings.FieldsSeq(container.Capabilities) {
		flags = append(flags, "--cap-add="+name)
	}
	if s.CPUs > 0 {
		flags = append(flags, fmt.Sprintf("--cpus=%.3f", s.CPUs))
	}
	return c.opener.OpenSystem(ctx, s, func(_ context.Context, p *container.Plan) (session.Transport, error) {
		return c.startWith(p, func(args []string) []string {
			if p.AllowsSetID() {
				at := slices.Index(args, noNewPrivileges)
				args = slices.Delete(args, at, at+1)
			}
			return slices.Insert(args, slices.Index(args, "--"), flags...)
		})
	})
}

// Inspect returns the configuration of an image. It pulls the image as Open does.
func (c *Client) Inspect(ctx context.Context, image string) (config sandbox.ImageConfig, err error) {
	if err := c.opener.EnsureImage(ctx, image); err != nil {
		return config, err
	}
	var answer bytes.Buffer
	err = c.run(ctx, nil, &answer, "image", "inspect", "--format", "{{json .Config}}", "--", image)
	if err == nil {
		err = json.Unmarshal(answer.Bytes(), &config)
	}
	if err != nil {
		return config, fmt.Errorf("docker: inspect %s: %w", image, err)
	}
	return config, nil
}

// Build builds an image from a Dockerfile. An error ends with the last of the
// build's output.
func (c *Client) Build(ctx context.Context, b sandbox.Build) error {
	args := append([]string{"build", "--force-rm", "--label=agentsmith", "--tag=" + b.Image}, noProxies("--build-arg")...)
	if !b.Network {
		args = append(args, "--network=none")
	} else if c.options.Network != "" {
		args = append(args, "--network="+c.options.Network)
	}
	cmd, output := c.command(ctx, append(args, ".")...), &clip.Buffer{Tail: 2 << 10}
	// As an argument, some names of a directory would be taken for a URL.
	cmd.Dir, cmd.Stdout, cmd.Stderr = b.Dir, output, output
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("docker: build: %w\n%s", cmp.Or(ctx.Err(), err), bytes.TrimSpace(output.Bytes()))
	}
	return nil
}
