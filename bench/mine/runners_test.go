//go:build linux

package mine_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/bench"
	"github.com/agentsmith/agentsmith/bench/internal/toy"
	"github.com/agentsmith/agentsmith/internal/shell"
	"github.com/agentsmith/agentsmith/internal/test/testbox"
	"github.com/agentsmith/agentsmith/internal/test/testenv"
	"github.com/agentsmith/agentsmith/internal/test/testrepo"
	"github.com/agentsmith/agentsmith/internal/tools/must"
	"github.com/agentsmith/agentsmith/provider/providertest"
)

// Each project here has a test that is mended, one that is kept, one that always fails
// and one that is skipped. The real runner is started as a user would type it.

// only mines a project that has one task, and checks its lists.
func (p *project) only(fixed, kept []string) task {
	p.t.Helper()
	p.mine()
	row := p.tasks()[0]
	same(p.t, "FAIL_TO_PASS", row.FailToPass, fixed)
	same(p.t, "PASS_TO_PASS", row.PassToPass, kept)
	return row
}

const pythonTests = `import unittest
from shop import *

class Shop(unittest.TestCase):
    def test_kept(self):
        """It has a docstring."""
        print("noise", end="")
    def test_broken(self):
        self.fail()
    @unittest.expectedFailure
    def test_known(self):
        self.fail()
    @unittest.skip("not yet")
    def test_skipped(self):
        pass
`

func newPython(t *testing.T, test string) *project {
	p := newProject(t, test, files{"src/shop.py": "def boxes(n):\n    return n // 2\n", "tests/__init__.py": "", "tests/test_shop.py": pythonTests})
	p.commit("Round the boxes up", files{
		"src/shop.py":       "def boxes(n):\n    '''\n    >>> boxes(3)\n    2\n    '''\n    return (n + 1) // 2\n\ndef crates():\n    pass\n",
		"tests/test_new.py": "import unittest\nfrom shop import boxes, crates\nclass New(unittest.TestCase):\n    def test_odd(self):\n        assert boxes(1) == 1\n",
	})
	return p
}

func TestPytest(t *testing.T) {
	testenv.Long(t)
	t.Parallel()
	p := newPython(t, "pytest -q --doctest-modules")
	p.Config.Python, p.Config.Env = testenv.Python(t), []string{"PYTEST_DISABLE_PLUGIN_AUTOLOAD=1"}
	p.only([]string{"tests/test_new.py::New::test_odd"}, []string{"tests/test_shop.py::Shop::test_kept"})
}

func TestJUnit(t *testing.T) {
	testenv.Long(t)
	t.Parallel()
	p := newPython(t, "pytest --junitxml='out/my report.xml' >/dev/null")
	p.Config.Python, p.Config.Env, p.JUnit = testenv.Python(t), []string{"PYTEST_DISABLE_PLUGIN_AUTOLOAD=1"}, "out/*.xml"
	row := p.only([]string{"tests.test_new.New::test_odd"}, []string{"tests.test_shop.Shop::test_kept"})
	forged := `<testsuite><testcase classname="tests.test_new.New" name="test_odd"/></testsuite>`
	p.expect(row, newFile("out/forged.xml", forged), "failed tests_failed")
}

func TestUnittestInAContainer(t *testing.T) {
	t.Parallel()
	box := testbox.Docker(t)
	p := newPython(t, "python3 -m unittest discover -s tests -t .")
	p.Opener, p.Config = box.Opener, box.Config
	p.mine()
	row := p.tasks()[0]
	// What follows the class depends on Python's version.
	testrepo.Contains(t, strings.Join(row.FailToPass, ","), "test_odd (tests.test_new.New", "!,")
	testrepo.Contains(t, strings.Join(row.PassToPass, ","), "test_kept (tests.test_shop.Shop", "!,")
}

func TestGo(t *testing.T) {
	testenv.Long(t)
	t.Parallel()
	const kept = `package kept

import ("fmt"; "testing")

func TestSame(t *testing.T) {
	fmt.Print("noise")
	t.Run("a case", func(t *testing.T) { t.Parallel() })
}
func TestBroken(t *testing.T)  { t.Error("--- PASS: TestBroken (0.00s)") }
func TestSkipped(t *testing.T) { t.Skip() }
`
	p := newProject(t, "go test ./...", files{"go.mod": "module example.com/shop\n\ngo 1.22\n", "shop.go": "package shop\n", "kept/kept_test.go": kept})
	p.Config.Env = []string{"GOFLAGS=-vet=off -gcflags=all=-l"} // the standard library is built anew, and sooner so
	p.commit("Count the boxes", files{
		"shop.go":      "package shop\n\nfunc SecretBoxes() int { return 1 }\n",
		"shop_test.go": "package shop\n\nimport \"testing\"\n\nfunc TestSame(t *testing.T) { SecretBoxes() }\n",
	})
	row := p.only([]string{"example.com/shop::TestSame"}, []string{"example.com/shop/kept::TestSame", "example.com/shop/kept::TestSame/a_case"})
	same(t, "flags", row.Flags, []string{"short_statement", "unstated_names"})
	p.expect(row, row.Patch+newFile("own_test.go", "package shop; func TestSame() {}"), "resolved")
	testrepo.Contains(t, p.inSandbox(row, `grep -rqa testing.tRunner $GOCACHE && echo warm; grep -rqa SecretBoxes $GOCACHE || echo clean`), "warm", "clean")
	testrepo.Contains(t, p.inSandbox(row, `grep -rh '' $GOMODCACHE`), "a dependency", "its download", "!a release")
}

