package output

import (
	"errors"
	"fmt"
	"maps"
	"strings"
	"testing"

	"github.com/agentsmith/agentsmith/internal/test/testrepo"
)

// solutions writes a line for each word, such as "1:resolved". One that ends in
// "-" has no solution.
func solutions(words string) (text string) {
	for word := range strings.FieldsSeq(words) {
		word, empty := strings.CutSuffix(word, "-")
		task, status, _ := strings.Cut(word, ":")
		text += fmt.Sprintf(`{"task_id":%q,"solution":%q,"verdict":{"status":%q}}`+"\n", task, map[bool]string{false: "code"}[empty], status)
	}
	return text
}

func TestOutputIsNeverReplacedWithLess(t *testing.T) {
	two := solutions("1:resolved 2:failed")
	for _, c := range []struct {
		name, earlier, now string
		partial, replaces  bool
	}{
		{"a rejected key", two, solutions("1:error-"), false, false},
		{"no answers", two, solutions("1:failed- 2:failed-"), false, false},
		{"fewer tasks", two, solutions("2:resolved"), false, false},
		{"an interruption", two, solutions("1:resolved 2:error"), false, false},
		{"fewer resolved", two, solutions("1:failed 2:failed"), false, false},
		{"as many resolved", two, solutions("1:failed 2:resolved"), false, true},
		{"more tasks", two, solutions("1:resolved 2:failed 3:error-"), false, true},
		{"another task", solutions("1:resolved"), solutions("7:skipped"), false, true},
		{"another task, failed", solutions("1:resolved"), solutions("7:failed"), false, false},
		{"after errors", solutions("1:error- 2:error-"), solutions("1:error-"), false, true},
		{"empty predictions", `{"model_patch":"diff"}`, `{"model_patch":""}`, false, false},
		{"verdicts", `{"status":"resolved"}`, `{"status":"failed"}`, false, true},
		{"no verdicts", `{"status":"failed"}`, `{"status":"error"}`, false, false},
		{"an accepted patch", "diff 1", "diff 2", false, true},
		{"half a patch", "diff 1", "diff 2", true, false},
		{"the same half", "diff 1", "diff 1", true, true},
		{"an empty file", "", "diff 2", true, true},
	} {
		dir := t.TempDir()
		testrepo.Files{"out.jsonl": c.earlier}.Write(t, dir)
		output := File{Path: dir + "/out.jsonl", Partial: c.partial}
		for line := range strings.Lines(c.now) {
			if err := output.Add([]byte(line)); err != nil {
				t.Fatal(err)
			}
		}
		want := testrepo.Files{"out.jsonl": c.earlier, "out.1.jsonl": c.now}
		if got := testrepo.Read(t, dir); c.earlier != "" && !maps.Equal(got, want) {
			t.Errorf("%s: a kill would leave %q", c.name, got)
		}
		if c.replaces {
			want = testrepo.Files{"out.jsonl": c.now}
		}
		if err := output.Close(); err != nil || !maps.Equal(testrepo.Read(t, dir), want) {
			t.Errorf("%s: %v, %q", c.name, err, testrepo.Read(t, dir))
		}
	}
}

func TestTwoCommandsWithOneOutputAreNotMixed(t *testing.T) {
	dir := t.TempDir()
	a, b := File{Path: dir + "/out"}, File{Path: dir + "/out"}
	err := errors.Join(a.Add([]byte(solutions("1:resolved"))), b.WriteAll([]byte(solutions("2:resolved 1:resolved"))), a.WriteAll([]byte(solutions("2:resolved"))))
	if got := testrepo.Read(t, dir); err != nil || !maps.Equal(got, testrepo.Files{"out": solutions("1:resolved 2:resolved")}) {
		t.Errorf("%v, %q", err, got)
	}
}
