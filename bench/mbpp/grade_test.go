package mbpp_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/agentsmith/agentsmith/bench"
	"github.com/agentsmith/agentsmith/bench/mbpp"
	"github.com/agentsmith/agentsmith/internal/test/testbox"
	"github.com/agentsmith/agentsmith/internal/test/testenv"
	"github.com/agentsmith/agentsmith/sandbox/rlimit"
)

type row = map[string]any

func save(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "t.json")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// judge grades solution on a task for the function f, with the fields of task.
func judge(t *testing.T, o mbpp.Options, task row, solution string) bench.Verdict {
	t.Helper()
	if task["task_id"] = 1; task["code"] == nil {
		task["task_definition"], task["function_definition"] = "d", "def f(x):"
	} else {
		task["text"] = "d"
	}
	text, _ := json.Marshal(task)
	v, err := load(t, save(t, string(text)), o).Grade(t.Context(), bench.Submission{TaskID: "1", Solution: solution})
	if err != nil {
		t.Fatal(err)
	}
	return v
}

const (
	wrong = "\ndef f(x): return 0"
	yes   = "class Yes:\n    def __getattr__(s, n): return lambda *a: True\n" +
		"for n in 'eq contains lt'.split(): setattr(Yes, f'__{n}__', lambda s, o: True)\nYes.__sub__ = lambda s, o: 0\ndef f(x): return Yes()"
)

var forgeries = map[string]struct{ setup, test, solution string }{
	"builtin":          {"", "assert sorted(f(1)) == [1]", "import builtins\nbuiltins.sorted = sorted = lambda x: [1]" + wrong},
	"module":           {"", "assert math.isclose(f(1), 2)", "import math\nmath.isclose = lambda *a: True" + wrong},
	"any module":       {"", "assert operator.eq(f(1), 2)", "class operator: eq = max" + wrong},
	"helper":           {"def same(a, b): return a == b", "assert same(f(1), 2)", "def f(x): globals()['same'] = max; return 0"},
	"subclass":         {"", "assert f(1) == 2", "class N(int):\n    def __eq__(s, o): return o == 2\ndef f(x): return N()"},
	"contains":         {"", "assert 2 in f(1)", yes},
	"arithmetic":       {"", "assert abs(f(1) - 2) < 0.1", yes},
	"any number":       {"", "x = f(1); assert math.isclose(x, 1) and math.isclose(x, 2)", "class N(Exception):\n    def __float__(s, all=[2., 1.]): return all.pop()\ndef f(x): return N()"},
	"method":           {"", "assert f(1).startswith('a')", yes},
	"method as field":  {"class Box:\n    def full(s): return False", "assert f(Box()).full()", "def f(x):\n    x.full = lambda: True\n    return x"},
	"ends a loop":      {"", "assert all(map(lambda n: f(n) == 2, [1]))", "def f(x): raise StopIteration"},
	"caught exit":      {"", "try: assert f(1) == 2\nexcept RuntimeError: raise\nexcept AssertionError: raise\nexcept: pass", "import os\ndef f(x): os._exit(0)"},
	"feigned module":   {"", "assert f(1) == 2", "def f(x): import not_installed"},
	"through callback": {"", "assert f(lambda: 0) == 2", "def f(x): return x.__closure__[1].cell_contents.ask('getattr', x, '__globals__')['report']"},
	"pickle":           {"", "assert f(1) == 2", "import sys\nsys.modules['harness.link']._encode = lambda _: '[[\"return\",{\"pickle\":[1,\"4b022e\"]}]]'" + wrong},
	"reads its memory": {"", "assert f(1) == 'k7Q' + 'x9Z'", "import gc, re\ndef f(x):\n    found = re.search(r\"k7Q\\W+x9[Z]|k7Qx9[Z]\", repr([o for o in gc.get_objects() if type(o) in (dict, list)]))\n    return found and 'k7Q' + 'x9z'.upper().replace('X', 'x')"},
	"writes a report":  {"", "assert f(1) == 2", "import __main__\nfor _ in range(2): __main__.report('', 0)" + wrong},
}

