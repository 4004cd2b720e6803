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

var (
	//go:embed harness/*.py
	harness embed.FS
	//go:embed bundle.py
	bundle string
)

// The modules of each side, each after those that it imports.
const (
	solverModules = "shims values link source solver"
	judgeModules  = "shims values link source plain ahead remote task judge"
	plusModules   = judgeModules + " plus"
)

// A Grader runs solutions and their tests in sandboxes. It is safe for concurrent use.
type Grader struct {
	Opener sandbox.Opener
	Config sandbox.Config

	mu sync.Mutex
	// bytecode holds each list of modules in base64, and is set only once.
	// To compile them in every sandbox would be a third of the cost of grading.
	bytecode map[string]string

	idle idleJudges
}

// Close ends the judges that wait for a job, which otherwise end within [idleTime].
// The Grader can still be used.
func (g *Grader) Close() error {
	g.idle.close()
	return nil
}

// compile has the sandboxes' own interpreter compile the harness, in a sandbox
// in which nothing of a model's runs.
func (g *Grader) compile(ctx context.Context) error {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.bytecode != nil {
		return nil
	}
	sources := map[string]string{}
	for name := range strings.FieldsSeq(plusModules + " solver") {
		text, _ := harness.ReadFile("harness/" + name + ".py") // the names are constants
		sources[name] = string(text)
	}
	call := "bundles(" + literal(sources) + ", " + literal([]string{solverModules, judgeModules, plusModules}) + ")"
	result, err := g.evaluate(ctx, bundle, call, &g.bytecode)
	if err == nil && g.bytecode == nil {
		err = fmt.Errorf("compiling the grader: %s", why(result))
	}
	return err
}

// script returns Python that loads one of the lists of modules, and then runs call.
func (g *Grader) script(modules, call string) string {
	return `import binascii, marshal, sys
harness = sys.modules["harness"] = type(sys)("harness")
for name, code in marshal.loads(binascii.a2b_base64("` + g.bytecode[modules] + `")):
    module = vars(harness)[name] = sys.modules["harness." + name] = type(sys)("harness." + name)
    module.__package__ = "harness"
    exec(code, vars(module))
` + call
}

// literal spells v, which is made of texts, numbers and lists, in Python.
func literal(v any) string {
	data, _ := json.Marshal(v)
	return pytext.Literal(data)
}

// evaluate runs source in a fresh sandbox, and decodes the value of an expression into v.
func (g *Grader) evaluate(ctx context.Context, source, expression string, v any) (sandbox.Result, error) {
	deliver := hostFunc("deliver", "value", func(_ context.Context, args struct{ Value json.RawMessage }) (json.RawMessage, error) {
		return nil, json.Unmarshal(args.Value, v)
	})
	return g.exec(ctx, g.Config.Limits, source+"\ndeliver("+expression+")", deliver)
}

// exec runs source in a fresh sandbox.
func (g *Grader) exec(ctx context.Context, limits sandbox.Limits, source string, funcs ...sandbox.Func) (sandbox.Result, error) {
	box, err := g.open(ctx, limits)
	if err != nil {
		return sandbox.Result{}, err
	}
	defer box.Close()
	return box.Exec(ctx, sandbox.Code{Source: source, Funcs: funcs})
}

// open opens a sandbox that has no import allowlist and shares no files.
func (g *Grader) open(ctx context.Context, limits sandbox.Limits) (sandbox.Sandbox, error) {
	if g.Opener == nil {
		return nil, errors.New("Options.Opener is nil, and solutions run only in a sandbox")
	}
	config := g.Config
	config.Limits = limits
	config.Imports, config.Workspace, config.Write = nil, "", nil
	box, err := g.Opener.Open(ctx, config)
	if err != nil {
		return nil, fmt.Errorf("opening a sandbox: %w", err)
	}
	return box, nil
}

// hostFunc makes call a function of the sandbox, with the parameters that params
// names, apart by spaces.
func hostFunc[Args any](name, params string, call func(context.Context, Args) (json.RawMessage, error)) sandbox.Func {
	return sandbox.Func{Name: name, Params: strings.Fields(params), Call: func(ctx context.Context, raw json.RawMessage) (json.RawMessage, error) {
		var args Args
		if err := json.Unmarshal(raw, &args); err != nil {
			return nil, err
		}
		return call(ctx, args)
	}}
}

// A side is the judge's or the solver's sandbox, as the host sees it. The two
// take turns, so only one text is ever on its way, and to send it never blocks.
type side struct {
	inbox    chan json.RawMessage
	hasTurn  bool
	received int // bytes
	// abandoned reports that it has waited for the other side after that had ended.
	abandoned atomic.Bool

	ended  chan struct{} // closed once result and err are set
	result sandbox.Result
	err    error
}

func newSide(starts bool) *side {
	return &side{inbox: make(chan json.RawMessage, 1), hasTurn: starts, ended: make(chan struct{})}
}

// swap sends a text to other and waits for the next. A text out of turn, such as the
// solver's first, is dropped.
func (s *side) swap(ctx context.Context, other *side, text json.RawMessage) (json.RawMessage, error) {
	if s.hasTurn {
		other.inbox <- text
	}
	s.hasTurn = false
	select {
	case text := <-s.inbox:
		s.hasTurn = true
		s.received += len(text)
		return text, nil
	case <-other.ended:
		s.abandoned.Store(true)
		return nil, errors.New("the other side has ended")
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}
