package mcp

import (
	"context"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/agentsmith/agentsmith/internal/gather"
)

// The protocol asks that progress be limited in its rate. A quick call has none.
const (
	progressDelay = 250 * time.Millisecond
	progressBytes = 4000
)

// newProgress returns a writer whose text reaches the client as the progress of req,
// or nil if the client has not asked for that.
func newProgress(ctx context.Context, req *sdk.CallToolRequest) *gather.Writer {
	token := req.Params.GetProgressToken()
	if token == nil {
		return nil
	}
	var count float64 // it has to rise, and there is no total
	return gather.New(progressDelay, progressBytes, func(text string) {
		count++
		// If the client has gone, so has the call's context.
		_ = req.Session.NotifyProgress(ctx, &sdk.ProgressNotificationParams{ProgressToken: token, Progress: count, Message: text})
	})
}
