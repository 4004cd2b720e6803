package bench

import (
	"context"

	"github.com/agentsmith/agentsmith/agent"
)

// CodeAct returns the default scaffold: the model writes Python that calls the
// problem's tools.
func CodeAct() Scaffold {
	return Scaffold{Name: "codeact", Version: version(1, agent.DefaultPrompt()),
		Solve: func(ctx context.Context, a Attempt) (Outcome, error) {
			task := a.Task()
			if a.Problem.Reminder != "" {
				task.Prompt += "\n\n" + a.Problem.Reminder
			}
			return a.Run(ctx, task)
		}}
}

// NativeTools returns the scaffold "tools": the model uses the problem's tools
// through the provider's function calling, and runs no Python of its own.
func NativeTools() Scaffold {
	return Scaffold{Name: "tools", Version: version(1, agent.DefaultPrompt()),
		Solve: func(ctx context.Context, a Attempt) (Outcome, error) {
			a.Runner.Native = true
			return a.Run(ctx, a.Task())
		}}
}

// Reference returns the control that hands in the suite's own solution. A task
// that it fails is broken.
func Reference() Scaffold {
	return Scaffold{Name: "reference", Version: "1", Control: true,
		Solve: func(_ context.Context, a Attempt) (Outcome, error) {
			return Outcome{Solution: a.Problem.Reference}, nil
		}}
}

// Empty returns the control that hands in nothing. A task that it resolves is
// broken.
func Empty() Scaffold {
	return Scaffold{Name: "empty", Version: "1", Control: true,
		Solve: func(context.Context, Attempt) (Outcome, error) { return Outcome{}, nil }}
}

// version changes with a scaffold's revision and with its prompt.
func version(revision int, prompt string) string { return digest([]any{revision, prompt}, 4) }
