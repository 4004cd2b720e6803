package load

import (
	"context"
	"path/filepath"
	"testing"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/agent/durable"
	"github.com/agentsmith/agentsmith/agent/repo/saved"
	"github.com/agentsmith/agentsmith/internal/test/testbox"
	"github.com/agentsmith/agentsmith/internal/test/testenv"
	"github.com/agentsmith/agentsmith/provider"
	"github.com/agentsmith/agentsmith/sandbox"
)

const (
	usualSteps = 150
	// smallContext is full after some 20 steps, so that a run of either size spends nearly all its steps at the limit.
	smallContext = 12_000
)

var walk = agent.Task{Prompt: "Read it all."}

// steps measures a run in a sandbox. Its work is the bytes of all its requests, which
// grow with the square of the steps unless the context is bounded.
func steps(b *testing.B, contextTokens int, run func(*trial, agent.Runner, sandbox.Sandbox)) {
	boxes := testbox.Rlimit(b)
	grow(b, usualSteps, func(t *trial) {
		box, model := boxes.Open(t, sandbox.Config{}), &walker{steps: t.size}
		defer box.Close()
		t.weighed("run", func() int {
			run(t, agent.Runner{Provider: model, Executor: box, Limits: agent.Limits{Steps: t.size, ContextTokens: contextTokens}}, box)
			return model.sent
		})
		if model.taken != t.size {
			t.Fatalf("the run took %d of %d steps", model.taken, t.size)
		}
	})
}

func plainRun(t *trial, runner agent.Runner, _ sandbox.Sandbox) { must(runner.Run(t.Context(), walk)) }

func BenchmarkStepsUnbounded(b *testing.B) { steps(b, 0, plainRun) }

func BenchmarkStepsBounded(b *testing.B) { steps(b, smallContext, plainRun) }

// The benchmarks below add what is written at each step. Their context is bounded, or the requests would hide it.

func BenchmarkStepsRecorded(b *testing.B) {
	steps(b, smallContext, func(t *trial, runner agent.Runner, _ sandbox.Sandbox) {
		path := filepath.Join(t.TempDir(), "replies.jsonl")
		runner.Provider = must(provider.OpenRecording(path)).Record("m", runner.Provider)
		must(runner.Run(t.Context(), walk))
		must(provider.LoadRecording(path))
	})
}

func BenchmarkStepsDurable(b *testing.B) {
	steps(b, smallContext, func(t *trial, runner agent.Runner, box sandbox.Sandbox) {
		conversation := must(durable.Open(t.Context(), t.TempDir(), box))
		defer conversation.Close()
		for e := range conversation.Events(t.Context(), runner, walk) {
			if e.Kind == agent.EventEnd {
				testenv.Check(t, e.Err)
			}
		}
	})
}

// BenchmarkStepsSaved saves as examples/fix does. The rest of a repair's step is in [BenchmarkStepsOfJob].
func BenchmarkStepsSaved(b *testing.B) {
	steps(b, smallContext, func(t *trial, runner agent.Runner, _ sandbox.Sandbox) {
		dir, record := saved.Dir(t.TempDir()), saved.Run{Issue: walk.Prompt}
		runner.Hooks.AfterStep = func(_ context.Context, step agent.Step) error {
			record.Trajectory.Steps = append(record.Trajectory.Steps, step)
			return dir.Save(&record)
		}
		must(runner.Run(t.Context(), walk))
		must(dir.Load(record.ID))
	})
}
