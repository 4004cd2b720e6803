//go:build linux

package swebench_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/agentsmith/agentsmith/bench"
	"github.com/agentsmith/agentsmith/bench/swebench"
	"github.com/agentsmith/agentsmith/internal/test/testbox"
	"github.com/agentsmith/agentsmith/sandbox"
)

// reporter is a test runner that writes its results to a file, and prints none.
const reporter = `#!/usr/bin/python3
import json, sys, unittest
sys.path.insert(0, "/opt/built")
tests = [t for module in unittest.defaultTestLoader.discover("tests") for group in module for t in group]
results = {t.id(): t.run().wasSuccessful() for t in tests}
json.dump(results, open("/tmp/results.json", "w"))
sys.exit(not all(results.values()))
`

const jsonParser = `def parser(log):
    import json
    print("parsing")
    return {name: "pass" if ok else "fail" for name, ok in json.loads(log).items()}
`

// liveRoot lays s out as the oddest of Live's images do: in a folder of
// /testbed, with its runner in root's home, where only ~/.bashrc finds it.
func liveRoot(t *testing.T, s stock) string {
	root := t.TempDir()
	if err := os.CopyFS(filepath.Join(root, "testbed/stock"), os.DirFS(s.dir)); err != nil {
		t.Fatal(err)
	}
	git(t, root, "init", "-q", "testbed/another")
	write(t, filepath.Join(root, "root/.bashrc"),
		"case $- in *i*) ;; *) return ;; esac\necho Welcome\nexport PATH=$HOME/.local/bin:$PATH\nbuild() { mkdir -p /opt/built && cp -r stock /opt/built; }\n")
	if err := os.Chmod(write(t, filepath.Join(root, "root/.local/bin/report"), reporter), 0o755); err != nil {
		t.Fatal(err)
	}
	return root
}

func TestLiveImage(t *testing.T) {
	s := newStock(t)
	root := liveRoot(t, s)
	live := s.classic().with(row{
		"repo": "acme/stock", "version": nil, "docker_image": "replaced", "log_parser": jsonParser,
		"rebuild_cmds": []string{"cd stock", "build"}, "test_cmds": []string{"report"}, "print_cmds": []string{"cat /tmp/results.json"},
		"FAIL_TO_PASS": []string{"test_hidden.HiddenTests.test_one_unit"}, "PASS_TO_PASS": []string{"test_orders.OrderTests.test_full_boxes"},
		"test_patch": s.tests + "diff --git a/tests/a.png b/tests/a.png\nnew file mode 100644\nindex 0000000..1111111\nBinary files /dev/null and b/tests/a.png differ\n",
	})
	testbox.EachEngine(t, func(t *testing.T, box testbox.Box) {
		t.Parallel()
		suite := load(t, swebench.Options{Opener: box.Opener, Config: sandbox.Config{Image: box.Derive(t, os.DirFS(root), imagePath)}}, live)
		result := play(t, suite, stockID,
			turn{`print(run_command("pwd; which report; git cat-file -e ` + s.future + ` || echo no future"))`,
				[]string{"/testbed/stock\n/root/.local/bin/report\n", "no future"}},
			turn{`print(read_file("/testbed/stock/stock/orders.py"))`, []string{"return units // per_box"}},
			turn{applyFix + "\nprint(run_tests())", []string{"The tests passed"}},
			turn{`final_answer("Round up.")`, nil},
		)
		if expect(t, result.Verdict, "resolved"); !strings.HasPrefix(result.Solution, "diff --git a/stock/orders.py ") || result.Verdict.Rules != "live" {
			t.Errorf("by the rules %s:\n%s", result.Verdict.Rules, result.Solution)
		}
		expect(t, grade(t, suite, stockID, ""), "failed empty_patch")
		expect(t, grade(t, suite, stockID, s.fixedWith("return (")), "failed no_tests_ran") // the parser raises
	})
}

func TestLiveRules(t *testing.T) {
	old := pytestRow().with(row{"test_cmds": []string{"pytest"}, "rebuild_cmds": []string{}, "PASS_TO_PASS": []string{"t.py::old"}})
	first, current := load(t, swebench.Options{}, old), load(t, swebench.Options{}, old.with(row{"rebuild_cmds": []string{"make"}}))
	for log, want := range map[string][2]string{
		"PASSED t.py::new\nPASSED t.py::old":  {"resolved", "resolved"},
		"PASSED t.py::new\nERROR t.py::old":   {"failed tests_failed", "failed tests_failed"},
		"PASSED t.py::new":                    {"failed tests_failed", "resolved missing_tests"},
		"SKIPPED t.py::new\nPASSED t.py::old": {"resolved skipped_tests", "failed tests_failed"},
		"XFAIL t.py::new\nPASSED t.py::old":   {"resolved expected_failures", "failed tests_failed"},
	} {
		for i, suite := range []*swebench.Suite{first, current} {
			expect(t, must(suite.GradeLog(t.Context(), bench.TestLog{TaskID: "pydata__xarray-1", Text: marked(log)})), want[i])
		}
	}
}
