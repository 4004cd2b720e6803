//go:build linux

package swebench_test

import (
	"testing"

	"github.com/agentsmith/agentsmith/internal/test/testversion"
)

func TestVersion(t *testing.T) {
	s := newStock(t)
	live := s.classic().with(row{"instance_id": "live", "test_cmds": []string{"pytest"}, "rebuild_cmds": []string{"make"}})
	mined := s.classic().with(row{"instance_id": "mined", "mined_version": 1, "test_cmds": []string{"make test"}})
	suite := load(t, local(t, s), s.classic(), s.v5().with(row{"instance_id": "v5", "repo": "django/django"}), s.task().with(row{"instance_id": "file"}), live, mined)
	pin := testversion.Pin{Version: "2", Prompts: "d09816abf4f7df4b", Grader: "8ba2c5e4333390ef"}
	testversion.Check(t, suite, pin, "*.go", "scripts/*.*", "internal/*/*.go", "../internal/mined/*.go")
}
