package project

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/agentsmith/agentsmith/provider"
)

func TestValidate(t *testing.T) {
	many, heavy := Files{}, Files{}
	for i := range maxFiles + 1 {
		many[fmt.Sprint(i)], heavy[fmt.Sprint(i%9)] = "", strings.Repeat("x", maxFileBytes)
	}
	cases := map[string][]Files{
		"no files": {{}}, "limit is": {many, heavy, {"a": strings.Repeat("x", maxFileBytes+1)}},
		"only in case": {{"a.py": "", "A.py": ""}}, "both a file and": {{"a": "", "A/b/c.py": ""}},
	}
	for want, names := range map[string][]string{
		"is absolute": {"/tmp/a.py", "C:/a.py", "~/a.py"}, "leaves": {"../a.py", "a/../../b"}, "longer than": {strings.Repeat("a", 201)},
		"cannot have": {`a\b`, "a\x00", "a\nb", "a.py:stream", "\xff", "a\u202eb"}, "plain relative": {"", ".", "a//b", "a/", "a./b", ".git /x"},
		"reserved": {".git/hooks/pre-commit", "sub/.GIT/config", "GIT~1/config", "nul.py"},
	} {
		for _, name := range names {
			cases[want] = append(cases[want], Files{name: ""})
		}
	}
	for want, projects := range cases {
		for _, files := range projects {
			dir := filepath.Join(t.TempDir(), "out")
			if err := files.Write(dir); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("%.40q: got %v, want %q", files.Paths(), err, want)
			}
			if _, err := os.Stat(dir); err == nil {
				t.Errorf("%.40q: something was written", files.Paths())
			}
		}
	}
}

func TestWriteAndLoad(t *testing.T) {
	dir, files := t.TempDir(), Files{"pkg/__init__.py": "", "pkg/é b.py": "x = 'é'\n", "console.py": ""}
	if err := files.Write(dir); err != nil {
		t.Fatal(err)
	}
	for _, taken := range []string{dir, filepath.Join(dir, "console.py")} {
		if err := (Files{"other.py": ""}).Write(taken); !errors.Is(err, fs.ErrExist) {
			t.Errorf("writing to %s again: %v", taken, err)
		}
	}
	if got, err := Load(os.DirFS(dir)); err != nil || !maps.Equal(got, files) {
		t.Errorf("read back %q, %v", got, err)
	}
}

func TestLoadPassesOverClutter(t *testing.T) {
	folder := fstest.MapFS{
		"a.py": {Data: []byte("\xff\xfex\x00\r\x00\n\x00")}, ".env": {}, "__pycache__/a.pyc": {Data: []byte{0}},
		"env/pyvenv.cfg": {}, "env/lib.py": {}, "link.py": {Mode: fs.ModeSymlink, Data: []byte("a.py")},
	}
	if got, err := Load(folder); err != nil || !maps.Equal(got, Files{"a.py": "x\n"}) {
		t.Errorf("got %q, %v", got, err)
	}
	folder["logo.png"] = &fstest.MapFile{Data: []byte("\x89PNG\x00\x00\x01\x02\x03\x04\x05\x06")}
	if _, err := Load(folder); err == nil || !strings.Contains(err.Error(), "logo.png") {
		t.Errorf("a binary file gives %v", err)
	}
}

func TestLoadKeepsDataAsItIs(t *testing.T) {
	const data = "\ufeffa,b\r\n"
	got, err := Load(fstest.MapFS{"excel.csv": {Data: []byte(data)}, "notes.txt": {Data: []byte("\xff\xfec\x00a\x00f\x00\xe9\x00")}})
	if err != nil || !maps.Equal(got, Files{"excel.csv": data, "notes.txt": "café"}) {
		t.Errorf("got %q, %v", got, err)
	}
	if _, err := Load(fstest.MapFS{"notes.txt": {Data: []byte("menu\ncaf\xe9")}}); err == nil || !strings.Contains(err.Error(), "notes.txt:2: this is not UTF-8") {
		t.Errorf("a file in Windows-1252 gives %v", err)
	}
}

// replies all hold the same project. A tilde stands for a backtick.
var replies = map[string]string{
	"plain":          `{"files": {"a.py": "x = 1\n", "tests/test_a.py": "import a\n"}}`,
	"fenced":         "Here:\n~~~json\n" + `{"files": {"./a.py": "x = 1\n", "tests\\test_a.py": "import a\n", "docs/": ""}}` + "\n~~~\nEnjoy!",
	"sloppy":         "{files: {'a.py': \"\"\"x = 1\n\"\"\", \"tests/test_a.py\": \"import a\n\",},}",
	"reasoned":       `<think>{"files": {"draft.py": ""}}</think>{"a.py": "x = 1\n", "tests/test_a.py": "import a\n"}`,
	"list":           `{"files": [{"path": "a.py", "content": "x = 1\n"}, {"filename": "tests/test_a.py", "code": ["import a"]}]}`,
	"nested":         `{"files": {"a.py": {"content": "x = 1\n"}, "tests": {"test_a.py": "import a\n"}, "old.py": null}}`,
	"headings":       "### ~a.py~\n\n~~~python\nx = 1\n~~~\n**tests/test_a.py**:\n~~~\nimport a\n~~~\nRun a.py:\n~~~bash\npython a.py\n~~~",
	"names on fence": "~~~python title=\"a.py\"\nx = 1\n~~~\n  ~~~py:tests/test_a.py\n  import a\n  ~~~",
}

