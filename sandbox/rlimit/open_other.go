//go:build !linux

package rlimit

import (
	"context"
	"fmt"
	"runtime"

	"github.com/agentsmith/agentsmith/sandbox"
)

type launcher struct{}

func (*launcher) close() {}

type pool struct{}

func newPool(int) *pool { return nil }
func (*pool) close()    {}

func (s *Server) prepare(ctx context.Context) error {
	_, err := s.Open(ctx, sandbox.Config{})
	return err
}

// Open implements [sandbox.Opener]. On this system it always fails.
func (*Server) Open(context.Context, sandbox.Config) (sandbox.Sandbox, error) {
	return nil, fmt.Errorf("%w: it needs Linux; on %s use the docker executor", ErrUnconfined, runtime.GOOS)
}
