package console

import (
	"context"
	"io"
	"strings"
	"time"

	"github.com/agentsmith/agentsmith/internal/gather"
)

// liveDelay leaves a quick step to be shown at its end, when its outcome is known.
const liveDelay = 500 * time.Millisecond

// A follower prints a step's output while the step runs. It lives in the step's context,
// since a sub-agent may have the same hooks.
type follower struct {
	*gather.Writer
	shown strings.Builder
}

type followerKey struct{}

func (v view) follow(ctx context.Context) context.Context {
	f := new(follower)
	f.Writer = gather.New(liveDelay, maxText, func(text string) {
		f.shown.WriteString(text)
		v.print("", "  > ", text)
	})
	return context.WithValue(ctx, followerKey{}, f)
}

func onOutput(ctx context.Context, output string) {
	if f, ok := ctx.Value(followerKey{}).(*follower); ok {
		_, _ = io.WriteString(f, output) // it does not fail
	}
}

// unseen stops the step's follower, and returns output without the part that it has
// shown. If either was clipped, that is all of output.
func unseen(ctx context.Context, output string) string {
	f, ok := ctx.Value(followerKey{}).(*follower)
	if !ok {
		return output
	}
	f.Stop()
	return strings.Replace(output, strings.TrimSuffix(f.shown.String(), "\n"), "", 1)
}
