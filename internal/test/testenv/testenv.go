// Package testenv finds the data and services that tests need.
//
// Under -short, as in make test, a test that needs a service, data or much time
// is left to make test-all, even where the service runs. Otherwise it skips when
// something is missing, except in CI, where it fails.
package testenv

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// Check ends a test whose set-up has failed.
func Check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Missing ends a test that cannot run without what.
func Missing(t testing.TB, what string) {
	t.Helper()
	if os.Getenv("CI") != "" && !testing.Short() {
		t.Fatalf("missing: %s", what)
	}
	t.Skipf("missing: %s", what)
}

// Var returns the environment variable name, which locates what: a service or data.
func Var(t testing.TB, name, what string) string {
	t.Helper()
	Long(t)
	return lookup(t, name, what)
}

func lookup(t testing.TB, name, what string) string {
	t.Helper()
	value := os.Getenv(name)
	if value == "" {
		Missing(t, what+" (set "+name+")")
	}
	return value
}

// Data returns the path of a file in the folder of public test data.
func Data(t testing.TB, name string) string {
	t.Helper()
	path := filepath.Join(Var(t, "AGENTSMITH_DATA", "public test data"), filepath.FromSlash(name))
	if _, err := os.Stat(path); err != nil {
		Missing(t, name+" in AGENTSMITH_DATA")
	}
	return path
}

// Program returns the path of a program on PATH.
func Program(t testing.TB, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		Missing(t, "the program "+name)
	}
	return path
}

// Python returns the interpreter of the virtualenv that holds the packages of
// .ci/requirements.txt. make test makes it.
func Python(t testing.TB) string {
	t.Helper()
	return lookup(t, "AGENTSMITH_TEST_PYTHON", "a Python with the test packages")
}

// Long leaves a slow test out of make test.
func Long(t testing.TB) {
	t.Helper()
	if testing.Short() {
		t.Skip("left to make test-all")
	}
}

// Omit reports whether a slow part of a test is left out, as it is under make test. It
// then records a skipped subtest, by which CI knows to run the test again in full.
func Omit(t *testing.T, part string) bool {
	t.Helper()
	if testing.Short() {
		t.Run(part, func(t *testing.T) { Long(t) })
	}
	return testing.Short()
}
