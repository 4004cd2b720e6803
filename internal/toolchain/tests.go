package toolchain

import (
	"encoding/json"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/agentsmith/agentsmith/internal/hostfs"
)

// FindTests returns a shell command that runs the tests of the project in dir, of each
// language that has some, or "" if it finds none. Has is as in [Project]. Works reports
// whether a command succeeds in the sandbox, which alone knows what is installed there.
// It decides which command is found, but never whether one is.
//
// The project chooses among fixed commands, and none of its text gets into them: the
// programs that a test command names are shared with the sandbox.
func FindTests(dir string, has func(glob string) bool, works func(command string) bool) string {
	f := finder{dir, has, works}
	commands := slices.DeleteFunc([]string{f.golang(), f.rust(), f.java()}, func(command string) bool { return command == "" })
	// Many projects have a few scripts in Python or JavaScript. Beside another language's
	// tests, theirs count only if the project is set up for them.
	node, nodeReady := f.node()
	if f.has(pythonTests) && (f.isPython() || len(commands) == 0 && node == "") {
		commands = slices.Insert(commands, 0, f.python())
	}
	if node != "" && (nodeReady || len(commands) == 0) {
		commands = append(commands, node)
	}
	switch len(commands) {
	case 0: // beside any of those, a Makefile would mostly run the same tests again
		return f.make()
	case 1:
		return commands[0]
	}
	return "failed=0; " + strings.Join(commands, " || failed=1; ") + " || failed=1; exit $failed"
}

// A finder looks at one project.
type finder struct {
	dir   string
	has   func(glob string) bool
	works func(command string) bool
}

// at reports whether a path from the project's directory matches any of the globs.
func (f finder) at(globs ...string) bool {
	return slices.ContainsFunc(globs, func(glob string) bool { return len(matches(f.dir, glob)) > 0 })
}

func (f finder) text(name string) []byte {
	text, _, _ := smallText(filepath.Join(f.dir, name))
	return text
}

func (f finder) golang() string {
	if f.at("go.mod") && f.has("*_test.go") {
		return "go test ./..."
	}
	return ""
}

func (f finder) rust() string {
	if f.at("Cargo.toml") {
		return "cargo test"
	}
	return ""
}

func (f finder) java() string {
	// A wrapper that has not fetched its release yet cannot do so in the sandbox.
	choose := func(wrapper, program string) string {
		if f.at(wrapper) && (f.works("./"+wrapper+" --version") || !f.works("command -v "+program)) {
			return "./" + wrapper
		}
		return program
	}
	switch {
	case f.at("pom.xml"):
		return choose("mvnw", "mvn") + " --batch-mode test"
	case f.at("gradlew", "build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts"):
		return choose("gradlew", "gradle") + " test"
	}
	return ""
}

var makeTarget = regexp.MustCompile(`(?m)^(test|check)\s*:(?:[^=]|$)`)

func (f finder) make() string {
	if target := makeTarget.FindSubmatch(f.text("Makefile")); target != nil {
		return "make " + string(target[1])
	}
	return ""
}

const pythonTests = "{test_*.py,*_test.py,tests.py}"

func (f finder) isPython() bool {
	return f.at("pyproject.toml", "setup.py", "setup.cfg", "tox.ini", "pytest.ini", "manage.py", "requirements*.txt",
		"*test*.py", "test/*test*.py", "tests/*test*.py")
}

var pytestSection = regexp.MustCompile(`(?m)^\[(tool[.:])?pytest[].]`)

// wantsPytest reports a project that has settings for pytest.
func (f finder) wantsPytest() bool {
	return f.at("pytest.ini", "pytest.toml", "conftest.py", "test*/conftest.py") ||
		slices.ContainsFunc([]string{"pyproject.toml", "setup.cfg", "tox.ini"}, func(name string) bool { return pytestSection.Match(f.text(name)) })
}

