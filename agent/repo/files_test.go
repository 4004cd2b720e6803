package repo_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/agentsmith/agentsmith/agent/repo"
	"github.com/agentsmith/agentsmith/internal/test/testenv"
	"github.com/agentsmith/agentsmith/internal/test/testrepo"
)

func utf16LE(text string) string {
	data := []byte{0xff, 0xfe}
	for _, unit := range utf16.Encode([]rune(text)) {
		data = append(data, byte(unit), byte(unit>>8))
	}
	return string(data)
}

func TestRead(t *testing.T) {
	start := files{
		"pkg/calc.py": "a\n\tb\fc\nd", "empty": "", "blob": "\x00\x01", "long.txt": strings.Repeat("some words\n", 5000),
		"wide.js": strings.Repeat("x", 1<<20),
		"bom":     "\ufeffcafé\r\n", "latin": "tea\ncaf\xe9\n", "utf16": utf16LE("café\r\n"),
	}
	w := open(t, local(t), testrepo.New(t, start), repo.Options{})
	equal(t, w.call("read_file", "pkg/calc.py"), "1: a\n2: \tb\fc\n3: d")
	equal(t, w.call("read_file", "/testbed/pkg/calc.py", 2, 2), "2: \tb\fc")
	equal(t, w.call("read_file", w.box.Info().Workspace+"/pkg/calc.py", -1, 99), "3: d")
	for _, name := range []string{"bom", "utf16"} {
		equal(t, w.call("read_file", name), "1: café")
	}
	equal(t, w.call("read_file", "latin"), "1: tea\n2: caf\ufffd\n"+
		"[latin:2 is not utf-8. Each \ufffd stands for a byte that an edit keeps; new text is written as utf-8.]")
	equal(t, w.call("read_file", "latin", 1, 1), "1: tea")
	contains(t, w.call("read_file", "empty"), "is empty")
	contains(t, w.call("read_file", "long.txt"), "of 5000 shown. Go on with start_line=501", "!501: ")
	contains(t, w.call("read_file", "wide.js"), "more characters")
	contains(t, w.refusal("read_file", "calc.py"), "Did you mean: pkg/calc.py")
	contains(t, w.refusal("read_file", "pkg"), "directory", "calc.py")
	contains(t, w.refusal("read_file", "blob"), "binary")
	contains(t, w.refusal("read_file", "pkg/calc.py", 9), "has 3 lines")
	contains(t, w.refusal("read_file", "pkg/calc.py", 3, 1), "before start_line")
	w.shell("mkfifo pipe")
	contains(t, w.refusal("read_file", "pipe"), "not an ordinary file")
}

func TestLinksDoNotLeadToTheHost(t *testing.T) {
	each(t, nil, repo.Options{}, func(t *testing.T, w *fixture) {
		host := testrepo.New(t, files{"private": "token\n"})
		testenv.Check(t, os.Symlink(host+"/private", w.dir+"/link"))
		w.refusal("read_file", "link")
		_, _ = w.try("write_file", "link", "changed") // may succeed, on the sandbox's own /tmp
		equal(t, testrepo.Read(t, host)["private"], "token\n")
		contains(t, w.patch(), "!token")
	})
}