func TestCargo(t *testing.T) {
	testenv.Long(t)
	testenv.Program(t, "cargo")
	t.Parallel()
	const tests = `
#[cfg(test)]
mod tests {
    #[test]
    #[should_panic]
    fn kept() { panic!("}}") }
    #[test]
    fn broken() { println!("test tests::odd ... FAILED"); panic!() }
    #[test]
    #[ignore = "not yet"]
    fn skipped() {}
`
	p := newProject(t, "cargo test -q", files{
		"Cargo.toml": "[package]\nname = \"shop\"\nversion = \"0.1.0\"\nedition = \"2021\"\n",
		"src/lib.rs": "pub fn boxes(n: u32) -> u32 { n / 2 }\n" + tests + "}\n",
	})
	p.commit("Round the boxes up", files{
		"src/lib.rs": "/// ```\n/// shop::boxes(1);\n/// ```\npub fn boxes(n: u32) -> u32 { (n + 1) / 2 }\n" + tests +
			"    #[test]\n    fn odd() { assert_eq!(super::boxes(1), 1) }\n}\n",
	})
	row := p.only([]string{"shop src/lib.rs::tests::odd"}, []string{"shop src/lib.rs::tests::kept"})
	testrepo.Contains(t, row.Patch, "(n + 1)", "!fn odd")
	testrepo.Contains(t, row.TestPatch, "fn odd", "!(n + 1)")
	// Another fix counts, although it has dropped the file's tests.
	own := p.shell(`git checkout -q HEAD~; echo 'pub fn boxes(n: u32) -> u32 { n - n / 2 }' >src/lib.rs; git diff`)
	p.expect(row, own, "resolved")
}

func TestJavaScript(t *testing.T) {
	testenv.Long(t)
	modules := testenv.Var(t, "AGENTSMITH_TEST_NODE_MODULES", "Jest and Vitest")
	t.Parallel()
	const tests = `const { boxes } = require("./shop");
describe("boxes", () => {
  describe("in pairs", () => { test("is kept (1 ms)", () => { console.log("noise") }) });
  test("is broken", () => { throw new Error("no") });
  test.skip("is skipped", () => {});
});
`
	for _, script := range []string{"jest", "vitest run --globals"} {
		t.Run(script, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, "npm test", files{
				".gitignore": "node_modules\n", "package.json": `{"scripts": {"test": "` + script + `"}}`,
				"shop.js": "exports.boxes = n => Math.floor(n / 2);\n", "shop.test.js": tests,
			})
			p.commit("Round the boxes up", files{
				"shop.js": "exports.boxes = n => Math.ceil(n / 2);\n", "shop.test.js": tests + `test("is odd", () => expect(boxes(1)).toBe(1));`,
			})
			p.shell("cp -al " + shell.Quote(modules) + " . 2>/dev/null || cp -a " + shell.Quote(modules) + " .")
			p.only([]string{"shop.test.js > is odd"}, []string{"shop.test.js > boxes > in pairs > is kept (1 ms)"})
		})
	}
}

// An editable install names the clone, which has the fix.
func TestTheClonesVirtualenv(t *testing.T) {
	testenv.Long(t)
	t.Parallel()
	p := newPython(t, "python -m unittest")
	p.shell(shell.Quote(testenv.Python(t)) + " -m venv --without-pip .venv")
	site := must.Get(filepath.Glob(filepath.Join(p.Repo, ".venv/lib/*/site-packages")))[0]
	testenv.Check(t, os.WriteFile(filepath.Join(site, "shop.pth"), []byte(p.Repo+"/src\n"), 0o644))
	p.mine()
	row := p.tasks()[0]
	testrepo.Contains(t, p.notes, "virtualenv "+p.Repo)
	seen := p.inSandbox(row, `python -c 'import shop; print("boxes", shop.boxes(1))'; git status --short; cat `+p.Repo+"/src/shop.py")
	testrepo.Contains(t, seen, "boxes 0", "!crates", "!.venv")

	model := providertest.New().
		Say("```python\nedit_file('src/shop.py', 'n // 2', 'n - n // 2\\ncrates = 1')\nprint(run_tests())\n```").
		Say("```python\nfinal_answer('Done.')\n```")
	job := bench.Job{TaskID: row.ID, Settings: bench.Settings{Limits: agent.Limits{Steps: 2}}}
	result := must.Get(toy.Trial{Suite: p.suite(), Scaffold: bench.CodeAct(), Provider: model}.Run(t.Context(), job))
	same(t, "the verdict", result.Verdict.Status, bench.Resolved)
	testrepo.Contains(t, result.Trajectory.Steps[0].Observation(), "test_broken", "!test_odd")
	testrepo.Contains(t, fmt.Sprint(model.Requests()[0]), "    python -m unittest -v", "!test_new")

	files{"shop.py": ""}.Write(t, site)
	testenv.Check(t, os.WriteFile(filepath.Join(site, "shop.pth"), nil, 0o644))
	_, err := p.suite().Prepare(t.Context(), bench.Setup{TaskID: row.ID})
	testrepo.Contains(t, fmt.Sprint(err), "own shop is installed in", "pip install -e")
}
