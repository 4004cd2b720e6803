//go:build cgo

package locbench_test

import (
	"testing"

	"github.com/agentsmith/agentsmith/bench/locbench"
	"github.com/agentsmith/agentsmith/internal/test/testversion"
)

func TestVersion(t *testing.T) {
	clones, row := clone(t)
	pin := testversion.Pin{Version: "1", Prompts: "ac71b2a60cd2e087", Grader: "c7c3d8e8f33aa14e"}
	testversion.Check(t, load(t, write(t, row), locbench.Options{Repos: clones}), pin, "suite.go", "score.go", "gold.go", "../../internal/patch/*.go", "../internal/mined/mined.go")
}
