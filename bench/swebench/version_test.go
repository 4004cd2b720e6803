//go:build linux

package swebench_test

import (
	"testing"

	"github.com/agentsmith/agentsmith/internal/test/testversion"
)

func TestVersion(t *testing.T) {
	s := newStock(t)
	live := s.classic().with(row{"instance_id": "live", "test_cmds": []string{"pytest"}, "rebuild_cmds": []string{"make"}})
	suite := load(t, local(t, s), s.classic(), s.v5().with(row{"instance_id": "v5", "repo": "django/django"}), s.task().with(row{"instance_id": "file"}), live)
	pin := testversion.Pin{Version: "2", Prompts: "171937b01826ccba", Grader: "2efcb6d3cab675c7"}
	testversion.Check(t, suite, pin, "*.go", "scripts/*.*", "internal/*/*.go")
}
