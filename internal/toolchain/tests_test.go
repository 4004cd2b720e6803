package toolchain

import (
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/agentsmith/agentsmith/internal/test/testrepo"
)

func TestFindTests(t *testing.T) {
	const (
		script = `package.json={"scripts":{"test":"x;evil"}}`
		grunt  = `package.json={"scripts":{"test":"grunt"},"devDependencies":{"grunt":"1"}}`
	)
	// A file is NAME or NAME=CONTENT. A probe works if it holds the text in works.
	for _, c := range []struct{ files, works, want string }{
		{"README", "", ""},
		{"tests/test_a.py", "import pytest", "python3 -m pytest"},
		{"tests/test_a.py", "pytest --version", "pytest"},
		{"tests/test_a.py", "", "python3 -m unittest discover -s tests"},
		{"test/unit/test_a.py", "", "python3 -m unittest discover -s test"},
		{"test_a.py tests/data.json", "", "python3 -m unittest"},
		{"a_test.py", "", "python3 -m unittest discover -p '*test*.py'"},
		{"tests/test_a.py pyproject.toml=[tool.pytest.ini_options]", "", "python3 -m pytest"},
		{"manage.py shop/tests.py", "import pytest'", "python3 manage.py test"},
		{"manage.py shop/tests.py", "pytest_django", "python3 -m pytest -o python_files=tests.py"},
		{"setup.py tests/runtests.py tests/a/tests.py " + grunt, "import pytest", "python3 tests/runtests.py"},
		{"conftest.py a/test_a.py bin/test=#!/usr/bin/python", "import pytest", "python3 -m pytest"},
		{"conftest.py a/test_a.py bin/test=#!/usr/bin/python", "", "python3 bin/test"},
		{"go.mod a_test.go tools/test_a.py Makefile=test: " + grunt, "", "go test ./..."},
		{"go.mod a_test.go node_modules/a " + grunt, "", "failed=0; go test ./... || failed=1; npm test || failed=1; exit $failed"},
		{"Makefile=check:", "", "make check"},
		{script, "yarn", "npm test"},
		{script + " pnpm-lock.yaml", "pnpm", "pnpm test"},
		{script + " pnpm-lock.yaml", "", "npm test"},
		{script + " bun.lock", "bun", "bun run test"},
		{`package.json={"scripts":{"test":"x"},"packageManager":"yarn@4;evil"} package-lock.json`, "yarn", "yarn test"},
		{`package.json={"devDependencies":{"vitest":"1"}}`, "", "npx vitest run"},
		{"package.json={} a.test.js", "", "node --test"},
		{"package.json={} a.test.ts bun.lockb", "", "bun test"},
		{"pom.xml mvnw", "./mvnw", "./mvnw --batch-mode test"},
		{"pom.xml mvnw", "-v mvn", "mvn --batch-mode test"},
		{"build.gradle.kts gradlew", "", "./gradlew test"},
	} {
		dir := t.TempDir()
		var names []string
		for file := range strings.FieldsSeq(c.files) {
			name, content, _ := strings.Cut(file, "=")
			testrepo.Files{name: content}.Write(t, dir)
			names = append(names, path.Base(name))
		}
		has := func(glob string) bool {
			return slices.ContainsFunc(names, func(name string) bool { return doublestar.MatchUnvalidated(glob, name) })
		}
		works := func(command string) bool { return c.works != "" && strings.Contains(command, c.works) }
		if got := FindTests(dir, has, works); got != c.want {
			t.Errorf("with %s and %q: got %q, want %q", c.files, c.works, got, c.want)
		}
	}
}
