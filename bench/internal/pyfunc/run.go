package pyfunc

import (
	"cmp"
	"context"
	"crypto/rand"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/agentsmith/agentsmith/internal/clip"
	"github.com/agentsmith/agentsmith/internal/pytext"
	"github.com/agentsmith/agentsmith/sandbox"
)

//go:embed harness.py
var harness string

// Sandboxes says where solutions run.
type Sandboxes struct {
	Opener sandbox.Opener
	Config sandbox.Config
}

// A program is a solution with all that runs around it, in this order.
type program struct {
	Imports  string   `json:"imports"`
	Solution string   `json:"solution"`
	Setup    string   `json:"setup"`
	Tests    []string `json:"tests"`
	// Token marks the harness's reports, so that nothing that a solution
	// prints or calls by chance counts as one.
	Token string `json:"token"`
}

// A report is what came of a program. A test passes only if the harness said
// so, which an early exit cannot bring about.
type report struct {
	loaded   bool
	failures []string // of the tests that ran; empty for a pass
	broke    string   // why the solution did not load, or the tests did not end
	status   sandbox.Status
	output   string
}

func (r report) passed(test int) bool { return test < len(r.failures) && r.failures[test] == "" }

func (r report) passes() (n int) {
	for i := range r.failures {
		if r.passed(i) {
			n++
		}
	}
	return n
}

// run runs p in a fresh sandbox.
func (s Sandboxes) run(ctx context.Context, p program) (r report, err error) {
	var mu sync.Mutex
	p.Token, p.Tests = rand.Text(), append([]string{}, p.Tests...)
	record := func(_ context.Context, raw json.RawMessage) (json.RawMessage, error) {
		mu.Lock()
		defer mu.Unlock()
		var args struct {
			Token, Failure string
			Index          int
		}
		switch err := json.Unmarshal(raw, &args); {
		case err != nil || args.Token != p.Token:
			return nil, errors.New("not a report")
		case args.Index < 0:
			r.loaded, r.broke = args.Failure == "", clip.Line(args.Failure, 500)
		case args.Index == len(r.failures) && args.Index < len(p.Tests):
			r.failures = append(r.failures, clip.Line(args.Failure, 500))
		}
		return json.RawMessage("null"), nil
	}
	result, err := s.exec(ctx, harness+"\ncheck(report, ", p,
		sandbox.Func{Name: "report", Params: []string{"token", "index", "failure"}, Call: record})
	mu.Lock()
	defer mu.Unlock()
	r.status, r.output = result.Status, result.Output
	if r.broke == "" && (!r.loaded || len(r.failures) < len(p.Tests)) {
		r.broke = cmp.Or(lastLine(result.Error), "the program ended early")
	}
	return r, err
}

// exec runs source, which ends in a call that lacks its last argument, arg. The
// sandbox is fresh, has no import allowlist and shares no files.
func (s Sandboxes) exec(ctx context.Context, source string, arg any, funcs ...sandbox.Func) (sandbox.Result, error) {
	if s.Opener == nil {
		return sandbox.Result{}, errors.New("Options.Opener is nil, and solutions run only in a sandbox")
	}
	data, err := json.Marshal(arg)
	if err != nil {
		return sandbox.Result{}, err
	}
	config := s.Config
	config.Imports, config.Workspace, config.Write = nil, "", nil
	box, err := s.Opener.Open(ctx, config)
	if err != nil {
		return sandbox.Result{}, fmt.Errorf("opening a sandbox: %w", err)
	}
	defer box.Close()
	return box.Exec(ctx, sandbox.Code{Source: source + pytext.Literal(data) + ")", Funcs: funcs})
}

func lastLine(text string) string {
	text = strings.TrimSpace(text)
	return clip.Line(text[strings.LastIndexByte(text, '\n')+1:], 500)
}
