package patch_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/agentsmith/agentsmith/internal/patch"
)

func Example() {
	const text = `--- a/shop/money.py
+++ b/shop/money.py
@@ -5 +5 @@
-    return int(amount + 0.5)
+    return round(amount)
diff --git a/old.py b/new.py
`
	fmt.Println(patch.Paths(text))
	for _, f := range patch.Files(text) {
		hunks, _ := f.Hunks()
		fmt.Println(f.Path(), "changes at line", hunks[0].OldPosition)
	}
	// Output:
	// [new.py old.py shop/money.py]
	// shop/money.py changes at line 5
}

func TestPaths(t *testing.T) {
	for text, want := range map[string][]string{
		"diff --git a/x b/y b/x b/y\n":                                {"x b/y"},
		"diff --git a/old.py b/new.py\r\nrename from old.py\r\n":      {"new.py", "old.py"},
		`diff --git "a/\303\244.png" "b/\303\244.png"`:                {"ä.png"},
		"--- /dev/null\n+++ b/conftest.py\t2024\n@@ -0,0 +1 @@\n+x\n": {"conftest.py"},
		"+diff --git a/x b/x\n--- a/y\n":                              nil,
		// A damaged hunk hides no file that comes after it.
		"--- a/x\n+++ b/x\n@@ -1,9 +1,9 @@\n-x\nAnd then:\n--- a/tox.ini\n+++ b/tox.ini\n@@ -1 +1 @@\n": {"tox.ini", "x"},
	} {
		if got := patch.Paths(text); !slices.Equal(got, want) {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

func TestFilesOfADamagedPatch(t *testing.T) {
	var got []string
	for _, f := range patch.Files("--- a/old.py\n+++ /dev/null\n@@\n--- /dev/null\r\n+++ b/a b.py\t\r\n@@\n+++ i\n--- x\n+++ \"b/\\q\"") {
		got = append(got, f.Path())
	}
	if want := []string{"old.py", "a b.py", `\q`}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestHunks(t *testing.T) {
	const header = "--- a/x\n+++ b/x\n"
	for name, test := range map[string]struct {
		text string
		want int // hunks in all, or -1 for an error
	}{
		"two files":           {header + "@@ -1 +1 @@\n-a\n+b\n" + header + "@@ -1 +1 @@\n-a\n+b\n@@ -5 +5 @@\n-a\n+b\n", 3},
		"lines like a header": {header + "@@ -1,2 +1,2 @@\n--- a\n+++ b\n c\n", 1},
		"a trimmed end":       {header + "@@ -1,3 +1,3 @@\n-a\n+b", 1},
		"wrong counts":        {header + "@@ -1,9 +1,2 @@\n-a\n+b\n", -1},
	} {
		got := 0
		for _, f := range patch.Files(test.text) {
			hunks, err := f.Hunks()
			got += len(hunks)
			if err != nil {
				got = -1
			}
		}
		if got != test.want {
			t.Errorf("%s: got %d hunks, want %d", name, got, test.want)
		}
	}
}

func FuzzPatch(f *testing.F) {
	f.Add("diff --git a/x b/x\n--- a/x\n+++ \"b/x\"\n@@ -1 +1 @@\n-a\n+b\n\\ No newline at end of file\n")
	f.Add("--- \"a/\\303\"\t\n+++ \n@@ -99999999999999999999,5 +0,0 @@\n-")
	f.Fuzz(func(t *testing.T, text string) {
		if slices.Contains(patch.Paths(text), "") {
			t.Error("a path is empty")
		}
		for _, file := range patch.Files(text) {
			_, _ = file.Hunks()
		}
	})
}
