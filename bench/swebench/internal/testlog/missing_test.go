package testlog_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/agentsmith/agentsmith/bench/swebench/internal/testlog"
)

func ExampleMissing() {
	const log = "E   ModuleNotFoundError: No module named 'yaml'"
	found := testlog.Missing(log, log)[0]
	fmt.Println(found)
	fmt.Println(found.IsTask("Calling yaml.load crashes."), found.IsTask("I get: No module named 'yaml'"))
	// Output:
	// the tests need the module yaml, which is not installed
	// false true
}

func TestMissing(t *testing.T) {
	const missing = "ModuleNotFoundError: No module named 'a.b'\n"
	network := []testlog.Dependency{{Kind: testlog.Network}}
	for _, c := range []struct {
		setup, tests string
		want         []testlog.Dependency
	}{
		{"", missing + missing, []testlog.Dependency{{Kind: testlog.Module, Name: "a.b"}}},
		{"", "E   requests.exceptions.ConnectionError: [Errno -3] Temporary failure in name resolution", network},
		{"", "socket.gaierror: [Errno -2] Name or service not known", network},
		{"curl: (6) Could not resolve host: a.invalid\n", "FileNotFoundError: data", network},
		{"", "ERROR: No matching distribution found for a", network},
		{"ERROR: No matching distribution found for a\n" + missing, "AssertionError", nil},
		{"", "== PASSES ==\n" + missing + "== short test summary info ==\nFAILED t.py::a", nil},
		{"", missing + "ok\nRan 1 test in 0s", nil},
		{"", "SKIPPED [1] t.py:1: could not import 'a': No module named 'a'\n    raise OSError('Network is unreachable')", nil},
	} {
		if got := testlog.Missing(c.setup+c.tests, c.tests); !slices.Equal(got, c.want) {
			t.Errorf("%q: got %v, want %v", c.setup+c.tests, got, c.want)
		}
	}
}
