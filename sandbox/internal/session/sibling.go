package session

import (
	"cmp"
	"context"

	"github.com/agentsmith/agentsmith/sandbox"
)

// OpenSibling implements [sandbox.SiblingOpener].
func (s *Session) OpenSibling(ctx context.Context, c sandbox.Config) (sandbox.Sandbox, error) {
	if err := s.broken(); err != nil {
		return nil, err
	}
	c.Image, c.Python = cmp.Or(c.Image, s.plan.Config.Image), cmp.Or(c.Python, s.plan.Config.Python)
	return s.Opener.Open(ctx, c)
}