func ticks(text string) string { return strings.ReplaceAll(text, "~", "`") }

func TestParse(t *testing.T) {
	for name, reply := range replies {
		if got, err := Parse(ticks(reply)); err != nil || !maps.Equal(got, Files{"a.py": "x = 1\n", "tests/test_a.py": "import a\n"}) {
			t.Errorf("%s: got %q, %v", name, got, err)
		}
	}
	for reply, want := range map[string]Files{
		"~~~python\n# file: a.py\nx = 1\n~~~":                                     {"a.py": "# file: a.py\nx = 1\n"},
		"README.md\n~~~markdown\n~~~sh\nls\n~~~\n~~~":                             {"README.md": ticks("~~~sh\nls\n~~~\n")},
		"a.py\n~~~python\ns = \"\"\"\n~~~\n\"\"\"\n~~~":                           {"a.py": ticks("s = \"\"\"\n~~~\n\"\"\"\n")},
		"c.json\n~~~json\n{\"k\": \"v\"}\n~~~\na.py\n~~~python\n~~~":              {"c.json": "{\"k\": \"v\"}\n", "a.py": ""},
		"a.py\n~~~python\nx\n~~~\nTests for a.py:\n~~~python\ndef test_x():\n~~~": {"a.py": "x\n"},
		`{"files": {"c.json": {"k": [1]}}}`:                                       {"c.json": "{\n  \"k\": [\n    1\n  ]\n}\n"},
	} {
		if got, err := Parse(ticks(reply)); err != nil || !maps.Equal(got, want) {
			t.Errorf("%q: got %q, %v", reply, got, err)
		}
	}
	for reply, want := range map[string]string{
		"": "no files", "I cannot.": "no files", `{"name": "Ada"}`: "no files", "~~~python\nx = 1\n~~~": "no files", `{"files": {"a.py": "x = `: "no files",
		`{"files": {"a.py": 1}}`: "must be a string", `{"files": "a.py"}`: "must map", `{"files": ["a.py"]}`: "needs a path",
		`{"files": {"../a.py": ""}}`: "leaves", "/etc/a.py\n~~~python\nx\n~~~": "absolute", "~~~json\n{\"files\": oops}\n~~~": "not valid",
	} {
		if got, err := Parse(ticks(reply)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %q, %v; want %q", reply, got, err, want)
		}
	}
}

func TestBlocksWithoutNames(t *testing.T) {
	const code, tests = "def f(): ...\n", "from a import f\ndef test_f(): f()\n"
	text := ticks("~~~python\n" + code + "~~~\nUse a.py so:\n~~~bash\nls\n~~~\n~~~python\nf()\n~~~\n~~~\n" + tests + "~~~")
	for spec, want := range map[string]Files{
		"Write `a.py`. Test a.py in test_a.py.": {"a.py": code, "test_a.py": tests},
		"Write a.py and b.py.":                  {},
		"Write something.":                      {},
	} {
		c, _, _ := readReply(t.Context(), provider.Reply{Message: provider.Message{Text: text}}, soleModule(spec))
		if got := c.apply(nil); !maps.Equal(got, want) {
			t.Errorf("%s: got %q", spec, got)
		}
	}
}

func TestGuessesWhatABlockIs(t *testing.T) {
	const (
		first, second = "def to_roman(n): return roman_numerals[n]\n", "def from_roman(s): ...\n"
		ownTests, use = "def test_one(): to_roman(1)\n", "import numerals\ndef main(): input()\nmain()\n"
	)
	for want, bodies := range map[string][]string{
		first + ownTests:        {first + ownTests}, // a word that holds the module's name imports nothing
		first + "\n\n" + second: {use, first, second},
	} {
		text := "```python\n" + strings.Join(bodies, "```\n```python\n") + "```"
		c, _, _ := readReply(t.Context(), provider.Reply{Message: provider.Message{Text: text}}, "numerals.py")
		if got := c.apply(nil); !maps.Equal(got, Files{"numerals.py": want}) {
			t.Errorf("%q: got %q", bodies, got)
		}
	}
}

func TestParseReadsJSONBackExactly(t *testing.T) {
	rng, pieces := rand.New(rand.NewPCG(1, 2)), []string{"```", "```json", "\n", "\r\n", `"`, `\`, "</think>", "Observation:", "é", "{", "}", " ", "a.py"}
	for range 300 {
		files := Files{}
		for _, name := range []string{"a.py", "doc/README.md", "c.json"} {
			for range rng.IntN(12) + 1 {
				files[name] += pieces[rng.IntN(len(pieces))]
			}
		}
		for _, text := range []string{files.JSON(), "Here it is.\n```json\n" + files.JSON() + "\n```"} {
			if got, err := Parse(text); err != nil || !maps.Equal(got, files) {
				t.Fatalf("%s: got %q, %v", text, got, err)
			}
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, reply := range replies {
		f.Add(ticks(reply))
	}
	f.Fuzz(func(t *testing.T, text string) {
		files, err := Parse(text)
		if err != nil {
			return
		}
		for name := range files {
			if !filepath.IsLocal(name) {
				t.Errorf("accepted the path %q", name)
			}
		}
		if again, err := Parse(files.JSON()); err != nil || !maps.Equal(again, files) {
			t.Errorf("%q reads back as %q, %v", files, again, err)
		}
	})
}
