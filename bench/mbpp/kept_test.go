package mbpp_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"sort"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/bench"
	"github.com/agentsmith/agentsmith/sandbox"
)

// A counter opens real sandboxes, and counts them.
type counter struct {
	sandbox.Opener
	opened, open, resumed atomic.Int64
}

func (c *counter) Open(ctx context.Context, config sandbox.Config) (sandbox.Sandbox, error) {
	box, err := c.Opener.Open(ctx, config)
	if err != nil {
		return nil, err
	}
	c.opened.Add(1)
	c.open.Add(1)
	return counted{box, c}, nil
}

type counted struct {
	sandbox.Sandbox
	by *counter
}

func (c counted) Exec(ctx context.Context, code sandbox.Code) (sandbox.Result, error) {
	if code.Resume != "" {
		c.by.resumed.Add(1)
	}
	return c.Sandbox.Exec(ctx, code)
}

func (c counted) Close() error {
	defer c.by.open.Add(-1)
	return c.Sandbox.Close()
}

// A court is a suite whose task 0 is plain, with a count of its sandboxes.
type court struct {
	*testing.T
	suite bench.Suite
	*counter
}

const identity = "def f(x): return x"

// newCourt numbers tasks from 1. Each is a setup followed by tests.
func newCourt(t *testing.T, tasks ...[]string) court {
	t.Helper()
	var rows strings.Builder
	for id, task := range slices.Insert(tasks, 0, []string{"", "assert f(0) == 0", "assert math.isclose(f(1), 1)"}) {
		line, _ := json.Marshal(row{"task_id": id, "task_definition": "d", "function_definition": "def f(x):", "test_imports": task[:1], "test_list": task[1:]})
		rows.Write(append(line, '\n'))
	}
	o := options(t)
	c := &counter{Opener: o.Opener}
	o.Opener = c
	return court{t, load(t, save(t, rows.String()), o), c}
}

func (c court) grade(id int, solution string) bench.Verdict {
	c.Helper()
	v, err := c.suite.Grade(c.Context(), bench.Submission{TaskID: strconv.Itoa(id), Solution: solution})
	if err != nil {
		c.Fatal(err)
	}
	return v
}

// gradeKept grades with a judge that has had another job.
func (c court) gradeKept(id int, solution string) bench.Verdict {
	c.Helper()
	for range 10 { // on a busy machine the judge can end in between
		if c.open.Load() == 0 {
			c.grade(0, identity)
		}
		before := c.resumed.Load()
		if v := c.grade(id, solution); c.resumed.Load() > before {
			return v
		}
	}
	c.Fatal("no judge is kept")
	return bench.Verdict{}
}

func (c court) dismiss() {
	c.Helper()
	if err := c.suite.(io.Closer).Close(); err != nil || c.open.Load() != 0 {
		c.Fatalf("%d sandboxes are left: %v", c.open.Load(), err)
	}
}

func TestAKeptJudgeCannotBeForgedEither(t *testing.T) {
	var tasks [][]string
	var names []string
	for name, c := range forgeries {
		names, tasks = append(names, name), append(tasks, []string{c.setup, c.test})
	}
	c := newCourt(t, tasks...)
	for i, name := range names {
		if v := c.gradeKept(i+1, forgeries[name].solution); v.Status != bench.Failed {
			t.Errorf("%s: %+v", name, v)
		}
	}
}

func TestAKeptJudgeGivesTheVerdictOfAFreshOne(t *testing.T) {
	c := newCourt(t,
		[]string{"", "assert f(1) == 1", "assert f(2) == 2", "assert f(3) == 3"},
		[]string{"", "assert list(f(1)) == [1]", "assert list(f(2)) == [2]"},
		[]string{"", "assert f(1) == 1", "assert f(f(2)) == 3", "assert True or f(9)", "assert f(4) == 4"})
	for name, job := range map[string]struct {
		id       int
		solution string
	}{
		"raises":          {1, "def f(x): print(x); return x // (x - 2) * (x - 2)"},
		"dies":            {1, "import os\ndef f(x): return os._exit(0) if x == 2 else x"},
		"is slow":         {1, "import time\ndef f(x):\n    while time.process_time() < 0.3: pass\n    return x"},
		"does not load":   {1, "def f(x) return"},
		"is missing":      {1, "def g(x): return x"},
		"returns a class": {1, "import decimal\ndef f(x): return decimal.Decimal(x)"},
		"is lazy":         {2, "def f(x):\n    global last; last = x\n    return (last for _ in [0])"},
		"reuses its list": {2, "def f(x, all=[0]): all[0] = x; return all"},
		"has a timer":     {1, "import signal, time\nsignal.signal(signal.SIGPROF, lambda *_: 1 / 0)\ndef f(x):\n    while time.process_time() < 0.4: pass\n    return x"},
		"counts calls":    {3, "calls = []\ndef f(x): calls.append(x); return len(calls)"},
	} {
		c.dismiss()
		fresh := c.grade(job.id, job.solution)
		if diff := cmp.Diff(fresh, c.gradeKept(job.id, job.solution)); diff != "" {
			t.Errorf("a solution that %s (-fresh +kept):\n%s", name, diff)
		}
	}
}

