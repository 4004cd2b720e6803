package locate_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/agent/locate"
	"github.com/agentsmith/agentsmith/agent/locate/internal/parse"
	"github.com/agentsmith/agentsmith/internal/test/testenv"
)

func TestEdges(t *testing.T) {
	checkEdges(t, build(t, shop), map[string][]string{
		"callers parse_price":           {"Cart.add calls parse_price", "test_total calls parse_price"}, // through a star and a re-export
		"callers money.round_half_even": {"Cart.total calls round_half_even"},
		"callers Cart.clear":            {"Cart.__init__ calls Container.clear"},
		"callers size":                  {"send_receipt calls Container.size?"},
		"callers Container":             {"Cart inherits Container"},
		"callees shop/cart.py:Cart":     {"Cart inherits Container"},
		"callees test_total":            {"test_total calls parse_price", "test_total calls Cart", "test_total calls Cart.add?", "test_total uses Cart.total?"},
		"callees main":                  {"main calls Open", "main calls Store.Reserve?"},
		"callees Store.Reserve":         {"Store.Reserve calls guard.lock"},
		"callers send_newsletter":       nil,
	})
}

// checkEdges takes queries such as "callers f". A question mark ends a guess.
func checkEdges(t *testing.T, index *locate.Index, wants map[string][]string) {
	t.Helper()
	for query, want := range wants {
		direction, name, _ := strings.Cut(query, " ")
		edges, err := map[string]func(string) ([]locate.Edge, error){"callers": index.Callers, "callees": index.Callees}[direction](name)
		var got []string
		for _, e := range edges {
			got = append(got, fmt.Sprint(e.From.Name, " ", e.Kind, " ", e.To.Name, map[bool]string{true: "?"}[e.Guess]))
		}
		slices.Sort(got)
		if err != nil || !slices.Equal(got, slices.Sorted(slices.Values(want))) {
			t.Errorf("%s = %q, %v; want %q", query, got, err, want)
		}
	}
}

func TestCallersOfACommonName(t *testing.T) {
	files := map[string]string{"use.py": "def use(x):\n    x.save()\n"}
	for i := range 30 {
		files[fmt.Sprintf("m%d.py", i)] = fmt.Sprintf("class M%d:\n    def save(self): pass\n", i)
	}
	index := build(t, files)
	if _, err := index.Callers("save"); err == nil || !strings.Contains(err.Error(), `"m0.py:M0.save"`) {
		t.Errorf("got %v, want advice to qualify the name", err)
	}
	if edges, err := index.Callers("M7.save"); err != nil || len(edges) != 1 || !edges[0].Guess {
		t.Errorf("got %+v, %v; want one guess", edges, err)
	}
}

func TestCyclesEnd(t *testing.T) {
	index := build(t, map[string]string{
		"a.py": "from b import *\nfrom b import x, B\nclass A(B):\n    def f(self): x(); g(); self.h()\n",
		"b.py": "from a import *\nfrom a import x, A\nclass B(A):\n    def h(self): super().f()\ndef g(): pass\n",
	})
	if edges, err := index.Callees("A.f"); err != nil || len(edges) != 2 {
		t.Errorf("got %+v, %v; want g and B.h", edges, err)
	}
}

func TestTools(t *testing.T) {
	tools := map[string]agent.Tool{}
	for _, tool := range build(t, shop).Tools() {
		tools[tool.Spec().Name] = tool
	}
	for _, test := range []struct{ tool, args, want string }{
		{"locate", `{"query": "newsletter", "top": 1}`, "shop/mail.py:6-7 send_newsletter ("},
		{"locate", `{"query": "zebra"}`, "Nothing"},
		{"locate", `{"query": ""}`, "empty"},
		{"callers", `{"name": "/testbed/shop/base.py:size"}`, "shop/mail.py:1-3 send_receipt calls Container.size (perhaps"},
		{"callers", `{"name": "nope"}`, `no function, method or class is called "nope"`},
		{"callees", `{"name": "Cart.add()"}`, "Cart.add calls shop/money.py:5-8 parse_price\n"},
		{"callees", `{"name": "send_newsletter"}`, "None found"},
	} {
		result, err := tools[test.tool].Call(t.Context(), agent.ToolCall{Name: test.tool, Args: []byte(test.args)})
		if got := fmt.Sprint(result.Value.String(), err); !strings.Contains(got, test.want) {
			t.Errorf("%s(%s) = %q, want %q", test.tool, test.args, got, test.want)
		}
	}
}

