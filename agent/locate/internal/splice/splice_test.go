package splice_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/agentsmith/agentsmith/agent/locate/internal/parse"
	"github.com/agentsmith/agentsmith/agent/locate/internal/splice"
)

func Example() {
	target := splice.Target{Path: "m.go", Name: "f"}
	text, _ := target.Replace(context.Background(), "package m\n\n// f counts.\nfunc f() int { return 1 }\n", "// f counts.\nfunc f() int { return 2 }")
	fmt.Print(text)
	// Output:
	// package m
	//
	// // f counts.
	// func f() int { return 2 }
}

func TestReplace(t *testing.T) {
	if !parse.HasPython {
		t.Skip("parsing Python needs cgo")
	}
	const code = "\ndef f(x):\n\n    return 2\n\n"
	for name, test := range map[string]struct{ symbol, text, want string }{
		"indents":          {"A.f", "class A:\n    def f(x): 1\n    y = 1\n", "class A:\n    def f(x):\n\n        return 2\n    y = 1\n"},
		"CRLF and BOM":     {"f", "\uFEFFdef f(x): 1\r\ny = 1\r\n", "\uFEFFdef f(x):\r\n\r\n    return 2\r\ny = 1\r\n"},
		"no final newline": {"f", "# caf\xe9\ndef f(x): 1", "# caf\xe9\ndef f(x):\n\n    return 2"},
		"nearest":          {"f", "def f(): 0\n\n@d\ndef f(x): 1\n", "def f(): 0\n\ndef f(x):\n\n    return 2\n"},
		"renamed":          {"g", "def g(): 1\n", "error: the new code does not define g"},
		"missing":          {"g", "", "error: m.py does not define g"},
		"not UTF-8":        {"f", "def f(): '\xe9'\n", "error: f is not UTF-8"},
	} {
		got, err := splice.Target{Path: "m.py", Name: test.symbol, Line: 3}.Replace(t.Context(), test.text, code)
		if got != test.want && (err == nil || !strings.HasPrefix("error: "+err.Error(), test.want)) {
			t.Errorf("%s: got %q, %v", name, got, err)
		}
	}
}
