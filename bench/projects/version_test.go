//go:build linux

package projects

import (
	"testing"

	"github.com/agentsmith/agentsmith/agent/project"
	"github.com/agentsmith/agentsmith/internal/test/testversion"
)

func TestVersion(t *testing.T) {
	suite := load(t, folder(t, project.Files{"spec.md": "Define ONE.", "tests/test_one.py": testOne}), "")
	pin := testversion.Pin{Version: "fbfb7f66", Prompts: "28dc1769cd333902", Grader: "1727ad831c959f26"}
	testversion.Check(t, suite, pin, "grade.go", "../../agent/project/tester.go", "../../agent/project/report.go")
}
