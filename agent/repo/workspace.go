package repo

import (
	"context"
	"fmt"
	"slices"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/sandbox"
)

// WorkspaceTools returns read_file, edit_file, write_file, list_files and run_command for
// a sandbox whose workspace is no project. They are those of [Repo.Tools], but record no
// starting tree and so need no git. A command has the sandbox's own time limit.
func WorkspaceTools(ctx context.Context, box sandbox.Sandbox) ([]agent.Tool, error) {
	r, err := install(ctx, box, Options{})
	if err != nil {
		return nil, err
	}
	r.programs.Shell, err = call[string](ctx, r, "snapshot.shell", nil)
	if err != nil {
		return nil, fmt.Errorf("repo: finding a shell: %w", err)
	}
	return slices.Concat(r.fileTools(), []agent.Tool{r.commandTool("Run a shell command in the sandbox.")}), nil
}
