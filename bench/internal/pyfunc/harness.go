package pyfunc

import (
	"context"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"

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

// A bytecode is the harness as the sandboxes' interpreter compiles it. Doing that
// in each of them would be a third of the cost of grading.
type bytecode struct {
	mu      sync.Mutex
	Modules map[string]string // in base64
}

const compile = `import marshal
deliver({name: marshal.dumps(compile(text, name + ".py", "exec")) for name, text in %s.items()})`

// compiled returns the harness's modules. They are made in a sandbox of their
// own, in which nothing of a model's runs.
func (s Sandboxes) compiled(ctx context.Context) (map[string]string, error) {
	s.code.mu.Lock()
	defer s.code.mu.Unlock()
	if s.code.Modules != nil {
		return s.code.Modules, nil
	}
	sources := map[string]string{}
	for name := range strings.FieldsSeq(plusModules + " solver") {
		text, _ := harness.ReadFile("harness/" + name + ".py") // the names are constants
		sources[name] = string(text)
	}
	result, err := s.exec(ctx, fmt.Sprintf(compile, literal(sources)), deliver("modules", s.code))
	if err == nil && s.code.Modules == nil {
		err = fmt.Errorf("compiling the grader: %s", why(result))
	}
	return s.code.Modules, err
}

// deliver returns a host function that decodes its one argument into a field of v.
func deliver(param string, v any) sandbox.Func {
	return sandbox.Func{Name: "deliver", Params: []string{param}, Call: func(_ context.Context, args json.RawMessage) (json.RawMessage, error) {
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

// A relay carries texts between the judge and the solver, which take turns.
type relay struct {
	requests, replies chan json.RawMessage
	// judged is closed when the judge has ended, and solved when the solver has.
	judged, solved chan struct{}
	// cut reports that the judge has asked a solver that had ended.
	cut atomic.Bool
}

var errEnded = errors.New("the other side has ended")

// judge returns the judge's swap, which sends a request and waits for the reply.
func (r *relay) judge() sandbox.Func {
	return swap(func(ctx context.Context, text json.RawMessage) (json.RawMessage, error) {
		for requests := r.requests; ; requests = nil { // a nil channel takes no second request
			select {
			case requests <- text:
			case reply := <-r.replies:
				return reply, nil
			case <-r.solved:
				r.cut.Store(true)
				return nil, errEnded
			case <-ctx.Done():
				return nil, ctx.Err()
			}
		}
	})
}

// solver returns the solver's swap, which replies and waits for the next request.
func (r *relay) solver() sandbox.Func {
	asked := false
	return swap(func(ctx context.Context, text json.RawMessage) (json.RawMessage, error) {
		if asked {
			r.replies <- text // there is room for one, and one request is open
		}
		select {
		case request := <-r.requests:
			asked = true
			return request, nil
		case <-r.judged:
		case <-ctx.Done():
		}
		asked = false
		return nil, errEnded
	})
}

func swap(f func(context.Context, json.RawMessage) (json.RawMessage, error)) sandbox.Func {
	return sandbox.Func{Name: "swap", Params: []string{"text"}, Call: func(ctx context.Context, raw json.RawMessage) (json.RawMessage, error) {
		var args struct{ Text json.RawMessage }
		if err := json.Unmarshal(raw, &args); err != nil {
			return nil, err
		}
		return f(ctx, args.Text)
	}}
}
