//go:build cgo

package locbench_test

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/agentsmith/agentsmith/internal/test/testenv"
)

const money = `import math


def round_half_even(amount):
    return int(amount + 0.5)


class Price:
    unit = "$"

    def __init__(self, text):
        self.text = text

    def show(self):
        # -- unit first
        return self.unit + self.text
`

const fix = `--- a/shop/money.py
+++ b/shop/money.py
@@ -4,2 +4,2 @@
 def round_half_even(amount):
-    return int(amount + 0.5)
+    return round(amount)
`

func project() fstest.MapFS {
	return fstest.MapFS{
		"shop/money.py": {Data: []byte(money)},
		"data.csv":      {Data: []byte("1,2\n")},
		"shop/mail.py":  {Data: []byte("def send(address):\n    return address\n")},
	}
}

func git(t *testing.T, dir string, args ...string) string {
	t.Helper()
	cmd := exec.Command(testenv.Program(t, "git"), append([]string{"-C", dir, "-c", "user.name=t", "-c", "user.email=t@example.com"}, args...)...)
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("git %s: %v\n%s", args, err, out)
	}
	return strings.TrimSpace(string(out))
}

// clone makes a repository whose later commit has lost the code, and returns a
// task at the commit before.
func clone(t *testing.T) (clones string, row map[string]any) {
	t.Helper()
	clones = t.TempDir()
	dir := filepath.Join(clones, "acme__shop")
	if err := os.CopyFS(dir, project()); err != nil {
		t.Fatal(err)
	}
	git(t, dir, "init", "-q")
	git(t, dir, "add", ".")
	git(t, dir, "commit", "-qm", "base")
	base := git(t, dir, "rev-parse", "HEAD")
	git(t, dir, "rm", "-q", "shop/money.py")
	git(t, dir, "commit", "-qm", "later")
	return clones, map[string]any{
		"instance_id": "acme__shop-1", "repo": "acme/shop", "base_commit": base, "patch": fix,
		"problem_statement": "round_half_even(2.5) gives 3",
	}
}

func write(t *testing.T, rows ...map[string]any) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "rows.json")
	data, _ := json.Marshal(rows)
	if err := os.WriteFile(path, data, 0o644); err != nil {
		t.Fatal(err)
	}
	return path
}
