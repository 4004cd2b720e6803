package toolchain

import (
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/agentsmith/agentsmith/internal/hostfs"
)

var makeTarget = regexp.MustCompile(`(?m)^(test|check)\s*:(?:[^=]|$)`)

// FindTests returns a shell command that runs the tests of the project in dir, of each
// language that has some, or "" if it finds none. Has is as in [Project].
//
// The project chooses among fixed commands, and none of its text gets into them: the
// programs that a test command names are shared with the sandbox.
func FindTests(dir string, has func(glob string) bool) string {
	at := func(name string) bool { return hostfs.Exists(dir, name) }
	var commands []string
	add := func(found bool, command string) {
		if found {
			commands = append(commands, command)
		}
	}
	add(has("{test_*.py,*_test.py,tests.py}"), pythonTests(dir, has))
	add(at("go.mod") && has("*_test.go"), "go test ./...")
	add(at("Cargo.toml"), "cargo test")
	add(hasTestScript(filepath.Join(dir, "package.json")), "npm test")
	add(at("pom.xml"), "mvn --batch-mode test")
	add(!at("pom.xml") && at("gradlew"), "./gradlew test")
	add(!at("pom.xml") && !at("gradlew") && (at("build.gradle") || at("build.gradle.kts")), "gradle test")
	// Beside any of those, a Makefile would mostly run the same tests again.
	makefile, _, _ := smallText(filepath.Join(dir, "Makefile"))
	if target := makeTarget.FindSubmatch(makefile); target != nil && commands == nil {
		return "make " + string(target[1])
	}
	if len(commands) < 2 {
		return strings.Join(commands, "")
	}
	return "failed=0; " + strings.Join(commands, " || failed=1; ") + " || failed=1; exit $failed"
}

// pythonTests leaves the choice of the runner to the sandbox, which alone knows its packages.
func pythonTests(dir string, has func(string) bool) string {
	at := func(name string) bool { return hostfs.Exists(dir, name) }
	holds := func(glob string) bool {
		names, _ := fs.Glob(os.DirFS(dir), glob) // the patterns are valid
		return len(names) > 0
	}
	standard := "python3 -m unittest discover"
	for _, folder := range []string{"tests", "test"} {
		// Discovery enters only packages. A folder of that name may hold only data, or another language's tests.
		if at(folder) && !at(folder+"/__init__.py") && (holds(folder+"/*test*.py") || holds(folder+"/*/*test*.py")) {
			standard += " -s " + folder
			break
		}
	}
	if has("*_test.py") {
		standard += " -p '*test*.py'"
	}
	if at("manage.py") {
		standard = "python3 manage.py test"
	}
	runner := "pytest"
	if at("manage.py") {
		runner = "pytest_django" // without which pytest cannot set Django up
	}
	pytest := "python3 -m pytest"
	if has("tests.py") && !has("{test_*.py,*_test.py}") {
		pytest += " -o python_files=tests.py"
	}
	return "if python3 -c 'import " + runner + "' 2>/dev/null; then " + pytest + "; else echo '" + runner + " is not installed.'; " + standard + "; fi"
}

// hasTestScript reports whether a package.json has a test script other than the one that
// npm init writes.
func hasTestScript(file string) bool {
	text, _, _ := smallText(file)
	var manifest struct{ Scripts struct{ Test string } }
	_ = json.Unmarshal(text, &manifest) // one that cannot be read has no script
	return manifest.Scripts.Test != "" && !strings.Contains(manifest.Scripts.Test, "no test specified")
}
