package pyfunc

import (
	"context"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync"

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

// sources returns the text of each module of the harness, by its name.
func sources() map[string]string {
	all := map[string]string{}
	for name := range strings.FieldsSeq(plusModules + " solver") {
		text, _ := harness.ReadFile("harness/" + name + ".py") // the names are constants
		all[name] = string(text)
	}
	return all
}

// A bytecode is the harness as the sandboxes' interpreter compiles it. Doing that
// in each of them would be a third of the cost of grading.
type bytecode struct {
	mu      sync.Mutex
	modules map[string]string // in base64
}

const compile = `import marshal
keep({name: marshal.dumps(compile(text, name + ".py", "exec")) for name, text in %s.items()})`

// compiled returns the harness's modules. They are made in a sandbox of their
// own, in which nothing of a model's runs.
func (s Sandboxes) compiled(ctx context.Context) (map[string]string, error) {
	s.code.mu.Lock()
	defer s.code.mu.Unlock()
	if s.code.modules != nil {
		return s.code.modules, nil
	}
	var got struct{ Modules map[string]string }
	result, err := s.exec(ctx, fmt.Sprintf(compile, literal(sources())), keep("modules", &got))
	if s.code.modules = got.Modules; err == nil && got.Modules == nil {
		err = fmt.Errorf("compiling the grader: %s", why(result))
	}
	return got.Modules, err
}

// keep returns a host function that decodes its one argument into a field of v.
func keep(param string, v any) sandbox.Func {
	return sandbox.Func{Name: "keep", Params: []string{param}, Call: func(_ context.Context, args json.RawMessage) (json.RawMessage, error) {
		return nil, json.Unmarshal(args, v)
	}}
}

// script returns Python that loads the named modules, and then runs call.
func script(code map[string]string, modules, call string) string {
	var b strings.Builder
	b.WriteString(`import binascii, marshal, sys
harness = sys.modules["harness"] = type(sys)("harness")
def load(name, code):
    module = sys.modules["harness." + name] = type(sys)("harness." + name)
    module.__package__ = "harness"
    setattr(harness, name, module)
    exec(marshal.loads(binascii.a2b_base64(code)), vars(module))
`)
	for name := range strings.FieldsSeq(modules) {
		fmt.Fprintf(&b, "load('%s', '%s')\n", name, code[name]) // base64 needs no escapes, and %q is slow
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

	code *bytecode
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
