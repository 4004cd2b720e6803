package repo_test

import (
	"testing"

	"github.com/agentsmith/agentsmith/agent/locate"
	"github.com/agentsmith/agentsmith/agent/repo"
	"github.com/agentsmith/agentsmith/internal/test/testenv"
)

// BenchmarkStartUp does what examples/fix does before it runs the tests and calls the model.
func BenchmarkStartUp(b *testing.B) {
	clone, opener := testenv.Var(b, "AGENTSMITH_CLONE", "a clone with a work tree"), local(b)
	for b.Loop() {
		work, err := repo.OpenCopy(b.Context(), opener, clone, testedBy("true"))
		testenv.Check(b, err)
		_, _, err = locate.Survey(b.Context(), work.Sandbox, "The result is wrong.", locate.Options{})
		b.StopTimer()
		testenv.Check(b, work.Close())
		testenv.Check(b, err)
		b.StartTimer()
	}
}
