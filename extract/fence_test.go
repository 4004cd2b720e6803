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
