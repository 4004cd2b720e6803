package locate

import (
	"strings"
	"testing"

	"github.com/agentsmith/agentsmith/agent/locate/internal/parse"
)

func TestSpliceDoesNotRepeatAComment(t *testing.T) {
	got, err := splice(t.Context(), "package m\n\n// f counts.\nfunc f() int { return 1 }\n", Symbol{Path: "m.go", Name: "f"}, "// f counts.\nfunc f() int { return 2 }")
	if want := "package m\n\n// f counts.\nfunc f() int { return 2 }\n"; got != want || err != nil {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestSplice(t *testing.T) {
	if !parse.HasCgo {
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
		got, err := splice(t.Context(), test.text, Symbol{Path: "m.py", Name: test.symbol, StartLine: 3}, code)
		if got != test.want && (err == nil || !strings.HasPrefix("error: "+err.Error(), test.want)) {
			t.Errorf("%s: got %q, %v", name, got, err)
		}
	}
}
