package harbor

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/agentsmith/agentsmith/internal/clip"
	"github.com/agentsmith/agentsmith/internal/records"
	"github.com/agentsmith/agentsmith/sandbox"
)

// An engine is a container executor.
type engine interface {
	sandbox.SystemOpener
	Inspect(ctx context.Context, image string) (sandbox.ImageConfig, error)
}

// A builder is an engine that builds images.
type builder interface {
	Has(ctx context.Context, image string) (bool, error)
	Build(context.Context, sandbox.Build) error
}

// image returns the name of the task's image. One that is built is named after the
// content of its environment, so tasks and runs that have the same share it.
func (s *Suite) image(ctx context.Context, t *task) (string, error) {
	if !t.needsBuild() {
		return t.settings.Environment.Image, nil
	}
	build := sandbox.Build{Dir: t.path("environment"), Network: s.options.Config.Network}
	// A Dockerfile may get past a failed download, so an offline build is another image.
	build.Image = "localhost/agentsmith-harbor:" + records.Hash([]any{t.below("environment"), build.Network})
	stored, _ := s.building.LoadOrStore(build.Image, make(chan struct{}, 1))
	lock := stored.(chan struct{})
	select {
	case lock <- struct{}{}:
		defer func() { <-lock }()
	case <-ctx.Done():
		return "", ctx.Err()
	}
	b := s.options.Opener.(builder) // or the task would have been refused
	if present, err := b.Has(ctx, build.Image); err != nil || present {
		return build.Image, err
	}
	limit := t.settings.Environment.BuildTimeout.or(10 * time.Minute)
	building, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	err := b.Build(building, build)
	switch {
	case err == nil || ctx.Err() != nil:
		return build.Image, err
	case errors.Is(err, context.DeadlineExceeded):
		return "", fmt.Errorf("the build of %s took more than its %v", t.path(dockerfile), limit)
	}
	hint := ""
	if !build.Network {
		hint = " (it has a network only with --network)"
	}
	// A verdict's reason is one short line, which must hold the last words and not the first.
	return "", fmt.Errorf("the build of %s failed%s: %s", t.path(dockerfile), hint, lastWords(err.Error()))
}

// lastWords returns the end of an output, on one line.
func lastWords(output string) string {
	const most = 300
	output = strings.TrimSpace(output)
	if len(output) > most {
		output = "…" + strings.ToValidUTF8(output[len(output)-most:], "")
	}
	return clip.Line(output, most+1)
}