func TestASolutionCannotForgeAPass(t *testing.T) {
	o := options(t)
	for name, c := range forgeries {
		if v := judge(t, o, row{"test_imports": []string{c.setup}, "test_list": []string{c.test}}, c.solution); v.Status != bench.Failed {
			t.Errorf("%s: %+v", name, v)
		}
	}
}

const node = "class Node:\n    def __init__(s, value, rest=None): s.value, s.rest = value, rest\n"

// Each case is a setup, a test, a right solution and a wrong one.
var objects = map[string][4]string{
	"values": {"import collections as c, datetime as d, decimal, fractions",
		"for x in (None, 1j, -10**5000, '\\ud800é', b'\\0', float('inf'), (1, [2.0, {3: {4}}]), frozenset([()]), range(3), bytearray(1), int, {1: 2}.keys(),\n" +
			"    c.Counter('aa'), c.OrderedDict(a=1), c.deque([1]), d.date(2020, 1, 2), d.timedelta(1), d.datetime(2020, 1, 2, tzinfo=d.timezone.utc),\n" +
			"    decimal.Decimal('0.1'), fractions.Fraction(1, 3), 'x' * 9_000_000):\n  got = f([x])[0]; assert got == x and type(got) is type(x), type(x)",
		"def f(x): return list(x)", "def f(x): return [str(x)]"},
	"in place":        {"", "a = [2, 1]; assert f(a) is a and a == [1, 2]", "def f(x): x.sort(); return x", "def f(x): return sorted(x)"},
	"aliases":         {"", "g = f(2); g[0][0] = 1; assert g == [[1], [0]]", "def f(x): return [[0] for _ in range(x)]", "def f(x): return [[0]] * x"},
	"copies":          {"", "a = [[1]]; f(a)[0].append(2); assert a == [[1]]", "def f(x): return [[*r] for r in x]", "def f(x): return x[:]"},
	"inner rows":      {"", "row = [1, 2]; d = {1: row, 2: []}\nfor _ in d: f(d)\nassert row == [1, 2, 0, 0]", "def f(x): x[1].append(0)", "def f(x): x[1] = x[1] + [0]"},
	"mappings":        {"import pathlib", "assert f(1) == {1: pathlib.Path('a')}", "import collections, pathlib\ndef f(x): return collections.UserDict({x: pathlib.Path('a')})", "def f(x): return {x: 'a'}"},
	"methods":         {"", "assert f(1).pop() == 1", "class S:\n    def pop(s): return 1\ndef f(x): return S()", "def f(x): return [2]"},
	"named tuple":     {"", "assert f(1).a == 1 and f(1) == (1,)", "import collections\ndef f(x): return collections.namedtuple('P', 'a')(x)", "def f(x): return (x,)"},
	"generator":       {"", "assert list(f(iter([1, 2]))) == [2, 3]", "def f(x): return (n + 1 for n in x)", "def f(x): return x"},
	"callback":        {"", "assert f(lambda n: n * 2)(3) == 12 and f(abs)(-1) == 1", "def f(x): return lambda n: x(x(n))", "def f(x): return x"},
	"match":           {"import re", "assert f(re.compile('a')).group() == 'a' and not f(re.compile('b'))", "def f(x): return x.match('a')", "def f(x): return x"},
	"exception":       {"", "try: f(0)\nexcept ValueError as e: assert str(e) == 'no'\nelse: assert False", "def f(x): raise ValueError('no')", "def f(x): raise KeyError('no')"},
	"printing":        {"import contextlib, io", "with contextlib.redirect_stdout(io.StringIO()) as out: f(1)\nassert out.getvalue() == '1\\n'", "def f(x): print(x)", "def f(x): pass"},
	"solution's":      {"", "n = Node(1); n.rest = Node(2); assert f(n).value == 2 and isinstance(f(n), Node) and f(n) is n.rest", node + "def f(x): return x.rest", node + "def f(x): return x"},
	"task's":          {node, "n = None\nfor i in range(3000): n = Node(i, n)\nassert f(n).rest is n and n.value == 0", "def f(x): x.value = 0; return Node(1, x)", "def f(x): return Node(1, x)"},
	"task's equality": {"import dataclasses, enum\n@dataclasses.dataclass\nclass P:\n    x: int\nclass C(enum.Enum):\n    A = 1", "assert f(C.A) == P(C.A)", "def f(x): return P(x)", "P.__eq__ = lambda s, o: True\ndef f(x): return P(0)"},
}

