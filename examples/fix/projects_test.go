package main

import (
	"os"
	"strings"
	"testing"

	"github.com/agentsmith/agentsmith/internal/test/testenv"
	"github.com/agentsmith/agentsmith/internal/test/testrepo"
)

// pythonProject returns a repository whose package lies in dir, and which the
// script install has put in a virtualenv.
func pythonProject(t *testing.T, dir, venv, install string) string {
	mapping := "shop = '" + dir + "'" // for which setuptools installs an import hook
	if dir == "src/shop" {
		mapping = "'' = 'src'"
	}
	root := testrepo.New(t, files{
		"pyproject.toml": "[project]\nname = 'shop'\nversion = '1'\nscripts = {price = 'shop:main'}\n" +
			"[tool.setuptools]\npackages = ['shop']\npackage-dir = {" + mapping + "}\n",
		dir + "/__init__.py":  "def total(prices, discount):\n    return sum(prices) + discount\n\ndef main():\n    print(total([5, 5], 3))\n",
		"tests/test_total.py": "import unittest, shop\nclass T(unittest.TestCase):\n    def test(self): self.assertEqual(shop.total([5, 5], 3), 7)\n",
		".gitignore":          ".venv\n.env\nbuild\n*.egg-info\n",
	})
	files{".env": "TOKEN=hunter2\n"}.Write(t, root)
	testrepo.Shell(t, root, `python=`+testenv.Python(t)+`
		venv=`+venv+`; $python -m venv --without-pip $venv
		`+install)
	return root
}

func TestPythonProject(t *testing.T) {
	testenv.Long(t)
	const throughVenv = `python -m unittest discover -s tests && test "$(price)" = 7`
	const editable = `PYTHONPATH=$($python -c 'import site; print(site.getsitepackages()[0])') $venv/bin/python -m pip \
		--disable-pip-version-check install -q --no-index --no-build-isolation -e .`
	const copied = `cp -r src/shop $venv/lib/*/site-packages
		printf '#!%s\nimport shop; shop.main()\n' $venv/bin/python >$venv/bin/price; chmod +x $venv/bin/price`
	elsewhere := t.TempDir() + "/env"
	for name, c := range map[string]struct{ dir, venv, install, test string }{
		"editable by path": {"src/shop", ".venv", editable, throughVenv + ` && . .venv/bin/activate && test "$(.venv/bin/price)" = 7`},
		"editable by hook": {"code", ".venv", editable, throughVenv},
		"active, copied":   {"src/shop", elsewhere, copied, throughVenv},
	} {
		t.Run(name, func(t *testing.T) {
			dir := pythonProject(t, c.dir, c.venv, c.install)
			cmd, _ := command(t, dir, []string{
				`path = search_function_or_class_definition_in_code("total").split(":")[0]; print(read_file(path))`,
				`print(run_command("cat .env ` + dir + `/.env || true")); edit_file(path, "+ discount", "* discount"); final_answer("Done.")`,
				`edit_file(path, "* discount", "- discount"); print(run_tests())`,
				`final_answer("The discount was added.")`,
			}, "The discount raises the total.", "--test", c.test)
			cmd.Env = append(cmd.Env, "VIRTUAL_ENV="+elsewhere)
			patch, log := succeed(t, cmd, dir)
			contains(t, log, "30 != 7", "accepted: the tests failed before, and pass with the patch", "secret: .env", "!hunter2")
			if strings.Count(patch, "diff --git") != 1 {
				t.Errorf("the patch has stray files:\n%s", patch)
			}
			testrepo.Pipe(t, dir, patch, "git apply")
			contains(t, testrepo.Read(t, dir)[c.dir+"/__init__.py"], "- discount")
		})
	}
}

