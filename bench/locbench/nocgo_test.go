//go:build !cgo

package locbench_test

import (
	"strings"
	"testing"

	"github.com/agentsmith/agentsmith/bench"
	"github.com/agentsmith/agentsmith/bench/locbench"
)

func TestPythonIsNotScoredWithoutItsParser(t *testing.T) {
	suite, err := locbench.Load(t.Context(), "testdata/tasks.jsonl", locbench.Options{})
	if err != nil {
		t.Fatal(err)
	}
	if _, err := suite.Prepare(t.Context(), bench.Setup{TaskID: "acme__shop-1"}); err == nil || !strings.Contains(err.Error(), "without cgo") {
		t.Errorf("got %v", err)
	}
}