func (f finder) python() string {
	options := ""
	if f.has("tests.py") && !f.has("{test_*.py,*_test.py}") {
		options = " -o python_files=tests.py"
	}
	pytest := "python3 -m pytest" + options
	imports := func(module string) bool { return f.works("python3 -c 'import " + module + "'") }
	script := f.pythonScript()
	switch {
	case f.at("manage.py") && imports("pytest_django"): // without which pytest cannot set Django up
		return pytest
	case f.at("manage.py"):
		return "python3 manage.py test"
	case script != "" && !f.wantsPytest():
		return script
	case imports("pytest"):
		return pytest
	case script != "":
		return script
	// One that pipx or uv has installed would not see the packages of a virtualenv.
	case f.works(`test -z "$VIRTUAL_ENV" && pytest --version`):
		return "pytest" + options
	case f.wantsPytest(): // its failure names what is missing, where unittest would find no tests
		return pytest
	}
	return f.unittest()
}

// pythonScript returns the command of a project that has its own runner, as Django and sympy do.
func (f finder) pythonScript() string {
	for _, script := range []string{"tests/runtests.py", "runtests.py", "bin/test"} {
		first, _, _ := strings.Cut(string(f.text(script)), "\n")
		if f.at(script) && (strings.HasSuffix(script, ".py") || strings.Contains(first, "python")) {
			return "python3 " + script
		}
	}
	return ""
}

func (f finder) unittest() string {
	options := ""
	for _, folder := range []string{"tests", "test"} {
		// Discovery enters only packages. A folder of that name may hold only data, or another language's tests.
		if !f.at(folder+"/__init__.py") && f.at(folder+"/*test*.py", folder+"/*/*test*.py") {
			options = " -s " + folder
			break
		}
	}
	if f.has("*_test.py") {
		options += " -p '*test*.py'"
	}
	if options == "" {
		return "python3 -m unittest" // which discovers too, and also takes the name of a test
	}
	return "python3 -m unittest discover" + options
}

// node returns the command for a package.json, and whether its dependencies are installed.
func (f finder) node() (command string, ready bool) {
	var manifest struct {
		Scripts                       struct{ Test string }
		PackageManager                string
		Dependencies, DevDependencies map[string]any
	}
	if !f.at("package.json") {
		return "", false
	}
	_ = json.Unmarshal(f.text("package.json"), &manifest) // one that cannot be read has no script
	ready = len(manifest.Dependencies)+len(manifest.DevDependencies) == 0 || hostfs.Exists(f.dir, "node_modules") || f.at(".pnp.*")
	manager := f.packageManager(manifest.PackageManager)
	if script := manifest.Scripts.Test; script != "" && !strings.Contains(script, "no test specified") { // as npm init writes
		switch {
		case manager == "npm" || !f.works(manager+" --version"): // npm can run any script
			return "npm test", ready
		case manager == "bun": // whose own test command would not run the script
			return "bun run test", ready
		}
		return manager + " test", ready
	}
	for _, runner := range []string{"vitest run", "jest", "mocha"} {
		if name := strings.Fields(runner)[0]; manifest.DevDependencies[name] != nil || manifest.Dependencies[name] != nil {
			return "npx " + runner, ready
		}
	}
	switch {
	case manager == "bun" && f.has("*[._]{test,spec}.{js,jsx,ts,tsx}"):
		return "bun test", ready
	case f.has("*[._-]test.{js,mjs,cjs}") || f.at("test/*.js", "test/*.[mc]js"):
		return "node --test", ready
	}
	return "", false
}

// packageManager goes by the manifest's word, or else by the lock file, which a
// workspace has only at its root.
func (f finder) packageManager(declared string) string {
	locks := [][2]string{{"npm", "package-lock.json"}, {"pnpm", "pnpm-lock.yaml"}, {"yarn", "yarn.lock"}, {"bun", "bun.lock*"}}
	for _, lock := range locks {
		if strings.HasPrefix(declared, lock[0]+"@") {
			return lock[0]
		}
	}
	for _, found := range []func(string) bool{func(glob string) bool { return f.at(glob) }, f.has} {
		if i := slices.IndexFunc(locks, func(lock [2]string) bool { return found(lock[1]) }); i >= 0 {
			return locks[i][0]
		}
	}
	return "npm"
}
