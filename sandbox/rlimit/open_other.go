//go:build !linux

package rlimit

import (
	"context"
	"fmt"
	"runtime"

	"github.com/agentsmith/agentsmith/sandbox"
	"github.com/agentsmith/agentsmith/sandbox/internal/session"
)

type launcher struct{}

func (*launcher) close() {}

func (*Server) open(context.Context, sandbox.Config) (*session.Session, error) {
	return nil, fmt.Errorf("%w: it needs Linux; on %s use the docker executor", ErrUnconfined, runtime.GOOS)
}