func TestAwkwardFiles(t *testing.T) {
	const source = "import os\n\ndef wanted():\n    return 1\n"
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(source)
	var deep strings.Builder
	for i := range 700 {
		deep.WriteString(strings.Repeat(" ", i) + "if 'x':\n")
	}
	index := build(t, map[string]string{
		"bom.py": "\uFEFF" + source, "crlf.py": strings.ReplaceAll(source, "\n", "\r\n"), "utf16.py": utf16,
		"latin1.py": "# caf\xe9\n\ndef wanted():\n    return '\xe9'\n",
		"broken.py": "x = 1\n\ndef wanted():\n    return 1\n\ndef cut(a, b:\n    print 'x\n",
		"broken.go": "package p\n\nfunc wanted() {\n}\n\nfunc cut( {",
		"huge.py":   source + strings.Repeat("x = 1\n", 200_000), "deep.py": deep.String(), "empty.py": "",
		"brackets.py": strings.Repeat("(", 20_000), "binary.dat": "\x00\x01",
	})
	for _, path := range []string{"bom.py", "crlf.py", "utf16.py", "latin1.py", "broken.py", "broken.go"} {
		want := locate.Symbol{Path: path, Name: "wanted", Kind: "function", StartLine: 3, EndLine: 4}
		if got := index.Symbols(path); !slices.Contains(got, want) {
			t.Errorf("%s has %+v", path, got)
		}
	}
	if s := index.Stats(); s.Files != 10 || s.Broken != 3 || s.Unparsed != 2 || s.Skipped != 1 {
		t.Errorf("Stats = %+v", s)
	}
}

func TestTheProductOutranksItsCopies(t *testing.T) {
	const source = "def frobnicate(widget):\n    return widget\n"
	found := find(t, locate.Locator{}, build(t, map[string]string{
		"a/gen.py": "# Generated by a tool. DO NOT EDIT.\n" + source, "a/tests/help.py": source, "build/lib/w.py": source,
		"a/vendor/w.py": source, "z/w.py": source,
	}), "frobnicate loses the widget")
	if found.Files[0].Path != "z/w.py" || found.Files[0].Score < 0.6 || len(found.Files) != 5 {
		t.Errorf("got %+v", found.Files)
	}
}

func TestWhatIsNotRead(t *testing.T) {
	dir, outside := t.TempDir(), t.TempDir()
	err := errors.Join(
		os.CopyFS(outside, tree(map[string]string{"s.py": "secret = 1"})),
		os.CopyFS(dir, tree(map[string]string{
			"ok.txt": "secret", ".env": "secret", ".git/config": "secret", "node_modules/m/i.js": "secret",
			"env/pyvenv.cfg": "", "env/lib/m.py": "secret",
		})),
		os.Symlink(outside, filepath.Join(dir, "link")), os.Symlink(filepath.Join(outside, "s.py"), filepath.Join(dir, "s.py")),
	)
	if err != nil {
		t.Fatal(err)
	}
	index, err := locate.Build(t.Context(), os.DirFS(dir), locate.Options{})
	if err != nil || index.Stats().Files != 1 {
		t.Fatalf("got %+v, %v; want only ok.txt", index.Stats(), err)
	}
	if _, err := locate.Build(t.Context(), os.DirFS(filepath.Join(dir, "none")), locate.Options{}); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("a missing tree gave %v", err)
	}
}

func TestCache(t *testing.T) {
	const issue = "send_invoice and Cart.total are wrong"
	cache, loaded := new(locate.Cache), new(locate.Cache)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := locate.Build(ctx, tree(shop), locate.Options{Cache: cache}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v after cancellation", err)
	}
	if _, err := locate.Build(t.Context(), tree(shop), locate.Options{Cache: cache}); err != nil {
		t.Fatal(err)
	}
	path := filepath.Join(t.TempDir(), "cache")
	testenv.Check(t, errors.Join(cache.Save(path), loaded.Load(path)))
	saved, err := os.ReadFile(path)
	testenv.Check(t, err)
	next := maps.Clone(shop)
	next["shop/mail.py"] += "\ndef send_invoice(): pass\n"
	want := find(t, locate.Locator{}, build(t, next), issue)
	for _, c := range []*locate.Cache{cache, loaded} {
		index, err := locate.Build(t.Context(), tree(next), locate.Options{Cache: c})
		if err != nil || index.Stats().Cached != len(shop)-1 {
			t.Fatalf("got %+v, %v", index.Stats(), err)
		}
		if diff := cmp.Diff(want, find(t, locate.Locator{}, index, issue)); diff != "" {
			t.Error(diff)
		}
	}
	for want, data := range map[string][]byte{
		"not a cache": []byte("hello"), "damaged": saved[:len(saved)/2], "version 99": bytes.Replace(saved, []byte("cache "), []byte("cache 99"), 1),
	} {
		testenv.Check(t, os.WriteFile(path, data, 0o600))
		if err := new(locate.Cache).Load(path); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestCacheIsBounded(t *testing.T) {
	cache := &locate.Cache{Limit: 1500}
	for range 2 {
		index, err := locate.Build(t.Context(), tree(shop), locate.Options{Cache: cache})
		if err != nil || index.Stats().Cached > 5 {
			t.Fatalf("got %+v, %v", index.Stats(), err)
		}
	}
}

func TestWithoutCgoPythonIsRankedByFile(t *testing.T) {
	index, err := locate.Build(t.Context(), tree(shop), locate.Options{})
	if err != nil {
		t.Fatal(err)
	}
	found := find(t, locate.Locator{}, index, "No email after a purchase")
	if found.Files[0].Path != "shop/mail.py" || (len(found.Warnings) == 0) != parse.HasCgo {
		t.Errorf("got %+v and warnings %q", found.Files, found.Warnings)
	}
}