func TestEditKeepsEveryOtherByte(t *testing.T) {
	cases := []struct{ name, before, old, new, after string }{
		{"crlf", "a\r\nb\r\nc\r\n", "a\nb", "a\nx\ny", "a\r\nx\r\ny\r\nc\r\n"},
		{"crlf given", "a\nb\n", "a\r\nb", "a\r\nc", "a\nc\n"},
		{"crlf at the edges", "a\r\nb\r\nc\r\n", "\nb\n", "\nx\n", "a\r\nx\r\nc\r\n"},
		{"mixed", "a\r\nb\nc\r\nd\n", "a\nb\nc\n", "a\nb\nC\n", "a\r\nb\nC\r\nd\n"},
		{"no final newline", "a\nb", "b", "c", "a\nc"},
		{"Makefile", "all:\n\tcc a.c  \n", "a.c", "b.c", "all:\n\tcc b.c  \n"},
		{"bom", "\ufeffa\n", "a", "é", "\ufeffé\n"},
		{"latin", "caf\xe9 \x81\n", "caf\ufffd", "th\ufffd", "th\xe9 \x81\n"},
		{"latin on both sides", "\xe9 a\r\n\xe8\r\n", "\ufffd a\n\ufffd", "\ufffd b\nc\n\ufffd", "\xe9 b\r\nc\r\n\xe8\r\n"},
		{"latin removed", "a \xe9 b \xe8\n", "a \ufffd b", "c", "c \xe8\n"},
		{"like lines", "\xe9 1\n\xe8 2\n\xe0 3\n", "\ufffd 3\n", "", "\xe9 1\n\xe8 2\n"},
		{"stray", "é \xff a\n", "a", "ü", "é \xff ü\n"},
		{"koi.py", "# coding: koi8-r\n'\xc4\xc1'\n", "да", "нет", "# coding: koi8-r\n'\xce\xc5\xd4'\n"},
		{"utf16", utf16LE("a\r\nb\r\n"), "a\nb", "a\nü", utf16LE("a\r\nü\r\n")},
		{"script", "#!/bin/sh\necho a\n", "echo a", `echo \1 $0`, "#!/bin/sh\necho \\1 $0\n"},
	}
	start := files{}
	for _, c := range cases {
		start[c.name] = c.before
	}
	w := open(t, local(t), testrepo.New(t, start), repo.Options{})
	for _, c := range cases {
		contains(t, w.call("edit_file", c.name, c.old, c.new), "Edited "+c.name, "!Warning")
		equal(t, w.file(c.name), c.after)
	}
	contains(t, w.refusal("edit_file", "koi.py", "нет", "茶"), "koi8-r", "escape")
	contains(t, w.refusal("edit_file", "latin", "th\ufffd ", "a\ufffdb"), "nothing was written", "latin:1 is not utf-8")
	contains(t, w.refusal("write_file", "latin", "a\ufffdb"), "nothing was written", "latin:1 is not utf-8")
	// The byte that stays could be either line's.
	contains(t, w.refusal("edit_file", "like lines", "\ufffd 1\n\ufffd 2", "\ufffd 2"), "nothing was written")
	contains(t, w.call("write_file", "like lines", "\ufffd 1\n\ufffd 2\n"), "Replaced")
	equal(t, w.file("like lines"), "\xe9 1\n\xe8 2\n")
	patch, fresh := w.patch(), testrepo.New(t, start)
	contains(t, patch, "!old mode", "GIT binary patch", "+\tcc b.c", "!\ufffd")
	testrepo.Pipe(t, fresh, patch, "git apply")
	applied := testrepo.Read(t, fresh)
	for _, c := range cases {
		equal(t, applied[c.name], c.after)
	}
}

// Any edit and its inverse give the same bytes back, however lines end.
func TestEditIsReversible(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	w := open(t, local(t), testrepo.New(t, nil), repo.Options{})
	for range 8 {
		var lines []string
		for i := range 8 {
			lines = append(lines, fmt.Sprintf("%s<%d>", []string{"", "\t", "é", "\r"}[random.IntN(4)], i))
		}
		content := ""
		for _, line := range lines {
			content += line + []string{"\n", "\r\n"}[random.IntN(2)]
		}
		files{"f": content}.Write(t, w.dir)
		from := random.IntN(5)
		old := strings.Join(lines[from:from+1+random.IntN(3)], "\n")
		w.call("edit_file", "f", old, old+"!")
		w.call("edit_file", "f", old+"!", old)
		equal(t, w.file("f"), content)
	}
}

