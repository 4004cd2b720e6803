package extract_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/agentsmith/agentsmith/extract"
)

func ExampleFences() {
	for _, f := range extract.Fences("Here is app.py:\n```python\nprint('```')\n```\n") {
		fmt.Printf("%q %q %q\n", f.Before, f.Info, f.Body)
	}
	// Output: "Here is app.py:\n" "python" "print('```')\n"
}

func TestFences(t *testing.T) {
	type fences = []extract.Fence
	for text, want := range map[string]fences{
		"a ´x´ b\n":                      nil,
		"´python path=a.py\nx = 1\n´":    {{Info: "python path=a.py", Body: "x = 1\n", Closed: true}},
		"1.\n  ´go\n  a\n  \tb\n  ´\n":   {{Before: "1.\n", Info: "go", Body: "a\n\tb\n", Closed: true}},
		"  ´py\nif a:\n    b()\n  ´\n":   {{Info: "py", Body: "if a:\n    b()\n", Closed: true}},
		"~~~\r\na\r\n~~~\r\n":            {{Body: "a\r\n", Closed: true}},
		"´md\n´sh\nls\n´\n´\n":           {{Info: "md", Body: "´sh\nls\n´\n", Closed: true}},
		"´py\ns = '''\n´\n'''\n´\n":      {{Info: "py", Body: "s = '''\n´\n'''\n", Closed: true}},
		"´sh\ncat <<E\n´\nE\n´\n":        {{Info: "sh", Body: "cat <<E\n´\nE\n", Closed: true}},
		"´py\na()\n´py\nb()\n´\nc\n´\nd": {{Info: "py", Body: "a()\n"}, {Info: "py", Body: "b()\n", Closed: true}, {Before: "\nc\n", Body: "d"}},
	} {
		ticks := strings.NewReplacer("´", "```").Replace
		for i := range want {
			want[i].Body = ticks(want[i].Body)
		}
		if diff := cmp.Diff(want, extract.Fences(ticks(text))); diff != "" {
			t.Errorf("%q:\n%s", ticks(text), diff)
		}
	}
}

func TestFencesKeepAFileWhole(t *testing.T) {
	for name, c := range map[string]struct{ tag, body string }{
		"inner tag after a space":  {"md", "´ sh\nls\n´\nmore\n"},
		"inner tag in braces":      {"md", "´{r}\nls\n´\nmore\n"},
		"starts like JSON":         {"", "[![CI](x)](y)\n\n´sh\nls\n´\n"},
		"fence at a comment's end": {"bash", "echo hi # ´\nls\n"},
		"apostrophe in the output": {"console", "$ ls x\nls: can't open x\n"},
		"fence after a tab":        {"go", "/*\n\t´\n\tf()\n\t´\n*/\n"},
	} {
		ticks := strings.NewReplacer("´", "```").Replace
		got := extract.Fences(ticks("´" + c.tag + "\n" + c.body + "´\nIt's this:\n´py\nz = 1\n´\n"))
		if len(got) != 2 || got[0].Body != ticks(c.body) || got[1].Body != "z = 1\n" {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}
