//go:build cgo

package locbench_test

import (
	"testing"

	"github.com/agentsmith/agentsmith/bench/locbench"
	"github.com/agentsmith/agentsmith/internal/test/testversion"
)

func TestVersion(t *testing.T) {
	clones, row := clone(t)
	pin := testversion.Pin{Version: "1", Prompts: "ac71b2a60cd2e087", Grader: "6a8f90f59f26ea69"}
	testversion.Check(t, load(t, write(t, row), locbench.Options{Repos: clones}), pin, "suite.go", "score.go", "gold.go", "../../internal/patch/*.go")
}
