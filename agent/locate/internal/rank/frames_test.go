package rank

import (
	"fmt"
	"testing"
)

func TestTheInnermostFrameComesFirst(t *testing.T) {
	for trace, want := range map[string]string{
		"  File \"a.py\", line 1, in outer\n  File \"b.py\", line 2, in inner":             "[{b.py inner 2} {a.py outer 1}]",
		"    at inner (b.js:2:1)\n    at new outer (a.js:1:1)":                             "[{b.js inner 2} {a.js outer 1}]",
		"\tat p.q.A.outer(A.java:1)\nCaused by: Boom\n\tat p.B$C.inner(B.java:2)\n\t... 1": "[{p/B.java inner 2} {p/q/A.java outer 1}]",
		"It fails at line 3 of a.js, see #12 and me@example.com":                           "[]",
	} {
		if got := fmt.Sprint(readIssue("Crash\n" + trace).frames()); got != want {
			t.Errorf("%s\nhas %s, want %s", trace, got, want)
		}
	}
}
