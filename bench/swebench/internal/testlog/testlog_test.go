package testlog_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	. "github.com/agentsmith/agentsmith/bench/swebench/internal/testlog" //nolint:staticcheck // the tables name little else
)

func Example() {
	log := Parser{Form: Django}.Read("test_a (app.Tests) ... ok\nThe docstring. ... a warning\nok\ntest_c (app.Tests) ... FAIL")
	fmt.Println(log.Tests)
	// Output: map[The docstring.:PASSED test_a (app.Tests):PASSED test_c (app.Tests):FAILED]
}

func TestForms(t *testing.T) {
	for _, c := range []struct {
		parser Parser
		log    string
		want   Results
	}{
		{Parser{Form: Pytest}, "PASSED\nFAILED a[x - y] - why\n PASSED b\nc PASSED\nSKIPPED [2] f.py:1: no", Results{"a[x": Failed, "[2]": Skipped}},
		{Parser{Form: Pytest, V5: true}, "SKIPPED [2] f.py:1: no\nPASSED [100%]", Results{"[100%]": Passed}},
		{Parser{Form: Pytest}, "FAILED a[x 1]\nPASSED a[x 2]\nFAILED b\nPASSED b", Results{"a[x": Failed, "b": Passed}},
		{Parser{Form: PytestOptions}, "PASSED a[/tmp/x/y]\nPASSED b[//h/p]\nPASSED c[/x/*]", Results{"a[/y]": Passed, "b[//h/p]": Passed, "c[/x/*]": Passed}},
		{Parser{Form: PytestV2}, "\x1b[32mPASSED\x1b[0m a[x y]\nb FAILED\nERROR", Results{"a[x": Passed, "b": Failed}},
		{Parser{Form: PytestV2, V5: true}, "FAILED a[x y] - why\nb[x y] PASSED", Results{"a[x y]": Failed, "b[x y]": Passed}},
		{Parser{Form: Matplotlib}, "PASSED a[MouseButton.LEFT-MouseButton.RIGHT]", Results{"a[1-3]": Passed}},
		{Parser{Form: Seaborn}, "a PASSED [ 5%]\nPASSED b\nFAILED c - why\nXFAIL d\nFAILED", Results{"a": Passed, "b": Passed, "c": Failed}},
		{Parser{Form: Sympy}, "test_a ok\ntest_b F\ntest_c E\ntest_d f\ntest_e ok   [OK]\n___ x/test_y.py:test_b ___",
			Results{"test_a": Passed, "test_b": Failed, "test_c": Errored, "x/test_y.py:test_b": Failed}},
		{Parser{Form: Django}, "a ... skipped 'no'\nb ... expected failure\nc ... ERROR\nERROR: c (m.T)\nFAIL:", Results{"a": Skipped, "c": Errored}},
		{Parser{Form: Django}, "  Applying app.0002_x...test_a (m.T) ... ok", Results{"test_a (m.T)": Passed}},
		{Parser{Form: Django}, "a ... Testing against Django installed in '/x'\nCloning ... done\nNo issues (0 silenced).\nok",
			Results{"a": Passed, "Cloning": Passed}},
	} {
		if diff := cmp.Diff(c.want, c.parser.Read(c.log).Tests); diff != "" {
			t.Errorf("%+v on %q (-want +got):\n%s", c.parser, c.log, diff)
		}
	}
}

// Whatever else a runner prints, each test gets the status that it was given.
func TestStatusesSurviveNoise(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	noise := []string{"", "Traceback (most recent call last):", "E   assert 1 == 2", "\xff\xfe", "=== 3 passed ===", "PASSED"}
	for form, lines := range map[Form]map[Status]string{
		Pytest:   {Passed: "PASSED %s", Failed: "FAILED %s - a - b", XFailed: "XFAIL %s"},
		PytestV2: {Passed: "%s PASSED", Errored: "\x1b[31mERROR\x1b[0m %s"},
		Django:   {Passed: "%s ... warning\nok", Failed: "%s ... FAIL", Skipped: "%s ... skipped 'x'"},
		Sympy:    {Passed: "%s ok", Failed: "%s F", Errored: "%s E"},
	} {
		want, log := Results{}, []string{StartMark}
		for i := range 500 {
			if status := []Status{Passed, Failed, Errored, Skipped, XFailed}[random.IntN(5)]; lines[status] != "" {
				name := fmt.Sprint("test_", i)
				want[name], log = status, append(log, fmt.Sprintf(lines[status], name), noise[random.IntN(len(noise))])
			}
		}
		text := strings.Join(append(log, EndMark, "PASSED late"), []string{"\n", "\r\n"}[random.IntN(2)])
		if diff := cmp.Diff(want, Parser{Form: form}.Read(text).Tests); diff != "" {
			t.Errorf("%s (-want +got):\n%s", form, diff)
		}
	}
}

func FuzzRead(f *testing.F) {
	f.Add(StartMark+"\nPASSED a[/b]\ntest_a ... ok\nFAIL: x\n"+EndMark+ExitMark+": 1", true)
	f.Fuzz(func(t *testing.T, text string, v5 bool) {
		for _, form := range []Form{Pytest, PytestOptions, PytestV2, Matplotlib, Seaborn, Django, Sympy, Exact} {
			for name, status := range (Parser{Form: form, V5: v5}).Read(text).Tests {
				if status == "" || strings.ContainsAny(name, "\r\n") {
					t.Errorf("%s: %q is %q", form, name, status)
				}
			}
		}
	})
}
