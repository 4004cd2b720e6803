package repo

import (
	"context"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/internal/clip"
)

func (r *Repo) testTool() agent.Tool {
	return agent.NewTool("run_tests", "Run the project's tests. Returns the result, failures first.", r.runTests)
}

func (r *Repo) runTests(ctx context.Context, _ struct{}) (agent.Report, error) {
	result, err := r.Test(ctx)
	return agent.Report{Text: clip.Middle(result.Summary, maxOutput), Failed: !result.Passed}, err
}
