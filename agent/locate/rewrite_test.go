//go:build linux

package locate_test

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/agent/locate"
	"github.com/agentsmith/agentsmith/provider/providertest"
	"github.com/agentsmith/agentsmith/sandbox"
	"github.com/agentsmith/agentsmith/sandbox/rlimit"
)

func open(t *testing.T, files map[string]string) (box sandbox.Sandbox, dir string) {
	t.Helper()
	dir = t.TempDir()
	if err := os.CopyFS(dir, tree(files)); err != nil {
		t.Fatal(err)
	}
	box, err := rlimit.Open(t.Context(), sandbox.Config{Workspace: dir})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { box.Close() })
	return box, dir
}

func TestSnapshot(t *testing.T) {
	want := maps.Clone(shop)
	want["-odd name é.py"], want[".github/ci.yml"] = "\xff\r\n", "on: push"
	files := maps.Clone(want)
	for _, name := range []string{".env", ".git/HEAD", "logo.png", "web/node_modules/a.js", "env/pyvenv.cfg", "env/lib/a.py", "new\nline.py"} {
		files[name] = "left out"
	}
	files["big.txt"] = strings.Repeat("x", 2<<20)
	box, dir := open(t, files)
	if err := os.Symlink("README.md", filepath.Join(dir, "link.md")); err != nil {
		t.Fatal(err)
	}
	snapshot, err := locate.Snapshot(t.Context(), box)
	if err != nil {
		t.Fatal(err)
	}
	got := map[string]string{}
	err = fs.WalkDir(snapshot, ".", func(name string, d fs.DirEntry, err error) error {
		if err == nil && !d.IsDir() {
			data, _ := fs.ReadFile(snapshot, name)
			got[name] = string(data)
		}
		return err
	})
	if err != nil || !maps.Equal(got, want) {
		t.Errorf("got %q, %v", slices.Sorted(maps.Keys(got)), err)
	}
}

func TestSnapshotOfNothing(t *testing.T) {
	box, _ := open(t, nil)
	snapshot, err := locate.Snapshot(t.Context(), box)
	if err != nil {
		t.Fatal(err)
	}
	if index, err := locate.Build(t.Context(), snapshot, locate.Options{}); err != nil || index.Stats().Files != 0 {
		t.Errorf("got %v, %v", index, err)
	}
}

func TestRewriteInOtherLanguages(t *testing.T) {
	for name, code := range map[string]string{
		"Base.clear": "clear() { done() }", "round_cents": "pub fn round_cents(n: f64) -> i64 { done() }",
		"Trolley.tare": "int tare() { return done(); }", "restock": "void restock(shop::Shelf<int> *s) { done(); }",
	} {
		suspect := build(t, polyglot).Definitions(name)[0]
		box, dir := open(t, polyglot)
		runner := agent.Runner{Provider: providertest.New("[1]\n```\n" + code + "\n```")}
		_, err := locate.Rewrite(t.Context(), runner, locate.Repair{Issue: "Wrong", Suspects: []locate.Hit{{Symbol: suspect}}, Workspace: box})
		if text, _ := os.ReadFile(filepath.Join(dir, suspect.Path)); err != nil || !strings.Contains(string(text), code+"\n") {
			t.Errorf("%s: %v, and the file is\n%s", name, err, text)
		}
	}
}

func TestRewrite(t *testing.T) {
	const (
		issue   = "round_half_even(2.5) gives 3, and so does Cart.total"
		right   = "It rounds up.\n\n[1]\n```python\ndef round_half_even(amount):\n    return round(amount)\n```"
		wrong   = "```python\n@property\ndef total(self):\n    return 0\n```"
		invalid = "```python\ndef round_half_even(amount):\n    return round(amount\n```"
	)
	fixed := strings.Replace(shop["shop/money.py"], "int(amount + 0.5)", "round(amount)", 1)
	zero := strings.Replace(shop["shop/cart.py"], "money.round_half_even(sum(p for _, p in self.items))", "0", 1)
	for name, test := range map[string]struct {
		replies     []string
		told        string
		money, cart string
	}{
		"at once":              {[]string{right}, "", fixed, shop["shop/cart.py"]},
		"after failing tests":  {[]string{wrong, right}, "AssertionError", fixed, shop["shop/cart.py"]},
		"after a syntax error": {[]string{invalid, right}, "syntax error", fixed, shop["shop/cart.py"]},
		"after no code":        {[]string{"Use round().", right}, "no code block", fixed, shop["shop/cart.py"]},
		"never":                {[]string{wrong, invalid, right}, "AssertionError", shop["shop/money.py"], zero},
	} {
		t.Run(name, func(t *testing.T) {
			box, dir := open(t, shop)
			model := providertest.New(test.replies...)
			result, err := locate.Rewrite(t.Context(), agent.Runner{Provider: model}, locate.Repair{
				Issue: issue, Suspects: find(t, locate.Locator{}, build(t, shop), issue).Symbols, Workspace: box,
				Check: func(ctx context.Context, _ agent.Value) (agent.Value, error) {
					ran, err := box.Run(ctx, sandbox.Command{Args: []string{box.Info().Python, "-B", "-c", "import shop; assert shop.round_half_even(2.5) == 2"}})
					if err == nil && ran.Status != sandbox.OK {
						err = errors.New(ran.Stderr)
					}
					return nil, err
				},
			})
			if (name == "never") != errors.Is(err, agent.ErrNoAnswer) || name != "never" && err != nil || len(result.Steps) != min(len(test.replies), 2) {
				t.Fatalf("got %d steps and %v", len(result.Steps), err)
			}
			if told := result.Steps[0].Observation(); !strings.Contains(told, test.told) {
				t.Errorf("the model was told %q, want %q", told, test.told)
			}
			for path, want := range map[string]string{"shop/money.py": test.money, "shop/cart.py": test.cart} {
				if got, _ := os.ReadFile(filepath.Join(dir, path)); string(got) != want {
					t.Errorf("%s is\n%s", path, got)
				}
			}
		})
	}
}

func TestRewriteSeveralDefinitionsOfOneName(t *testing.T) {
	const before = "class A:\n    def run(self):\n        return 1\n\nclass B:\n    def run(self):\n        return 2\n"
	files := map[string]string{"m.py": before}
	box, dir := open(t, files)
	symbols := build(t, files).Symbols("m.py")
	model := providertest.New("[2]\n```\ndef run(self):\n    return 20\n```\n[1]\n````py\ndef run(self):\n    '''\n    ```\n    '''\n    return 10\n````")
	repair := locate.Repair{Issue: "x", Suspects: []locate.Hit{{Symbol: symbols[1]}, {Symbol: symbols[0]}, {Symbol: symbols[3]}}, Workspace: box}
	if _, err := locate.Rewrite(t.Context(), agent.Runner{Provider: model}, repair); err != nil {
		t.Fatal(err)
	}
	want := strings.NewReplacer("return 1", "'''\n        ```\n        '''\n        return 10", "return 2", "return 20").Replace(before)
	if got, _ := os.ReadFile(filepath.Join(dir, "m.py")); string(got) != want {
		t.Errorf("got\n%s", got)
	}
	repair.Suspects = nil
	if _, err := locate.Rewrite(t.Context(), agent.Runner{Provider: model}, repair); !errors.Is(err, agent.ErrNoAnswer) {
		t.Errorf("without suspects: %v", err)
	}
}
