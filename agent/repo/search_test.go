package repo_test

import (
	"encoding/json"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/agent/locate"
	"github.com/agentsmith/agentsmith/agent/repo"
	"github.com/agentsmith/agentsmith/internal/test/testenv"
	"github.com/agentsmith/agentsmith/internal/test/testrepo"
)

func TestSearch(t *testing.T) {
	start := files{
		"a.py": "def add(a, b):\r\n    return -a\r\n", "src/deep/b.go": "add 12\n", "odd: name.txt": "add\xff\n", "blob": "\x00add",
		".gitignore": "out/\n*.gen\n", "kept.gen": "add\n", "many": strings.Repeat("hay\n", 500), "more": "hay\n",
		"wide": strings.Repeat("x", 5000) + "needle" + strings.Repeat("x", 5000),
	}
	w := open(t, local(t), testrepo.New(t, start), repo.Options{})
	w.shell("mkdir out; echo add > out/x; echo add > new.py")
	equal(t, w.call("search_code", "add"), "/ROOT/a.py:1 def add(a, b):\n/ROOT/kept.gen:1 add\n"+
		"/ROOT/src/deep/b.go:1 add 12\n/ROOT/odd: name.txt:1 add\ufffd\n/ROOT/new.py:1 add")
	for _, glob := range []string{"*.go", "b.go", "src", "deep/", "src/*.go", "**/*.go", "src/**/*.go", "/testbed/src", "*.{go,rs}"} {
		equal(t, w.call("search_code", "add", glob), "/ROOT/src/deep/b.go:1 add 12")
	}
	equal(t, w.call("search_code", `(?i)\bADD\s\d+$`), "/ROOT/src/deep/b.go:1 add 12")
	equal(t, w.call("search_code", "add(a, b)"), "/ROOT/a.py:1 def add(a, b):")
	equal(t, w.call("search_code", "-a"), "/ROOT/a.py:2     return -a")
	equal(t, w.call("search_code", "absent"), "No matches.")
	contains(t, w.call("search_code", "add", "*.rs"), "fits the file_pattern")
	contains(t, w.call("search_code", "hay"), "100 of 501 matches", "many, more")
	contains(t, w.call("search_code", "needle"), "…x", "needle")
	contains(t, w.refusal("search_code", "add("), "parenthesis", "backslash")
	contains(t, w.refusal("search_code", "a\nb"), "one line")
}

// searcher returns one search_code for many calls, which remembers what it can as in a run.
func (w *fixture) searcher() func(pattern, glob string) string {
	tool := w.tool("search_code")
	return func(pattern, glob string) string {
		w.t.Helper()
		args, _ := json.Marshal(files{"pattern": pattern, "file_pattern": glob})
		result, err := tool.Call(w.t.Context(), agent.ToolCall{Args: args})
		testenv.Check(w.t, err)
		return strings.ReplaceAll(result.Value.String(), w.box.Info().Workspace+"/", "")
	}
}

