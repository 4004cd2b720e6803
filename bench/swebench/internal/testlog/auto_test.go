package testlog

// The tests of bench/mine start the real runners. These are for their rarer forms.

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestAuto(t *testing.T) {
	for log, want := range map[string]Results{
		`{"Time":"2025","Action":"output","Package":"p","Test":"TestA","Output":"--- PASS: TestA (0.00s)\n"}` + "\n" +
			`{"Time":"2025","Action":"fail","Package":"p","Test":"TestA"}` + "\n" + `{"Time":"2025","Action":"fail","Package":"p"}`: {"p::TestA": Failed},
		"--- PASS: TestA (0.00s)\npanic: no\nFAIL\tp\t0.1s\nFAIL\tq [build failed]\n--- PASS: TestB (0.00s)\n": {"p::TestA": Passed},
		"     Running tests/a.rs (target/debug/deps/a-0123456789abcdef)\ntest x ... noise\nok\n   Doc-tests shop\n" +
			"test src/lib.rs - f (line 3) ... FAILED\ntest src/lib.rs - f (line 9) - compile ... ok\n": {
			"a tests/a.rs::x": Passed, "shop doctest::src/lib.rs - f": Failed,
		},
		"PASS web a.test.ts (5.1 s)\n  g\n    ○ skipped t\n    ✓ t (2 ms)\n  ✎ todo u\n\n  ✓ quoted\n": {"web a.test.ts > g > t": Passed, "web a.test.ts > u": Skipped},
		" ✓ |web| a.test.ts:3:1 > g > t 2ms (retry x1)\n ✓ b.test.ts (2 tests) 3ms\n":                  {"|web| a.test.ts > g > t": Passed},
		`<?xml version="1.0" encoding="ISO-8859-1"?><testsuites><testsuite name="s"><testcase name="a &amp; b"><flakyFailure/></testcase>` +
			"<testcase name='c'><system-out>\x01\xff<![CDATA[<testsuite><testcase name='quoted'/>]]></system-out><error/></testcase></testsuite></testsuites>" +
			`<testsuite name="t"><testcase name="whole"/><testcase name="cut"><fail`: {"s::a & b": Passed, "s::c": Errored, "t::whole": Passed},
	} {
		if diff := cmp.Diff(want, Parser{Form: Auto}.Read(log).Tests); diff != "" {
			t.Errorf("%q (-want +got):\n%s", log, diff)
		}
	}
}

// One command may start several runners, and none is misread for another.
func TestAutoReadsMixedRunners(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	runners := []struct{ log, name, pass, fail string }{
		{"=== RUN   @\n--- ?: @ (0.01s)\nok  \tp\t0.1s", "p::@", "PASS", "FAIL"},
		{"     Running unittests src/lib.rs (target/debug/deps/c-0123456789abcdef)\ntest @ ... ?", "c src/lib.rs::@", "ok", "FAILED"},
		{"PASS ./a.test.js\n  \x1b[32m?\x1b[39m @ (3 ms)\n", "a.test.js > @", "✓", "✕"},
		{" ? b.test.js > @ 1ms", "b.test.js > @", "✓", "×"},
		{`<testsuite><testcase classname="C" name="@">?</testcase></testsuite>`, "C::@", "", "<failure/>"},
		{"? a.py::@", "a.py::@", "PASSED", "FAILED"},
	}
	want, log := Results{}, ""
	for i := range 1000 {
		r, name := runners[random.IntN(len(runners))], fmt.Sprint("T", i)
		status, word := Passed, r.pass
		if random.IntN(2) == 0 {
			status, word = Failed, r.fail
		}
		want[strings.ReplaceAll(r.name, "@", name)] = status
		log += strings.NewReplacer("@", name, "?", word).Replace(r.log) + []string{"\n", "\r\n", "\nnoise <\n"}[random.IntN(3)]
	}
	if diff := cmp.Diff(want, Parser{Form: Auto}.Read(log).Tests); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func FuzzAuto(f *testing.F) {
	f.Add("PASS a.js\n  g\n    ✓ t\n<testsuite><testcase name='a'/></testsuite>\n--- PASS: T (0.0s)\nok  \tp\t")
	f.Fuzz(func(t *testing.T, text string) {
		for name, status := range (Parser{Form: Auto}).Read(text).Tests {
			if name == "" || status == "" {
				t.Errorf("%q is %q", name, status)
			}
		}
	})
}
