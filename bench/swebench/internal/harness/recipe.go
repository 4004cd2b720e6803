// Package harness holds what the official SWE-bench harness knows of each
// repository, and builds and takes apart evaluation scripts.
package harness

import (
	"slices"
	"strings"

	"github.com/agentsmith/agentsmith/bench/swebench/internal/testlog"
	"github.com/agentsmith/agentsmith/internal/patch"
	"github.com/agentsmith/agentsmith/internal/shell"
)

// A Recipe says how one version of a repository is tested in its image.
type Recipe struct {
	// Env holds NAME=value entries, and Setup commands to run before Test.
	Env, Setup []string
	// Test is the command to which the names of tests are added.
	Test string
	Form testlog.Form
	// Copied reports that Setup installs a copy of the package, which later
	// edits do not reach.
	Copied bool
	// modules reports that tests are named as modules under tests/.
	modules bool
}

const (
	pytest  = "pytest -rA"
	install = "python -m pip install -e ."
	// Tox is Sphinx's test command. Its images make tox pass -rA to pytest.
	Tox = "tox --current-env -epy39 -v --"
)

// Lookup returns the recipe of the harness's version 4.1.0 for a repository,
// given as owner/name.
func Lookup(repo, version string) (Recipe, bool) {
	r := Recipe{Setup: []string{install}, Test: pytest, Form: testlog.Pytest}
	in := func(versions string) bool { return slices.Contains(strings.Fields(versions), version) }
	major, _, _ := strings.Cut(version, ".")
	switch strings.ToLower(repo) {
	case "astropy/astropy":
		r.Setup[0], r.Form = install+"[test] --verbose", testlog.PytestV2
		if major == "0" || major == "1" {
			r.Test += " -vv -o console_output_style=classic --tb=no"
		}
	case "django/django":
		r = django(version, major)
	case "matplotlib/matplotlib":
		r.Form = testlog.Matplotlib
		if major == "1" || major == "2" {
			r.Setup[0] = "python setup.py build; python setup.py install"
		} else if in("3.8 3.9") {
			r.Setup[0] = `python -m pip install --no-build-isolation -e ".[dev]"`
		}
	case "mwaskom/seaborn":
		r.Test, r.Form = "pytest --no-header -rA", testlog.Seaborn
		if !in("0.11") {
			r.Setup[0] += "[dev]"
		}
	case "psf/requests":
		r.Setup[0], r.Form, r.Copied = "python -m pip install .", testlog.PytestOptions, true
	case "pylint-dev/pylint", "pydicom/pydicom":
		r.Form = testlog.PytestOptions
	case "scikit-learn/scikit-learn":
		r.Setup[0], r.Form = "python -m pip install -v --no-use-pep517 --no-build-isolation -e .", testlog.PytestV2
	case "sphinx-doc/sphinx":
		r.Setup[0], r.Test, r.Form = install+"[test]", Tox, testlog.PytestV2
	case "sympy/sympy":
		r.Test, r.Form = "PYTHONWARNINGS='ignore::UserWarning,ignore::SyntaxWarning' bin/test -C --verbose", testlog.Sympy
	case "marshmallow-code/marshmallow":
		r.Setup[0] = "python -m pip install -e '.[dev]'"
	case "pvlib/pvlib-python":
		r.Setup[0] += "[all]"
	case "pallets/flask", "pydata/xarray", "pytest-dev/pytest", "pylint-dev/astroid", "pyvista/pyvista", "sqlfluff/sqlfluff":
	default:
		return Recipe{}, false
	}
	return r, true
}

// django returns a recipe for Django, whose older versions need a locale to be set.
func django(version, major string) Recipe {
	r := Recipe{Setup: []string{install}, Test: "./tests/runtests.py --verbosity 2", Form: testlog.Django, modules: true}
	if version != "1.9" {
		r.Test += " --settings=test_sqlite --parallel 1"
	}
	locale := []string{"LANG=en_US.UTF-8", "LANGUAGE=en_US:en", "LC_ALL=en_US.UTF-8"}
	switch major {
	case "1", "2":
		r.Setup[0], r.Copied = "python setup.py install", true
		if !slices.Contains([]string{"1.4", "1.5", "1.6"}, version) {
			r.Env = append(locale, "PYTHONIOENCODING=utf8")
		}
	case "3":
		r.Env, r.Setup = locale, []string{"sed -i '/en_US.UTF-8/s/^# //g' /etc/locale.gen && locale-gen", install}
	}
	return r
}

// FormNamed returns the form for a row's log_parser, such as "pytest" or
// "parse_log_sphinx". It is empty for a name that is not known.
func FormNamed(name string) testlog.Form {
	switch form := testlog.Form(strings.TrimPrefix(strings.ToLower(name), "parse_log_")); form {
	case testlog.Pytest, testlog.PytestOptions, testlog.PytestV2, testlog.Matplotlib, testlog.Seaborn, testlog.Django, testlog.Sympy:
		return form
	case "astroid", "flask", "marshmallow", "pvlib", "pyvista", "sqlfluff", "xarray":
		return testlog.Pytest
	case "pydicom", "pylint", "requests":
		return testlog.PytestOptions
	case "astropy", "scikit", "sphinx":
		return testlog.PytestV2
	}
	return ""
}

// Command returns the command that runs the tests in files.
func (r Recipe) Command(files []string) string {
	command := []string{r.Test}
	for _, name := range files {
		if r.modules {
			name = strings.ReplaceAll(strings.TrimPrefix(strings.TrimSuffix(name, ".py"), "tests/"), "/", ".")
		}
		command = append(command, shell.Quote(name))
	}
	return strings.Join(command, " ")
}

// dataEndings end the names of files that the harness never runs as tests. Its
// list has no dot before "csv".
var dataEndings = []string{".json", ".png", "csv", ".txt", ".md", ".jpg", ".jpeg", ".pkl", ".yml", ".yaml", ".toml"}

// TestFiles returns the files of a test patch that the harness runs, in the
// patch's order. Like the harness, it overlooks names that git has quoted.
func TestFiles(diff string) []string {
	var files []string
	for line := range strings.Lines(diff) {
		_, after, _ := patch.GitNames(line)
		name, ok := strings.CutPrefix(after, "b/")
		isData := slices.ContainsFunc(dataEndings, func(ending string) bool { return strings.HasSuffix(name, ending) })
		if ok && !isData && !strings.Contains(line, `"`) {
			files = append(files, name)
		}
	}
	return files
}