func TestSearchFindsWhatIsRead(t *testing.T) {
	start := files{
		"wide.txt": utf16LE("one\r\nwide café\r\n"), "koi.py": "# coding: koi8-r\n'\xc4\xc1'\n", "bom.cs": "\ufeffusing X;\n",
		"dos.c": "int x;\r\nint y; \r\n", "de.py": "def größe(): 'ÄRGER'\n", "stray": "a\xffb tail\n", "cr": "up\rdown\n",
		".gitattributes": "*.dat binary\n", "a.dat": "marked\n", "later": "plain\n", "n.ipynb": notebook("x = \"quoted\"\ny = 2"),
		".gitignore": "node_modules/\n*.log\nvendor/\n", "ctx": "1\nhit\n3\nhit\n5\n6\n7\n8\nhit\n",
		"app/[slug]/page.tsx": "title\n", "app/s/page.tsx": "title\n", "app/(shop)/[[...all]]/[id].tsx": "title\n",
	}
	w := open(t, local(t), testrepo.New(t, start), repo.Options{})
	w.shell(`mkdir -p node_modules/dep web/node_modules/deep vendor; echo hidden | tee node_modules/dep/i.js web/node_modules/deep/i.js a.log
		echo behind > vendor/v.c; ln -s vendor third; ln -s a.dat alias; ln -s . loop; echo outside > $TMPDIR/o.txt`)
	temp := w.box.Info().Temp
	search := w.searcher()
	for _, c := range [][3]string{
		{"café$", "", "wide.txt:2 wide café"},
		{"да", "*.py", "koi.py:2 'да'"},
		{"^using", "", "bom.cs:1 using X;"},
		{"int .;$", "", "dos.c:1 int x;"},
		{`\s+$`, "*.c", "dos.c:2 int y; "},
		{"(?i)ärger", "", "de.py:1 def größe(): 'ÄRGER'"},
		{`def \w+\(`, "", "de.py:1 def größe(): 'ÄRGER'"},
		{`a.b\b tail`, "", "stray:1 a\ufffdb tail"},
		{"up␍down", "", "cr:1 up␍down"},
		{"marked", "", "a.dat:1 marked"},
		{"marked", "alias", "alias:1 marked"},
		{`^x = "quoted"$`, "", `n.ipynb:2 x = "quoted"`},
		{"behind", "", "third/v.c:1 behind"},
		{"behind", "third/*.c", "third/v.c:1 behind"},
		{"hidden", "node_modules/dep", "node_modules/dep/i.js:1 hidden"},
		{"hidden", "**/deep/*.js", "web/node_modules/deep/i.js:1 hidden"},
		{"hidden", "*.log", "a.log:1 hidden"},
		{"hidden", "", "No matches."},
		{"outside", temp + "/*.txt", temp + "/o.txt:1 outside"},
		{"title", "app/[slug]/*.tsx", "app/[slug]/page.tsx:1 title"},
		{"title", `app/\[slug\]`, "app/[slug]/page.tsx:1 title"},
		{"title", "app/[rs]/*.tsx", "app/s/page.tsx:1 title"},
		{"title", "(shop)/[[...all]]/[id].[jt]sx", "app/(shop)/[[...all]]/[id].tsx:1 title"},
	} {
		equal(t, search(c[0], c[1]), c[2])
	}
	equal(t, w.call("list_files", ".", "app/[slug]/**"), "app/[slug]/page.tsx")
	equal(t, w.call("list_files", "app", "*/[[...all]]/*.[jt]sx"), "app/(shop)/[[...all]]/[id].tsx")
	equal(t, w.call("search_code", "hit", "ctx", 1), "1: 1\n/ROOT/ctx:2 hit\n3: 3\n/ROOT/ctx:4 hit\n5: 5\n--\n8: 8\n/ROOT/ctx:9 hit")

	// What the searcher remembers does not outlast a change, even one that has been staged.
	w.shell("rm third loop")
	equal(t, search("plain", ""), "later:1 plain")
	files{"later": utf16LE("plain no more\n"), "wide.txt": "narrow\n"}.Write(t, w.dir)
	w.patch()
	equal(t, search("plain|narrow|wide", ""), "wide.txt:1 narrow\nlater:1 plain no more")
	files{"later": start["later"], "wide.txt": start["wide.txt"]}.Write(t, w.dir)
	equal(t, search("plain|narrow|wide", ""), "later:1 plain\nwide.txt:2 wide café")
}

const shapes = `import math

class Circle:
    """def area is below."""
    sides = 0
    @property
    def area(self):
        return math.pi

class Square:
    async def area(self): pass

def area(shape):  # area
    return shape.area

def report(area):
    return area + 1
`