// Calls that are made ahead begin deeper in the stack.
func TestAKeptJudgeAllowsTheRecursionOfAFreshOne(t *testing.T) {
	c := newCourt(t)
	const deep = "def g(n): return n and g(n - 1)\n"
	for _, use := range []string{"def f(x): return x + g(%d)", "g(%d)\n" + identity} {
		most := sort.Search(1000, func(n int) bool {
			c.dismiss()
			return c.grade(0, fmt.Sprintf(deep+use, n+1)).Status != bench.Resolved
		})
		if v := c.gradeKept(0, fmt.Sprintf(deep+use, most)); v.Status != bench.Resolved {
			t.Errorf("at a depth of %d: %+v", most, v)
		}
	}
}

func TestTestsThatCouldLeaveOrFindATraceHaveAJudgeToThemselves(t *testing.T) {
	tasks := [][]string{
		{"", "math.isclose = max"},
		{"import sys", "assert 'reference' not in sys.modules"},
		{"", "os.replace"},
		{"", "assert f.__class__"},
		{"", "assert '{0.real}'.format(1)"},
		{"", "assert getattr(f, 'x', 1)"},
		{"", "assert __builtins__"},
		{"", "class A: pass"},
		{"", "try: pass\nfinally: pass"},
		{"from math import __loader__", "assert f(1)"},
	}
	c := newCourt(t, tasks...)
	for i, task := range tasks {
		if v := c.grade(i+1, identity); v.Status != bench.Resolved || c.open.Load() != 0 {
			t.Errorf("%q: %d judges are kept: %+v", task, c.open.Load(), v)
		}
	}
	// Nor does such a test run in a judge that has had other jobs.
	c = newCourt(t, []string{"", "import sys; assert not sys._getframe(2).f_locals['job']['Kept']"})
	if v := c.gradeKept(1, identity); v.Status != bench.Resolved || c.open.Load() != 0 {
		t.Errorf("%d judges are kept: %+v", c.open.Load(), v)
	}
}

func TestASolutionCanLeaveNoTraceInAJudge(t *testing.T) {
	c := newCourt(t)
	for name, solution := range map[string]string{
		"a fault":  "def g(x): return x",
		"a limit":  "import os\ndef f(x): os._exit(0)",
		"a module": "import fractions\ndef f(x): return fractions.Fraction(x)",
		"memory":   "def f(x): return x or ' ' * 300_000",
		"output":   "import sys\nsys.modules['harness.solver'].Solver.call = lambda s, f, a, *_: (a[0], 'left', a, ())\n" + identity,
	} {
		if c.gradeKept(0, solution); c.open.Load() != 0 {
			t.Errorf("a judge is kept after %s", name)
		}
	}
}

func TestAnAgentsOwnAssertsHaveAJudgeToThemselves(t *testing.T) {
	c := newCourt(t)
	p, err := c.suite.Prepare(t.Context(), bench.Setup{TaskID: "0"})
	if err != nil {
		t.Fatal(err)
	}
	call := func(args row) {
		text, _ := json.Marshal(args)
		if got, err := p.Tools[0].Call(t.Context(), agent.ToolCall{Args: text}); err != nil || !strings.Contains(got.Value.String(), "1 of 1") {
			t.Fatal(got.Value, err)
		}
	}
	call(row{"code": identity, "test_list": []string{"assert f(1) == 1"}})
	if c.open.Load() != 1 {
		t.Error("their judge is kept")
	}
	call(row{"code": identity})
	call(row{"code": identity, "test_list": []string{"assert f(1) == 1"}})
	if c.resumed.Load() != 0 {
		t.Error("they ran in a kept judge")
	}

	before := c.opened.Load()
	if _, err := p.Check(t.Context(), agent.Text(identity)); err != nil || c.opened.Load() != before {
		t.Errorf("an answer that has just passed was run again: %v", err)
	}
	if _, err := p.Check(t.Context(), agent.Text(identity+" + 1")); err == nil {
		t.Error("a wrong answer passed for it")
	}
	if err := p.Close(); err != nil {
		t.Error(err)
	}
	c.dismiss()
}

func TestNoJudgeIsLeft(t *testing.T) {
	c := newCourt(t)
	c.grade(0, identity)
	ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
	defer cancel()
	if _, err := c.suite.Grade(ctx, bench.Submission{TaskID: "0", Solution: "import time\ntime.sleep(30)"}); err == nil {
		t.Error("a grading outlived its context")
	}
	c.grade(0, identity)
	for start := time.Now(); c.open.Load() != 0; time.Sleep(20 * time.Millisecond) {
		if time.Since(start) > time.Minute {
			t.Fatal("an idle judge has not ended")
		}
	}
}
