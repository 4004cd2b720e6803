//go:build unix

package cli

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"slices"

	"golang.org/x/sys/unix"
)

// untilHangup returns a context that also ends when the terminal is closed, or
// the pipe that standard output or standard error goes to. Neither signal ever
// ends the process: a terminal sends its own twice, and every write sends the other.
func untilHangup(ctx context.Context) context.Context {
	ctx, cancel := context.WithCancelCause(ctx)
	hangups, pipes := make(chan os.Signal, 1), make(chan os.Signal, 1)
	if !signal.Ignored(unix.SIGHUP) { // as it is under nohup
		signal.Notify(hangups, unix.SIGHUP)
	}
	signal.Notify(pipes, unix.SIGPIPE)
	go func() {
		for ctx.Err() == nil {
			select {
			case <-hangups:
				cancel(errors.New("the terminal was closed"))
			case <-pipes: // a broken connection to a provider sends it too
				if readerGone() {
					cancel(errors.New("the output's reader has gone"))
				}
			}
		}
	}()
	return ctx
}

// readerGone reports whether standard output or standard error is a pipe that nobody reads.
func readerGone() bool {
	fds := []unix.PollFd{{Fd: 1, Events: unix.POLLOUT}, {Fd: 2, Events: unix.POLLOUT}}
	_, _ = unix.Poll(fds, 0) // after a failure the next write asks again
	return slices.ContainsFunc(fds, func(fd unix.PollFd) bool { return fd.Revents&(unix.POLLERR|unix.POLLHUP) != 0 })
}