func TestDefinitionsAndReferences(t *testing.T) {
	start := files{
		"shapes.py": shapes, "README.md": "def area(x)\n", "old.py": "def legacy():\n    print 'x'\n",
		"use.py": "from shapes import area as size\nprint('area')\nsize(1)\n",
		"a.go":   "package a\n\n// Len is func Len.\nfunc (s *Set[T]) Len() int { return 0 }\ntype Set struct{}\nvar n = s.Len()\n",
		"a.js":   "export const parse = async (s) => s;\nclass P {\n  scan(a) {\n    if (parse(a)) {\n      scan(a);\n",
		"a.c":    "int sum(int);\nstatic int *sum(int a)\n{\n  return sum(a);\n}\n",
		"a.rs":   "pub fn walk<T>(t: T) {}\n", "A.java": "  public static List<String> names(int n) {\n    names(1);\n",
	}
	w := open(t, local(t), testrepo.New(t, start), repo.Options{})
	where := func(tool string, args ...any) string {
		var places []string
		for line := range strings.Lines(w.call(tool, args...)) {
			if first := strings.Fields(line)[0]; !strings.HasSuffix(first, ":") { // not a body's line
				places = append(places, strings.TrimPrefix(first, "/ROOT/"))
			}
		}
		return strings.Join(places, " ")
	}
	for name, want := range map[string]string{
		"area": "shapes.py:7 shapes.py:11 shapes.py:13", "Square.area": "shapes.py:11", "shapes.area": "shapes.py:13",
		"class Circle": "shapes.py:3", "sides": "shapes.py:5", "legacy()": "old.py:1", "absent": "No",
		"Set.Len": "a.go:4", "Set": "a.go:5", "parse": "a.js:1", "scan": "a.js:3", "sum": "a.c:2", "walk": "a.rs:1", "names": "A.java:1",
	} {
		equal(t, where("search_function_or_class_definition_in_code", name), want)
	}
	equal(t, where("find_references", "area"), "shapes.py:14 use.py:1 use.py:3")
	equal(t, where("find_references", "area", "shapes.py", 13), "shapes.py:14 use.py:1 use.py:3")
	equal(t, where("find_references", "area", "shapes.py", 17), "shapes.py:16 shapes.py:17")
	equal(t, where("find_references", "sum", "a.c", 2), "a.c:1 a.c:4")
	contains(t, w.refusal("find_references", ".*"), "not a name")
}

func TestDefinitionsAndReferencesComeFromTheIndex(t *testing.T) {
	// No pattern could tell where this method ends, or whose it is.
	const cart = "// total() is slow\nclass Base {\ntotal(): number {\nreturn 1\n}\n}\nclass Cart extends Base {}\nconst LIMIT = 'total'\n"
	w := open(t, local(t), testrepo.New(t, files{"cart.ts": cart, "old.rb": "def total\nend\n"}), repo.Options{})
	const definition = "search_function_or_class_definition_in_code"
	equal(t, w.call(definition, "Cart.total"), "/ROOT/cart.ts:3 total(): number {\n4: return 1\n5: }\n[Cart inherits total from Base.]")
	contains(t, w.call(definition, "total"), "/ROOT/cart.ts:3 ", "/ROOT/old.rb:1 def total")
	w.call("write_file", "a.test.ts", "const LIMIT = () => 1\n") // which must not hide the constant
	contains(t, w.call(definition, "LIMIT"), "/ROOT/cart.ts:8 const LIMIT = 'total'")

	index, _, err := w.Survey(t.Context(), "The total is wrong", locate.Options{})
	testenv.Check(t, err)
	w.call("edit_file", "cart.ts", "// total() is slow\n", "")
	w.call("write_file", "pay.ts", "export function pay(cart) {\n  return cart.total() // total\n}\n")
	equal(t, w.call("find_references", "total", "cart.ts", 2), "/ROOT/old.rb:1 def total\n/ROOT/pay.ts:2   return cart.total() // total")
	contains(t, w.call(definition, "Base.total"), "/ROOT/cart.ts:2 total()")
	result, err := index.Tools()[1].Call(t.Context(), agent.ToolCall{Args: []byte(`{"name": "Base.total"}`)})
	testenv.Check(t, err)
	contains(t, result.Value.String(), "pay.ts:1-3 pay calls Base.total")
}

