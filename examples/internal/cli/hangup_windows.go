package cli

import "context"

// untilHangup has nothing to add: Windows reports a closed console as SIGTERM,
// and a closed pipe only fails the write.
func untilHangup(ctx context.Context) context.Context { return ctx }