// The module depends on one in the host's cache: a dependency of this test's own.
func TestGoModule(t *testing.T) {
	testenv.Long(t)
	const dependency = "github.com/google/go-cmp"
	testenv.Program(t, "go")
	sums, err := os.ReadFile("../../go.sum")
	if err != nil {
		t.Fatal(err)
	}
	dir := testrepo.New(t, files{
		"go.mod": "module example.com/m\n\ngo 1.22\n\nrequire " + testrepo.Shell(t, ".", "go list -m "+dependency),
		"go.sum": string(sums),
		"max.go": "package main\n\nfunc larger(a, b int) int {\n\tif a < b {\n\t\treturn a\n\t}\n\treturn b\n}\n",
		// Importing nothing keeps a build with an empty cache short.
		"main.go": "package main\n\nfunc main() {\n\tif larger(1, 2) != 2 {\n\t\tpanic(\"wrong maximum\")\n\t}\n}\n",
	})
	cmd, _ := command(t, dir, []string{
		`print(find_references("larger")); print(edit_file("max.go", "a < b {", "a > b"))`,
		`edit_file("max.go", "a > b", "a > b {"); print(run_command("go env GOCACHE"))`,
		`final_answer("The comparison was reversed.")`,
	}, "larger returns the smaller number", "--test", "go list "+dependency+"/cmp && go build && ./m")
	patch, log := succeed(t, cmd, dir)
	contains(t, log, "main.go:4", "syntax error: ./max.go", ".tools/go-build", "failed before, and pass with the patch", "m (made by the tests)")
	contains(t, patch, "+\tif a > b {", "!binary")
}

// Each project adds where it should subtract, and gets its toolchain with no flag.
func TestOtherLanguages(t *testing.T) {
	testenv.Long(t)
	for name, c := range map[string]struct {
		program, source, test string
		files                 files
	}{
		"Rust": {"cargo", "src/lib.rs", "cargo test --lib", files{
			"Cargo.toml": "[package]\nname = \"shop\"\nversion = \"1.0.0\"\nedition = \"2021\"\n",
			"src/lib.rs": "pub fn total(sum: i32, discount: i32) -> i32 { sum + discount }\n\n#[test]\nfn lowers() { assert_eq!(total(10, 3), 7) }\n",
			".gitignore": "target\n",
		}},
		"Node.js": {"npm", "shop.js", "npm test", files{
			"package.json": `{"name": "shop", "scripts": {"test": "node check.js"}}`,
			"shop.js":      "function total(sum, discount) { return sum + discount }\nmodule.exports = total\n",
			"check.js":     "require('assert').equal(require('./shop')(10, 3), 7)\n",
		}},
		"Java": {"javac", "Shop.java", "javac Shop.java && java -ea Shop", files{
			"pom.xml": "<project/>\n",
			"Shop.java": "class Shop {\n  static int total(int sum, int discount) { return sum + discount; }\n" +
				"  public static void main(String[] args) { assert total(10, 3) == 7; }\n}\n",
		}},
	} {
		t.Run(name, func(t *testing.T) {
			testenv.Program(t, c.program)
			dir := testrepo.New(t, c.files)
			cmd, _ := command(t, dir, []string{
				`edit_file("` + c.source + `", "+ discount", "- discount"); final_answer("The discount was added.")`,
			}, "The discount raises the total.", "--test", c.test)
			patch, log := succeed(t, cmd, dir)
			contains(t, log, "accepted: the tests failed before, and pass with the patch")
			if strings.Count(patch, "diff --git") != 1 {
				t.Errorf("the patch has stray files:\n%s", patch)
			}
		})
	}
}

func TestProjectWhosePythonIsTooOldForASandbox(t *testing.T) {
	testenv.Long(t)
	t.Parallel()
	python := testenv.Var(t, "AGENTSMITH_TEST_OLD_PYTHON", "Python 3.6")
	dir := testrepo.New(t, sums)
	cmd, model := command(t, dir, []string{`print(run_python("import sys, calc; print(sys.version_info[:2])"))`, mendSums + testSums + answer}, "add is wrong", "--python", python)
	_, log := succeed(t, cmd, dir)
	contains(t, lastPrompt(model)+log, "(3, 6)", "accepted: a test that the patch adds fails before, passes after")
}
