package harbor

import (
	"cmp"
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/agentsmith/agentsmith/internal/pytext"
	"github.com/agentsmith/agentsmith/sandbox"
)

//go:embed scripts/become.py
var becomeScript string

func isRoot(user string) bool {
	return slices.Contains([]string{"", "root", "0", "root:root", "0:0"}, user)
}

// literal returns a value as Python.
func literal(value any) string {
	encoded, _ := json.Marshal(value)
	return pytext.Literal(encoded)
}

// become returns the first arguments of become.py's functions.
func (e *environment) become(user string) string {
	_, hasHome := lookup(e.env, "HOME")
	return literal(user) + ", " + literal(!hasHome)
}

// as returns a command that runs args as the user. Few images have a program for that,
// but every sandbox has a Python.
func (e *environment) as(user string, args []string) []string {
	if isRoot(user) || len(args) == 0 {
		return args
	}
	source := fmt.Sprintf("%s\nimport sys\nstart(%s, sys.argv[1:])", becomeScript, e.become(user))
	return append([]string{e.box.Info().Python, "-I", "-S", "-c", source}, args...)
}

// forAgent returns the sandbox in which the agent works.
func (e *environment) forAgent() sandbox.Sandbox {
	user := e.task.settings.Agent.user(e.image.User)
	if isRoot(user) {
		return e.box
	}
	return userSandbox{e.box, e, user}
}

// A userSandbox runs commands and steps as a user other than root.
type userSandbox struct {
	sandbox.Sandbox
	environment *environment
	user        string
}

func (s userSandbox) Run(ctx context.Context, c sandbox.Command) (sandbox.Result, error) {
	c.Args = s.environment.as(s.user, c.Args)
	return s.Sandbox.Run(ctx, c)
}

// OpenSibling passes on the sandbox's ability to open another, as an outside agent needs it to.
func (s userSandbox) OpenSibling(ctx context.Context, c sandbox.Config) (sandbox.Sandbox, error) {
	opener, ok := s.Sandbox.(interface {
		OpenSibling(context.Context, sandbox.Config) (sandbox.Sandbox, error)
	})
	if !ok {
		return nil, errors.ErrUnsupported
	}
	return opener.OpenSibling(ctx, c)
}

// Exec changes the user before every step, since an interpreter that starts anew is root's.
func (s userSandbox) Exec(ctx context.Context, code sandbox.Code) (sandbox.Result, error) {
	if code.Resume != "" {
		return s.Sandbox.Exec(ctx, code)
	}
	source := fmt.Sprintf("%s\nbecome(%s)", becomeScript, s.environment.become(s.user))
	// The code may have a variable called exec.
	before, err := s.Sandbox.Exec(ctx, sandbox.Code{Source: "__import__('builtins').exec(" + literal(source) + ", {})"})
	if err != nil || before.Status != sandbox.OK {
		return before, err
	}
	result, err := s.Sandbox.Exec(ctx, code)
	result.Output, result.Variables = before.Output+result.Output, cmp.Or(result.Variables, before.Variables)
	return result, err
}
