package mbpp_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/agentsmith/agentsmith/bench"
	"github.com/agentsmith/agentsmith/bench/mbpp"
	"github.com/agentsmith/agentsmith/internal/test/testenv"
)

func plusRow(id int, function, body, inputs string, atol float64) string {
	return fmt.Sprintf(`{"task_id": "Mbpp/%d", "prompt": "\"\"\"\nDo it.\nassert %[2]s(7) == 8\n\"\"\"\n", "entry_point": %[2]q, "canonical_solution": %q,
		"base_input": [], "plus_input": %s, "atol": %g}`, id, function, "def "+function+"(x): return "+body, inputs, atol)
}

func TestPlusInputs(t *testing.T) {
	o := options(t)
	for name, c := range map[string]struct {
		id                     int
		function, body, inputs string
		atol                   float64
		right, wrong           string
	}{
		"exact":       {1, "f", "x + 1", "[[1], [9007199254740993], [-Infinity]]", 0, "1 + x", "x + 1.0"},
		"floats":      {1, "f", "[x / 3]", "[[1]]", 0, "[0.3333333]", "(0.3333333,)"},
		"tolerance":   {1, "f", "x / 3", "[[1]]", 0.01, "0.33", "0.3"},
		"tuples":      {2, "f", "x + (1,)", "[[[1]]]", 0, "(*x, 1) if type(x) is tuple else 0", "[*x, 1]"},
		"complex":     {252, "f", "x.imag", `[["(1+2j)"]]`, 0, "2.0", "1.0"},
		"any order":   {1, "Diff", "x", "[[[1, 2]]]", 0, "x[::-1]", "x[1:]"},
		"a match":     {1, "check_str", "__import__('re').match('a', x)", `[["a"], ["b"]]`, 0, "x == 'a'", "x"},
		"long":        {1, "f", "list(range(x))", "[[50000]]", 0, "[*range(x)]", "[*range(x - 1), 0]"},
		"long, equal": {1, "f", "[1] * x", "[[50000]]", 0, "[1.0] * x", "(1,) * x"},
		"changes it":  {1, "f", "x", "[[[1]]]", 0, "x", "x.clear() or x"},
		"slow":        {1, "f", "x", "[[1]]", 0, "x", "any(n < 0 for n in range(10**9)) or x"},
	} {
		if name == "slow" && testenv.Omit(t, name) { // it spins for four seconds
			continue
		}
		suite := load(t, save(t, plusRow(c.id, c.function, c.body, c.inputs, c.atol)), o)
		for body, want := range map[string]bench.Status{c.right: bench.Resolved, c.wrong: bench.Failed} {
			v, err := suite.Grade(t.Context(), bench.Submission{TaskID: fmt.Sprint(c.id), Solution: "def " + c.function + "(x): return " + body})
			if err != nil || v.Status != want {
				t.Errorf("%s, %s: %+v, %v", name, body, v, err)
			}
		}
	}
}

func TestPlusShowsOnlyItsExample(t *testing.T) {
	p, err := load(t, save(t, plusRow(5, "f", "x + 1", "[[41]]", 0)), options(t)).Prepare(t.Context(), bench.Setup{TaskID: "5"})
	if err != nil {
		t.Fatal(err)
	}
	if err := p.Close(); err != nil {
		t.Error(err)
	}
	if want := "Do it.\nSignature: def f(x):\nTests:\nassert f(7) == 8"; p.Statement != want {
		t.Errorf("the statement is %q", p.Statement)
	}
}

func TestPlusTestsWrittenAsCodeAreRun(t *testing.T) {
	task := row{"code": "def f(x): return 2 * x", "test_list": []string{"assert f(2) == 4"}, "test": "for n in (3, 5):\n    assert f(n) == 2 * n"}
	if v := judge(t, options(t), task, "def f(x): return x * x"); v.Status != bench.Failed || v.Tests[0].Passed || !v.Tests[1].Passed {
		t.Errorf("%+v", v)
	}
}

func TestBadPlusRows(t *testing.T) {
	for text, want := range map[string]string{
		plusRow(1, "f", "x", "[1]", 0):                                         `"plus_input" must be a list with the arguments`,
		strings.Replace(plusRow(1, "f", "x", "[[1]]", 0), "def f", "def g", 1): `"entry_point" names no function`,
		`{"task_id": 1, "prompt": "d", "entry_point": "f", "base_input": []}`:  `"canonical_solution" is missing`,
	} {
		if _, err := mbpp.Load(t.Context(), save(t, text), mbpp.Options{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %s, got %v", want, err)
		}
	}
}