func TestEditNeedsOneMatch(t *testing.T) {
	const source = "def area(w, h):\n\treturn w * h\n\ndef edge(w, h):\n\treturn 2 * (w + h)\n# aaa\n"
	w := open(t, local(t), testrepo.New(t, files{"a.py": source}), repo.Options{})
	for old, want := range map[string]string{
		"(w, h)":                            "2 times in a.py, at lines 1, 4",
		"aa":                                "2 times",
		"":                                  "empty",
		"x":                                 "the same",
		"def edge(w, h):\n\treturn (w + h)": "4: def edge(w, h):\n5: \treturn 2 * (w + h)",
		"    return w * h":                  "only in tabs or spaces:\n2: \treturn w * h",
		"2: \treturn w * h":                 "Leave out the line numbers",
		"zzzzzzzzzzzz":                      "Nothing in it is similar",
	} {
		contains(t, w.refusal("edit_file", "a.py", old, "x"), want)
	}
	equal(t, w.file("a.py"), source)
}

func TestSyntaxErrorsAreThoseOfTheEdit(t *testing.T) {
	start := files{"a.py": "x = (1)\n", "two.py": "y = 1\nprint 'old'\n", "a.json": `{"a": 1}`, "a.sh": "if true; then :; fi\n"}
	w := open(t, local(t), testrepo.New(t, start), repo.Options{})
	contains(t, w.call("edit_file", "a.py", "(1)", "(1"), "syntax error: line 1")
	contains(t, w.call("edit_file", "a.py", "(1", "(2)"), "!syntax")
	contains(t, w.call("edit_file", "two.py", "y = 1", "y = 1\nz = 2"), "!syntax")
	contains(t, w.call("edit_file", "a.json", "1", "1,"), "syntax error")
	contains(t, w.call("edit_file", "a.sh", "; fi", ""), "syntax error")
	contains(t, w.call("write_file", "new.py", "return 1\n"), "syntax error")
}

func TestUndefinedNamesAreThoseOfTheEdit(t *testing.T) {
	w := open(t, local(t), testrepo.New(t, files{"a.py": "import os\nold\ndef f():\n    return os.sep\n"}), repo.Options{})
	contains(t, w.call("edit_file", "a.py", "import os", "import (re"), "syntax error")
	contains(t, w.call("edit_file", "a.py", "(re", "re"), "undefined names: os (line 4).")
	contains(t, w.call("edit_file", "a.py", "f()", "g()"), "undefined names: os (line 4).")
	contains(t, w.call("edit_file", "a.py", "import re", "import os"), "!Warning")
	contains(t, w.call("write_file", "scope.py", "class A:\n    x = 1\n    def top(self): return x\n"), "x (line 3)")
	for i, sound := range []string{
		"from os import *\nsep\n",
		"globals()['a'] = 1\na\n",
		`from typing import TYPE_CHECKING
if TYPE_CHECKING:
    from a import B
try:
    text = unicode
except NameError:
    text = str
def top(b: B, n=len(__file__)):
    global late
    late = [y for x in b if (y := x)]
    return lambda: (n, late, exit)
class A:
    x = __qualname__
    y = [z for z in x]
    def f(self): return __class__
`,
	} {
		contains(t, w.call("write_file", fmt.Sprint(i, ".py"), sound), "!Warning")
	}
}

func TestInvisibleMismatchIsNamed(t *testing.T) {
	const text = "a\u00a0=\u00a01\nzero\u200bwidth\ncafe\u0301 noir\n\u201cquoted\u201d\nend  \nnext\nup\rdown\nx \u2013 y\nplain text\n"
	w := open(t, local(t), testrepo.New(t, files{"a": text}), repo.Options{})
	for old, want := range map[string]string{
		"a = 1":            "line 1 has U+00A0 NO-BREAK SPACE where old_str has U+0020 SPACE",
		"1\nzerowidth":     "line 2 has U+200B ZERO WIDTH SPACE where old_str has nothing",
		"caf\u00e9":        "line 3 has U+0065 LATIN SMALL LETTER E, U+0301 COMBINING ACUTE ACCENT where old_str has U+00E9",
		`"quoted"`:         "line 4 has U+201C",
		"end\nnext":        "line 5 has 2 x U+0020 SPACE at its end where old_str has nothing",
		"up\ndown":         "line 7 has U+000D CARRIAGE RETURN",
		"x - y":            "line 8 has U+2013 EN DASH",
		"\u202aplain text": "line 9 has nothing where old_str has U+202A",
	} {
		contains(t, w.refusal("edit_file", "a", old, "new"), want)
	}
}

