package bench

import (
	"bytes"
	"cmp"
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/extract"
	"github.com/agentsmith/agentsmith/internal/clip"
	"github.com/agentsmith/agentsmith/sandbox"
)

//go:embed bash.tmpl
var bashPrompt string

// The shell's final_answer leaves the answer in a file, which the host takes.
const (
	defineAnswer = `final_answer() { cat -- "$@" >"$TMPDIR/.answering" && mv -f "$TMPDIR/.answering" "$TMPDIR/.answer"; }; `
	takeAnswer   = `cat -- "$TMPDIR/.answer" && rm -f "$TMPDIR/.answer"`
	maxAnswer    = 16 << 20
)

// Bash returns the scaffold "bash": the model has a shell in the problem's
// sandbox and no other tool. It hands in its answer with the shell command
// final_answer.
func Bash() Scaffold {
	return Scaffold{Name: "bash", Version: version(1, bashPrompt),
		Solve: func(ctx context.Context, a Attempt) (Outcome, error) {
			if a.Problem.Sandbox == nil {
				return Outcome{}, errors.New("the scaffold bash needs a suite with a sandbox")
			}
			sh, r, task := shell{a.Problem}, &a.Runner, a.Task()
			r.Executor, r.Tools = nil, []agent.Tool{agent.ShellTool(sh)}
			r.Prompt, r.Extractor, task.Check = cmp.Or(r.Prompt, bashPrompt), sh, sh.check
			return a.Run(ctx, task)
		}}
}

// A shell is a problem's sandbox with the command final_answer.
type shell struct{ problem Problem }

// Extract finds the bash block, and looks for an answer after one that may
// give it.
func (shell) Extract(ctx context.Context, in extract.Input) (extract.Action, error) {
	action, err := extract.Shell("bash", "command").Extract(ctx, in)
	if len(action.Calls) == 0 {
		action.Notes = append(action.Notes, "The only tool is the shell: write one ```bash block.")
	} else if bytes.Contains(action.Calls[0].Args, []byte("final_answer")) {
		action.Answer = json.RawMessage(`""`) // check takes the real one from the sandbox
	}
	return action, err
}

// Run runs a command whose last argument is a script.
func (s shell) Run(ctx context.Context, c sandbox.Command) (sandbox.Result, error) {
	c.Args = slices.Clone(c.Args)
	c.Args[len(c.Args)-1] = defineAnswer + c.Args[len(c.Args)-1]
	return s.problem.Sandbox.Run(ctx, c)
}

// check takes the answer from the sandbox and gives it to the problem's Check.
func (s shell) check(ctx context.Context, _ agent.Value) (agent.Value, error) {
	text := &clip.Buffer{Head: maxAnswer, Err: fmt.Errorf("it is longer than %d MiB", maxAnswer>>20)}
	result, err := s.problem.Sandbox.Run(ctx, sandbox.Command{Args: []string{"bash", "-c", takeAnswer}, Stdout: text})
	switch {
	case text.Cut():
		return nil, text.Err
	case err != nil:
		return nil, agent.Abort(err)
	case result.Status != sandbox.OK:
		return nil, errors.New("the command final_answer did not run, or failed")
	}
	answer := agent.Text(text.String())
	if s.problem.Check == nil {
		return answer, nil
	}
	replaced, err := s.problem.Check(ctx, answer)
	if len(replaced) > 0 {
		answer = replaced
	}
	return answer, err
}
