//go:build cgo

package locbench_test

import (
	"testing"

	"github.com/agentsmith/agentsmith/bench/locbench"
	"github.com/agentsmith/agentsmith/internal/test/testversion"
)

func TestVersion(t *testing.T) {
	clones, row := clone(t)
	pin := testversion.Pin{Version: "2", Prompts: "ac71b2a60cd2e087", Grader: "a61253c8ea170b42"}
	testversion.Check(t, load(t, write(t, row), locbench.Options{Repos: clones}), pin, "suite.go", "score.go", "gold.go", "../../internal/patch/*.go", "../internal/mined/mined.go")
}
