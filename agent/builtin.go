package agent

import (
	"context"
	"errors"
	"fmt"

	"github.com/agentsmith/agentsmith/sandbox"
)

// PythonTool returns a tool named python that runs code in e and returns what
// it printed. It serves native calls and MCP clients; a [Runner] with an
// Executor has no need of it.
func PythonTool(e sandbox.Executor) Tool {
	type args struct {
		Code string `json:"code"`
	}
	const help = "Run Python in a sandbox. Returns what it prints and the value of its last expression. Variables persist."
	return NewTool("python", help, func(ctx context.Context, in args) (Report, error) {
		result, err := e.Exec(ctx, sandbox.Code{Source: in.Code})
		text := withNotes(orNothing(describe("step", result)), result.Notes)
		switch {
		case err != nil:
			return Report{}, Abort(err)
		case result.Status != sandbox.OK:
			return Report{}, errors.New(text)
		}
		return Report{Text: text, Failed: result.ExitCode != 0}, nil
	})
}

// ShellTool returns a tool named bash that runs a command in c and returns its
// output and exit status.
func ShellTool(c sandbox.Commander) Tool {
	type args struct {
		Command string `json:"command"`
	}
	const help = "Run a command in a new bash shell that starts in the workspace. Returns its output and exit status."
	return NewTool("bash", help, func(ctx context.Context, in args) (Report, error) {
		result, err := c.Run(ctx, sandbox.Command{Args: []string{"bash", "-c", in.Command}, Merge: true, Render: true})
		if err != nil {
			return Report{}, Abort(err)
		}
		end := fmt.Sprintf("exit status %d", result.ExitCode)
		if result.Status != sandbox.OK && result.Status != sandbox.Failed {
			end = result.Error
		}
		return Report{Text: joinLines(result.Output, end), Failed: result.Status != sandbox.OK}, nil
	})
}
