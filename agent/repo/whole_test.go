package repo_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/agent/repo"
	"github.com/agentsmith/agentsmith/internal/test/testenv"
	"github.com/agentsmith/agentsmith/internal/test/testrepo"
)

func (w *fixture) tool(name string) agent.Tool {
	tools := w.Tools()
	return tools[slices.IndexFunc(tools, func(t agent.Tool) bool { return t.Spec().Name == name })]
}

func TestWhatCodeGetsAndTheModelReads(t *testing.T) {
	start := files{
		"long.py": "def f():\n" + strings.Repeat("    f()\n", 9000), "wide": strings.Repeat("x", 50_000) + "end\n",
		"huge": strings.Repeat(strings.Repeat("y", 999)+"\n", 4300), "calc.py": "def add(a, b):\n    return a - b\n",
	}
	for i := range 250 {
		start[fmt.Sprint("many/", i)] = ""
	}
	steps := [][]string{
		{"text = read_file('long.py')\nprint(text.count('f()'), type(text))", "9001 <class 'str'>"},
		{"print('Read:', text)", "Read: 1: def f():", "Go on with start_line=501", "Shortened in print", "!left out"},
		{"text", "Go on with start_line=501"},
		{"print(read_file('wide')[-4:], search_code('end', 'wide').count('x' * 50_000), list_files('many').count('\\n'))", "xend 1 249"},
		{"print([t.count(' f()') for t in (search_code('f'), find_references('f'), search_function_or_class_definition_in_code('f'))])", "[9001, 9000, 9001]"},
		{"out = run_command('cat long.py')\nprint(out.count('f()'), f'{out}')", "9001 def f():", "filter it", "exit code 0"},
		{"print(read_file('huge')[-60:], search_code('y', 'huge')[-60:], run_command('cat huge')[-80:])", "Go on with", "at most 4 MiB", "is cut: filter"},
		{"r = edit_file('calc.py', 'a - b', 'a + c')\nfinal_answer(0)", "held back", "Note: edit_file: Warning: calc.py now uses undefined names: c (line 2)."},
		{"edit_file('calc.py', 'a + c', '(a')", "syntax error", "!Note:"},
		{"edit_file('calc.py', '(a', '(a +')\nr = edit_file('calc.py', '(a +', 'a + b')", "!Warning"},
	}
	var code []string
	for _, step := range steps {
		code = append(code, step[0])
	}
	w := open(t, local(t), testrepo.New(t, start), repo.Options{})
	runner := agent.Runner{Provider: script(append(code, "final_answer(1)")...), Executor: w.box, Tools: w.Tools(), Limits: repo.DefaultLimits()}
	result, err := runner.Run(t.Context(), agent.Task{Prompt: "Go."})
	testenv.Check(t, err)
	for i, step := range steps {
		read := result.Steps[i].Observation()
		if contains(t, read, step[1:]...); len(read) > 11_000 {
			t.Errorf("%s: the model reads %d bytes", step[0], len(read))
		}
	}
}
