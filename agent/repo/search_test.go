package repo_test

import (
	"os/exec"
	"strings"
	"testing"
	"time"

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
		"/ROOT/odd: name.txt:1 add\ufffd\n/ROOT/src/deep/b.go:1 add 12\n/ROOT/new.py:1 add")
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
			places = append(places, strings.TrimPrefix(strings.Fields(line)[0], "/ROOT/"))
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
}

func compareWithGitGrep(b *testing.B, w *fixture, pattern string) {
	var ours, theirs time.Duration
	for b.Loop() {
		start := time.Now()
		w.call("search_code", pattern)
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
