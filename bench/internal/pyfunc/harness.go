package pyfunc

import (
	"context"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/agentsmith/agentsmith/internal/pytext"
	"github.com/agentsmith/agentsmith/sandbox"
)

//go:embed harness/*.py
var harness embed.FS

// The modules of each side, each after those that it imports.
const (
	solverModules = "values link source solver"
	judgeModules  = "values link source remote task judge"
	plusModules   = judgeModules + " plus"
)

// script returns Python that loads modules of the harness, and then runs call.
func script(modules, call string) string {
	var b strings.Builder
	b.WriteString(`import sys, types
harness = sys.modules["harness"] = types.ModuleType("harness")
def load(name, text):
    module = sys.modules["harness." + name] = types.ModuleType("harness." + name)
    module.__package__ = "harness"
    setattr(harness, name, module)
    exec(compile(text, name + ".py", "exec"), vars(module))
`)
	for name := range strings.FieldsSeq(modules) {
		text, _ := harness.ReadFile("harness/" + name + ".py") // a name is a constant
		fmt.Fprintf(&b, "load(%q, %q)\n", name, text)
	}
	return b.String() + call
}

// literal spells v, which is made of texts, numbers and lists, in Python.
func literal(v any) string {
	data, _ := json.Marshal(v)
	return pytext.Literal(data)
}

// Sandboxes says where solutions run.
type Sandboxes struct {
	Opener sandbox.Opener
	Config sandbox.Config
}

// exec runs source in a fresh sandbox, which has no import allowlist and shares
// no files.
func (s Sandboxes) exec(ctx context.Context, source string, funcs ...sandbox.Func) (sandbox.Result, error) {
	if s.Opener == nil {
		return sandbox.Result{}, errors.New("Options.Opener is nil, and solutions run only in a sandbox")
	}
	config := s.Config
	config.Imports, config.Workspace, config.Write = nil, "", nil
	box, err := s.Opener.Open(ctx, config)
	if err != nil {
		return sandbox.Result{}, fmt.Errorf("opening a sandbox: %w", err)
	}
	defer box.Close()
	return box.Exec(ctx, sandbox.Code{Source: source, Funcs: funcs})
}