func TestEditOutdatesBytecode(t *testing.T) {
	w := open(t, local(t), testrepo.New(t, files{"m.py": "print(1)\n"}), repo.Options{})
	w.shell("python3 -m compileall -q --invalidation-mode unchecked-hash m.py")
	w.call("edit_file", "m.py", "1", "2")
	equal(t, w.call("run_command", "python3 -c 'import m'"), "2\nexit code 0")
}

func TestWrite(t *testing.T) {
	w := open(t, local(t), testrepo.New(t, files{"run": "#!/bin/sh\r\na\r\n", ".gitignore": "out/\n", "real": "a\n"}), repo.Options{})
	equal(t, w.call("write_file", "new/deep/a.txt", "one\ntwo"), "Created new/deep/a.txt (2 lines).")
	w.call("write_file", "run", "#!/bin/sh\nb\n")
	equal(t, w.file("run"), "#!/bin/sh\r\nb\r\n")
	w.shell("test -x run; ln -s real link")
	w.call("write_file", "link", "b\n")
	equal(t, w.file("real"), "b\n")
	contains(t, w.refusal("write_file", "real", w.call("read_file", "real")), "line numbers")
	contains(t, w.refusal("write_file", "real/under", ""), "real")
	contains(t, w.call("write_file", "out/a", ""), "will not be in the patch")
	w.call("write_file", "$TMPDIR/scratch", "a")
	w.shell(`test -f "$TMPDIR/scratch"`)
	contains(t, w.patch(), "!scratch", "!out/a", "new/deep/a.txt")
}

func TestList(t *testing.T) {
	start := files{".gitignore": "out/\n", "a.py": "", "src/b.py": "", "src/c.go": "", "gone": ""}
	for i := range 300 {
		start[fmt.Sprintf("many/%d/f.txt", i%3)+fmt.Sprint(i)] = ""
	}
	w := open(t, local(t), testrepo.New(t, start), repo.Options{})
	w.shell("mkdir out; touch out/x.py src/new.py; rm gone")
	equal(t, w.call("list_files", "/testbed", "**/*.py"), "a.py\nsrc/b.py\nsrc/new.py")
	equal(t, w.call("list_files", "src", "[bc].{py,go}"), "src/b.py\nsrc/c.go")
	equal(t, w.call("list_files", "out"), "out/x.py")
	contains(t, w.call("list_files"), "many/ (300 files)", "a.py", "narrower", "!gone")
	contains(t, w.call("list_files", ".", "*.rs"), "No files match")
	contains(t, w.refusal("list_files", "nowhere"), "no directory", "src/")
}

func TestRunCommand(t *testing.T) {
	each(t, files{"sub/a": ""}, repo.Options{}, func(t *testing.T, w *fixture) {
		equal(t, w.call("run_command", "echo 1; echo 2 >&2; ls; cat; exit 3", "/testbed/sub"), "1\n2\na\nexit code 3")
		flood := w.call("run_command", "seq 200000")
		contains(t, flood, "1\n2\n", "left out", "200000\n", "filter it", "exit code 0")
		if len(flood) > 11000 {
			t.Errorf("%d bytes of output", len(flood))
		}
		equal(t, w.call("run_command", "#"+strings.Repeat("x", 200_000)+"\necho long"), "long\nexit code 0")
		contains(t, w.refusal("run_command", "ls", "nowhere"), "no directory")
		contains(t, w.refusal("run_command", "a\x00"), "NUL")
	})
}
