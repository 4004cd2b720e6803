package pyfunc

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/internal/clip"
	"github.com/agentsmith/agentsmith/sandbox"
)

const toolName = "run_tests"

const toolHelp = `Run the task's asserts on the source in code, in a fresh Python. Pass test_list only to run other assert lines. Returns JSON text with "success" and "output".`

// Tool returns run_tests for use outside any task.
func Tool(s Sandboxes) agent.Tool {
	s.code = new(bytecode)
	return (&attempt{sandboxes: s}).tool()
}

func (a *attempt) tool() agent.Tool {
	type args struct {
		Code  string   `json:"code"`
		Tests []string `json:"test_list,omitempty"`
	}
	return agent.NewTool(toolName, toolHelp, func(ctx context.Context, in args) (agent.Report, error) {
		tests := asAsserts(in.Tests)
		if len(tests) == 0 {
			tests = a.task.Visible()
		}
		if len(tests) == 0 {
			return agent.Report{}, errors.New("there are no asserts to run: pass some in test_list")
		}
		p := a.task.program(in.Code, tests)
		p.Own = len(in.Tests) > 0
		r, err := a.sandboxes.run(ctx, p)
		if err != nil {
			return agent.Report{}, agent.Abort(err)
		}
		a.remember(in.Code)
		text, err := r.json(tests)
		return agent.Report{Text: text, Failed: len(r.faults(tests)) > 0}, err
	})
}

var (
	comparison = regexp.MustCompile(`^[\w.]+\([^\n;#]*\) *(==|!=|is )[^\n;]+$`)
	statement  = regexp.MustCompile(`^(assert|print|if|while)\(|^[\w.]*\.assert`)
)

// asAsserts puts the assert before each test such as "f(1) == 2", which would
// pass without it whatever f returns.
func asAsserts(tests []string) []string {
	for i, test := range tests {
		if test = strings.TrimSpace(test); comparison.MatchString(test) && !statement.MatchString(test) {
			tests[i] = "assert " + test
		}
	}
	return tests
}

func (r report) json(tests []string) (string, error) {
	var b strings.Builder
	enc := json.NewEncoder(&b)
	enc.SetEscapeHTML(false)
	err := enc.Encode(struct {
		Success bool   `json:"success"`
		Output  string `json:"output"`
	}{len(r.faults(tests)) == 0, r.summary(tests)})
	return strings.TrimSpace(b.String()), err
}

// summary words how the tests went, for the model.
func (r report) summary(tests []string) string {
	lines := append([]string{fmt.Sprintf("%d of %d tests passed", r.passes(), len(tests))}, r.faults(tests)...)
	if printed := strings.TrimSpace(r.output); printed != "" {
		lines = append(lines, "printed: "+clip.Middle(printed, 600))
	}
	return strings.Join(lines, "\n")
}

// faults words all that went wrong. It is empty only if every test passed.
func (r report) faults(tests []string) (lines []string) {
	for i, failure := range r.failures {
		if failure != "" {
			lines = append(lines, clip.Line(tests[i], 200)+" failed: "+failure)
		}
	}
	if r.broke != "" {
		lines = append(lines, r.broke)
	}
	return lines
}

// kind sorts a failure.
func (r report) kind() string {
	switch {
	case r.status == sandbox.TimedOut || r.status == sandbox.OutOfMemory:
		return string(r.status)
	case !r.loaded:
		return "load_error"
	case r.broke != "":
		return "ended_early"
	}
	return "wrong_result"
}
