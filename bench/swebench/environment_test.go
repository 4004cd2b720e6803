//go:build linux

package swebench_test

import (
	"context"
	"fmt"
	"net"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/agentsmith/agentsmith/bench"
	"github.com/agentsmith/agentsmith/internal/test/testenv"
	"github.com/agentsmith/agentsmith/sandbox"
	"github.com/agentsmith/agentsmith/sandbox/rlimit"
)

// fixedWith returns a patch that gives boxes_needed another last line.
func (s stock) fixedWith(code string) string {
	return strings.Replace(s.fix, "return -(-units // per_box)", code, 1)
}

// testing returns s with other code in place of the hidden test's assertion.
func (s stock) testing(code string) stock {
	s.tests = strings.Replace(s.tests, "self.assertEqual(boxes_needed(1, 6), 1)", code, 1)
	return s
}

// listener returns Python that connects to a port of the host's loopback.
func listener(t *testing.T) string {
	l := must(net.Listen("tcp", "127.0.0.1:0"))
	t.Cleanup(func() { l.Close() })
	return fmt.Sprintf("__import__('socket').create_connection(('127.0.0.1', %d), 5).close()", l.Addr().(*net.TCPAddr).Port)
}

func TestWhoseFailureItIs(t *testing.T) {
	s := newStock(t)
	wrong, half := s.fixedWith("return units // per_box + 0"), s.fixedWith("return units // per_box + (units == 13)")
	online, lacking, failing := s.testing(listener(t)), s.testing("import not_installed"), s.testing("self.fail()")
	noGold := row{"patch": nil}
	script := func(before string) row {
		return s.task().with(row{"eval_script": strings.Replace(s.evalScript(), ": '>>>>> Start", before+"\n: '>>>>> Start", 1)})
	}
	const builds = "python -c 'import stock.orders' || exit"
	for i, c := range []struct {
		name                string
		row                 row
		patch, want, reason string
	}{
		{"gold fails too", failing.classic(), wrong, "error environment", "the gold patch fails here: 1 of 4"},
		{"gold fails, empty patch", failing.classic(), "", "error environment", "the gold patch fails"},
		{"gold fails, prose", failing.classic(), "No idea.\n", "error environment", "the gold patch fails"},
		{"gold does not apply", s.classic().with(row{"patch": "?\n"}), wrong, "error environment", "does not apply"},
		{"gold needs a network", online.v5(), wrong, "error environment", "need a network"},
		{"gold needs a module", lacking.classic(), wrong, "error environment", "the module not_installed"},

		{"no gold, a module", lacking.classic().with(noGold), s.fix, "error environment", "the module not_installed"},
		{"no gold, a network", online.classic().with(noGold), s.fix, "error environment", "need a network"},
		{"no gold, an unlisted test needs a network", online.classic().with(row{"patch": nil, "FAIL_TO_PASS": `["A remainder takes a box."]`}),
			wrong, "failed tests_failed", ""},
		{"the same, and the patch hides behind it", online.classic().with(row{"patch": nil, "FAIL_TO_PASS": `["A remainder takes a box."]`}),
			s.fixedWith("import os; print('OSError: Network is unreachable', flush=True); os._exit(1)"), "failed no_tests_ran", ""},
		{"no gold, an old test fails", failing.classic().with(row{"patch": nil, "PASS_TO_PASS": `["One unit takes a box."]`}),
			s.fix, "error environment", "should pass without a patch"},
		{"no gold, a wrong patch", s.classic().with(noGold), s.fixedWith("return 0"), "failed tests_failed", ""},

		{"task file, a module", lacking.task(), s.fix, "error environment saw_tests", "the module not_installed"},
		{"task file, a network", online.task(), s.fix, "error environment saw_tests", "need a network"},
		{"task file, no runner", s.task().with(row{"eval_script": "python -m no_runner", "base_commit": s.base}),
			s.fix, "error environment saw_tests", "the module no_runner"},
		{"task file, no program", s.task().with(row{"eval_script": "no-runner tests", "base_commit": s.base}),
			s.fix, "error environment saw_tests", "the program no-runner"},
		{"task file, set-up needs a network", script(`python -c "` + listener(t) + `" || exit`), s.fix, "error environment saw_tests", "need a network"},
		{"task file, harmless set-up failure", script(`python -c "` + listener(t) + `"`), wrong, "failed tests_failed saw_tests", ""},
		{"task file, a module to add to the package", s.testing("import stock.boxes").task(), wrong, "failed tests_failed saw_tests", ""},
		{"task file, a module that the issue asks for", s.testing("import boxes").task().with(row{"problem_statement": "Add a `boxes` module."}),
			wrong, "failed tests_failed saw_tests", ""},
		{"task file, a test that always fails", failing.task(), s.fix, "skipped undecided saw_tests", ""},
		{"the same, with gold", failing.task().with(row{"patch": s.fix}), s.fixedWith("return (units + 5) // 6"), "resolved saw_tests", ""},
		{"half a fix, with gold", s.task().with(row{"patch": s.fix}), half, "failed tests_failed saw_tests", ""},

		{"patch imports what is missing", s.task(), s.fixedWith("import not_installed"), "failed tests_failed saw_tests", ""},
		{"patch needs a network", s.task(), s.fixedWith(listener(t)), "failed tests_failed saw_tests", ""},
		{"patch needs a network, with gold", s.classic(), s.fixedWith(listener(t)), "failed tests_failed", ""},
		{"patch stops the script", script(builds), s.fixedWith("return ("), "failed no_tests_ran saw_tests", ""},
		{"patch stops the script, with gold", s.v5().with(row{"eval_script": script(builds)["eval_script"]}), s.fixedWith("return ("), "failed no_tests_ran", ""},
		{"patch spoils the test patch", s.classic().with(row{"test_patch": s.tests + newFile("tests/data/a.txt", "a")}),
			newFile("tests/data", "a file"), "failed no_tests_ran", "keeps the tests"},
	} {
		if i%6 != 0 && testenv.Omit(t, c.name) {
			continue
		}
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			v := grade(t, load(t, local(t, s), c.row), stockID, c.patch)
			if expect(t, v, c.want); !strings.Contains(v.Reason, c.reason) {
				t.Errorf("reason %q, want %q", v.Reason, c.reason)
			}
		})
	}
}

