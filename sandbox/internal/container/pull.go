package container

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/agentsmith/agentsmith/internal/wait"
	"github.com/agentsmith/agentsmith/sandbox"
)

// Images is an engine's store of images.
type Images interface {
	Has(ctx context.Context, image string) (bool, error)
	Pull(ctx context.Context, image string, progress func(sandbox.Progress)) error
}

// EnsureImage pulls the plan's image, if it is not present and that is allowed.
func (p *Plan) EnsureImage(ctx context.Context, e Images, noPull bool, progress func(sandbox.Progress)) error {
	present, err := e.Has(ctx, p.Config.Image)
	if err != nil || present {
		return err
	}
	if noPull {
		return fmt.Errorf("%s: the image %s is not present; pull or import it first", p.Info.Executor, p.Config.Image)
	}
	return e.Pull(ctx, p.Config.Image, progress)
}

// A RateLimitError is a registry's refusal to serve more for now.
type RateLimitError struct {
	// RetryAfter is the pause that the registry asked for, or 0.
	RetryAfter time.Duration
}

func (RateLimitError) Error() string { return "the registry's rate limit is reached" }

const (
	firstPause, longestPause = time.Second, 5 * time.Minute
	// longestAsked keeps one wrong header from stalling a run for days.
	longestAsked = time.Hour
)

// PullPatiently calls pull until it ends without a [RateLimitError], and tells
// progress, unless that is nil, of each pause. Only ctx bounds the tries, since
// a quota can take hours to come back and every other image would fail as well.
func PullPatiently(ctx context.Context, image string, progress func(sandbox.Progress), pull func() error) error {
	for pause := firstPause; ; pause = min(2*pause, longestPause) {
		err := pull()
		limit, limited := errors.AsType[RateLimitError](err)
		if !limited {
			return err
		}
		length := max(pause, min(limit.RetryAfter, longestAsked))
		if progress != nil {
			progress(sandbox.Progress{Image: image, Pause: length})
		}
		if !wait.For(ctx, length) {
			return fmt.Errorf("%w while waiting: %w", ctx.Err(), limit)
		}
	}
}