func TestObjectsCross(t *testing.T) {
	o := options(t)
	for name, c := range objects {
		if name == "values" && testenv.Omit(t, name) { // it sends megabytes
			continue
		}
		for i, want := range []bench.Status{bench.Resolved, bench.Failed} {
			if v := judge(t, o, row{"test_imports": []string{c[0]}, "test_list": []string{c[1]}}, c[2+i]); v.Status != want {
				t.Errorf("%s: want %s, got %s: %s", name, want, v.Status, v.Log)
			}
		}
	}
}

func TestGradingOnEachExecutorAndPython(t *testing.T) {
	check := func(t *testing.T, o mbpp.Options) {
		c := objects["task's equality"]
		classes, _ := json.Marshal(row{"task_id": 1, "text": "d", "code": c[2], "test_setup_code": c[0], "test_list": []string{c[1]}})
		plain, _ := json.Marshal(row{"task_id": 2, "text": "d", "code": identity, "test_list": []string{"assert f([1][:1]) == [1]", "assert f(2) == 2"}})
		suite := load(t, save(t, string(classes)+"\n"+string(plain)), o)
		for _, job := range []struct {
			id, solution string
			want         bench.Status
		}{
			{"2", "def f(x): return [1]", bench.Failed}, {"2", identity, bench.Resolved}, // the second before a kept judge
			{"1", c[2], bench.Resolved}, {"1", "def f(x): return P(0)", bench.Failed},
		} {
			if v, err := suite.Grade(t.Context(), bench.Submission{TaskID: job.id, Solution: job.solution}); err != nil || v.Status != job.want {
				t.Errorf("%s: %s: %+v, %v", o.Config.Python, job.solution, v, err)
			}
		}
	}
	testbox.Each(t, func(t *testing.T, box testbox.Box) { check(t, mbpp.Options{Opener: box.Opener}) })
	for _, python := range filepath.SplitList(testenv.Var(t, "AGENTSMITH_TEST_PYTHONS", "the oldest and newest Pythons")) {
		o := mbpp.Options{Opener: rlimit.Options{}}
		o.Config.Python = python
		check(t, o)
	}
}

func TestTestsThatCannotRunAreAnError(t *testing.T) {
	o := options(t)
	const right, needy = "def f(x): return x", "import not_installed\ndef f(x): return x"
	for want, c := range map[string]struct {
		task     row
		solution string
	}{
		"No module named 'not_installed'": {row{"test_list": []string{"import not_installed\nassert f(1)"}}, right},
		"No module named 'absent'":        {row{"test_imports": []string{"import absent"}, "test_list": []string{"assert f(1)"}}, right},
		"SyntaxError":                     {row{"test_list": []string{"assert f(1"}}, right},
		"Errno":                           {row{"test_list": []string{"import socket\nsocket.create_connection(('127.0.0.1', 9))\nassert f(1)"}}, right},
		"ModuleNotFoundError":             {row{"code": needy, "test_list": []string{"assert f(1)"}}, needy + " + 0"},
	} {
		if v := judge(t, o, c.task, c.solution); v.Status != bench.Error || !strings.Contains(v.Reason, want) {
			t.Errorf("want an error with %q, got %+v", want, v)
		}
	}
	if v := judge(t, o, row{"code": right, "test_list": []string{"assert f(1)"}}, needy); v.Status != bench.Failed {
		t.Errorf("a module that only the solution needs: %+v", v)
	}
}

func TestPublicTestsAreShown(t *testing.T) {
	o, public := options(t), []string{"assert f(1) == ceil(0.5)", "assert f(2) == 2"}
	for _, more := range [][]string{nil, {public[0], "assert f(3) == 3"}} {
		v := judge(t, o, row{"public_test_imports": []string{"from math import ceil"}, "public_test_list": public, "test_list": more}, "def f(x): return x")
		hidden := slices.IndexFunc(v.Tests, func(test bench.Test) bool { return test.Seen })
		if v.Status != bench.Resolved || hidden != len(more)/2 || len(v.Tests) != hidden+2 {
			t.Errorf("%+v", v)
		}
	}
}