func TestGraderNetworkFixesWhatNeedsOne(t *testing.T) {
	s := newStock(t).testing(listener(t))
	options := local(t, s)
	options.GraderNetwork, options.Config.AllowHosts = true, []string{"for-the-agent.invalid"}
	expect(t, grade(t, load(t, options, s.task()), stockID, s.fix), "resolved saw_tests")
}

func TestRefusedSocketIsWantOfANetwork(t *testing.T) {
	s := newStock(t).testing(listener(t))
	options := local(t, s)
	options.Opener = rlimit.Options{Isolation: rlimit.Landlock}
	expect(t, grade(t, load(t, options, s.task()), stockID, s.fix), "error environment saw_tests")
}

// A counter counts the sandboxes that it opens, and fails to open one of them.
type counter struct {
	opened atomic.Int32
	failAt int32
}

func (c *counter) Open(ctx context.Context, config sandbox.Config) (sandbox.Sandbox, error) {
	if c.opened.Add(1) == c.failAt {
		return nil, sandbox.ErrClosed
	}
	return rlimit.Options{}.Open(ctx, config)
}

func TestGoldRunsOnceAndOnlyAfterAFailure(t *testing.T) {
	s, opener := newStock(t), &counter{failAt: 3}
	options := local(t, s)
	options.Opener = opener
	suite, wrong := load(t, options, s.classic()), bench.Submission{TaskID: stockID, Solution: s.fixedWith("return 0")}
	if expect(t, grade(t, suite, stockID, s.fixedWith("return (units + 5) // 6")), "resolved"); opener.opened.Load() != 1 {
		t.Fatalf("a right patch took %d sandboxes", opener.opened.Load())
	}
	if v, err := suite.Grade(t.Context(), wrong); err == nil {
		t.Fatalf("%s, although the control could not run", v.Status)
	}
	var wg sync.WaitGroup
	for range 3 {
		wg.Go(func() {
			v, err := suite.Grade(t.Context(), wrong)
			if expect(t, v, "failed tests_failed"); err != nil {
				t.Error(err)
			}
		})
	}
	if wg.Wait(); opener.opened.Load() != 3+3+1 {
		t.Errorf("three failures took %d sandboxes, want 4", opener.opened.Load()-3)
	}
}
