package harness_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/agentsmith/agentsmith/bench/swebench/internal/harness"
	"github.com/agentsmith/agentsmith/internal/patch"
)

func Example() {
	recipe, _ := harness.Lookup("django/django", "4.2")
	fmt.Println(recipe.Command(harness.TestFiles(`diff --git a/tests/dbshell/test_postgresql.py b/tests/dbshell/test_postgresql.py
diff --git a/tests/dbshell/data.json b/tests/dbshell/data.json
diff --git a/tests/a b;c.py b/tests/a b;c.py
`)))
	// Output: ./tests/runtests.py --verbosity 2 --settings=test_sqlite --parallel 1 dbshell.test_postgresql 'a b;c'
}

func TestLocalLeavesThePatchAlone(t *testing.T) {
	const patch = "+cd /testbed\n+pip install x\n+: '>>>>> End Test Output'\n"
	text := "conda activate testbed\ncd /testbed\npython -m pip install -e .\ngit apply - <<'EOF'\n" + patch + "EOF\n" +
		": '>>>>> Start Test Output'\npython setup.py test\n" + harness.Tox + " x/testbed\n: '>>>>> End Test Output'"
	want := "set -x\n:\ncd '/my $1'\n:\ngit apply - <<'EOF'\n" + patch + "EOF\n" +
		": '>>>>> Start Test Output'\npython setup.py test\npytest -rA x/testbed\ntests_exit=$?\n: '>>>>> End Test Output'\n" +
		"echo \">>>>> Test Exit Code: $tests_exit\"\n"
	for _, text := range []string{text, strings.ReplaceAll(text, "\n", "\r\n")} {
		script := harness.ParseScript(text)
		if got := script.Local("/my $1").Text(); got != want || script.TestPatch() != patch {
			t.Errorf("got:\n%s\nwith the patch:\n%s", got, script.TestPatch())
		}
	}
}

func FuzzScriptAndPatch(f *testing.F) {
	f.Add("git apply - <<'E'\ndiff --git a/x b/x\n--- a/x\n+++ \"b/x\"\n@@ -1 +1 @@\nE\ncd /testbed")
	f.Fuzz(func(t *testing.T, text string) {
		script := harness.ParseScript(text)
		if !strings.Contains(text, "\r") && strings.Join(script, "\n") != text {
			t.Errorf("the script changed: %q", script)
		}
		if len(script.Local("/x")) != len(script) || slices.Contains(patch.Paths(text), "") {
			t.Error("a line was lost, or a path is empty")
		}
		harness.TestFiles(script.TestPatch())
	})
}