func TestDefinitionsHaveBodiesAndOwners(t *testing.T) {
	start := files{
		"lib/base.py":  "class Base:\n    @cached\n    def save(self):\n        return 1\n\n    def other(self): ...\n",
		"lib/kids.py":  "from .base import Base as B\nclass Left(B): pass\nclass Right(B):\n    def other(self): ...\nclass Kid(Left, Right): pass\nAlias = Kid\n",
		"elsewhere.py": "class Base:\n    def save(self): ...\n    def only(self): ...\n",
		"long.py":      "class Long:\n    def a(self):\n" + strings.Repeat("        x = 1\n", 300) + "    def z(self): ...\n",
		"a.go":         "package a\n\nfunc (s *SetOf) Len() int { return 0 }\n\nfunc (s *Set[T]) Len(\n\tn int,\n) int {\n\t_ = `\n}`\n\treturn 1 // }\n}\n\nvar x = 1\ntype Bag struct {\n\t*Set\n}\nconst (\n\tmost = 1\n)\ntype Set[T any] struct{}\n",
		"a.ts": "export class Cart<T>\n  extends Shop {\n  private async total<U>(\n    a: U,\n  ): Promise<number> {\n    total(\n      '}');\n  }\n}\n" +
			"class Shop {\n  total() {}\n  open = () => {\n  };\n}\n",
		"a.rs":   "impl<'a> Show for Leaf<'a> {\n    #[inline]\n    fn show(&'a self) {\n    }\n}\nimpl Tree {\n    fn show(&self) {}\n}\n",
		"A.java": "class A\n{\n  class In {\n    int size() { return 0; }\n  }\n  int size()\n  {\n    return 1;\n  }\n}\n",
		"a.rb":   "class Dog\n  def bark\n    1\n  rescue\n    2\n  end\n  def sit; end\nend\n",
	}
	w := open(t, local(t), testrepo.New(t, start), repo.Options{})
	const tool = "search_function_or_class_definition_in_code"
	equal(t, w.call(tool, "Kid.save"), "/ROOT/lib/base.py:3     def save(self):\n2:     @cached\n3:     def save(self):\n4:         return 1\n"+
		"[Kid inherits save from Base.]")
	for name, want := range map[string][]string{
		"Alias.other": {"kids.py:4 ", "from Right", "!base.py"},
		"Kid.only":    {"No definition of Kid.only", "!def only"},
		"Nobody.save": {"no class Nobody", "!def save"},
		"Long":        {"2:     def a(self):\n303:     def z", "read_file('long.py', 1, 303)", "!x = 1"},
		"Long.a":      {"122: ", "!123: ", "read_file('long.py', 123, 302)"},
		"most":        {"a.go:18 "},
		"Bag.Len":     {"a.go:5 ", "11: }", "!SetOf", "!var x"},
		"Cart.total":  {"a.ts:3 ", "8:   }", "!9: ", "!a.ts:6", "!a.ts:11"},
		"Cart.open":   {"a.ts:12 ", "13:   };", "inherits open from Shop"},
		"Leaf::show":  {"a.rs:3 ", "#[inline]", "4:     }", "!a.rs:7"},
		"A.size":      {"A.java:6 ", "9:   }", "!A.java:4", "!10: "},
		"Dog#bark":    {"a.rb:2 ", "6:   end", "!sit"},
	} {
		contains(t, w.call(tool, name), want...)
	}
}

// BenchmarkSearch reports the time of search_code over that of git grep, on the
// checkout in AGENTSMITH_BENCH_REPO, which is only read.
func BenchmarkSearch(b *testing.B) {
	dir := testenv.Var(b, "AGENTSMITH_BENCH_REPO", "a large checkout, such as Django's")
	work, err := repo.OpenCopy(b.Context(), local(b), dir, repo.CopyOptions{})
	testenv.Check(b, err)
	defer work.Close()
	w := &fixture{work.Repo, b, work.Sandbox, work.Dir}
	testrepo.Shell(b, work.Dir, "git status --short")
	for _, c := range [][2]string{{"word", "get_queryset"}, {"regexp", `def \w+_changed\(`}, {"common", "import"}, {"absent", "no_such_name"}} {
		b.Run(c[0], func(b *testing.B) { compareWithGitGrep(b, w, c[1]) })
	}
	w.call("write_file", "new.py", "import os\n")
	b.Run("edited", func(b *testing.B) { compareWithGitGrep(b, w, "get_queryset") })
}

func compareWithGitGrep(b *testing.B, w *fixture, pattern string) {
	search := w.searcher()
	search(pattern, "") // the first search reads every file
	var ours, theirs time.Duration
	for b.Loop() {
		start := time.Now()
		search(pattern, "")
		ours += time.Since(start)

		grep := exec.Command("git", "grep", "-nIP", pattern)
		grep.Dir, start = w.dir, time.Now()
		if _, err := grep.Output(); grep.ProcessState.ExitCode() > 1 {
			b.Fatal(err)
		}
		theirs += time.Since(start)
	}
	b.ReportMetric(float64(ours)/float64(b.N), "ns/op")
	b.ReportMetric(float64(ours)/float64(theirs), "x-git-grep")
}
