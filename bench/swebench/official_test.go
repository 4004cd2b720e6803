//go:build official

// These tests compare the suite with the official swebench package. They need
// AGENTSMITH_SWEBENCH_V4 and AGENTSMITH_SWEBENCH_V5, each an interpreter with
// that version installed.

package swebench_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/agentsmith/agentsmith/bench"
	"github.com/agentsmith/agentsmith/bench/swebench"
	"github.com/agentsmith/agentsmith/bench/swebench/internal/harness"
	"github.com/agentsmith/agentsmith/internal/test/testenv"
)

func official[T any](t *testing.T, version string, args ...string) (answer T) {
	t.Helper()
	python := testenv.Var(t, "AGENTSMITH_SWEBENCH_"+version, "a Python with the swebench package")
	cmd := exec.CommandContext(t.Context(), python, append([]string{"-B", "testdata/official.py"}, args...)...)
	cmd.Stderr = os.Stderr
	if err := json.Unmarshal(must(cmd.Output()), &answer); err != nil {
		t.Fatal(err)
	}
	return answer
}

func TestOfficialRecipes(t *testing.T) {
	all := official[[]struct {
		Repo, Version, Test, Parser string
		Setup                       []string
	}](t, "V4", "recipes")
	for _, want := range all {
		got, _ := harness.Lookup(want.Repo, want.Version)
		form := harness.FormNamed(want.Parser)
		for _, entry := range got.Env {
			got.Setup = append(got.Setup, "export "+entry)
		}
		slices.Sort(got.Setup)
		if slices.Sort(want.Setup); got.Test != want.Test || got.Form != form || !slices.Equal(got.Setup, want.Setup) {
			t.Errorf("got %+v, want %+v", got, want)
		}
	}
	t.Logf("%d versions", len(all))
}

func TestOfficialCommands(t *testing.T) {
	for _, name := range []string{"swebench/lite.jsonl", "swebench/logs/tasks.jsonl"} {
		rows := official[[]row](t, "V4", "scripts", testenv.Data(t, name))
		for _, r := range rows {
			recipe, _ := harness.Lookup(r["repo"].(string), r["version"].(string))
			command := recipe.Command(harness.TestFiles(r["test_patch"].(string)))
			script := harness.ParseScript(r["eval_script"].(string))
			if !slices.Contains(script, command) {
				t.Errorf("%s: the official script does not run %s", r["instance_id"], command)
			}
			if script.Commit() != r["base_commit"] || script.TestPatch() != r["test_patch"].(string)+"\n" {
				t.Errorf("%s: the official script is misread", r["instance_id"])
			}
		}
		t.Logf("%s: %d rows", name, len(rows))
	}
}

func TestOfficialReadsPredictions(t *testing.T) {
	const patch = "diff --git a/ä b/ä\r\n+\t<\u2028>\n"
	var lines strings.Builder
	result := bench.Result{Job: bench.Job{Suite: "swebench", TaskID: stockID, Model: "m", Scaffold: "codeact"}, Solution: patch}
	must(bench.Export(&lines, bench.FormatPredictions, func(yield func(bench.Result, error) bool) { yield(result, nil) }))
	file := write(t, filepath.Join(t.TempDir(), "predictions.jsonl"), lines.String())
	for _, version := range []string{"V4", "V5"} {
		got := official[[]row](t, version, "predictions", file)
		if len(got) != 1 || got[0]["instance_id"] != stockID || got[0]["model_patch"] != patch || got[0]["model_name_or_path"] != "m+codeact" {
			t.Errorf("%s read %q", version, got)
		}
	}
}

// TestOfficialVerdicts grades each real log, and damaged copies of it, by both
// versions' rules.
func TestOfficialVerdicts(t *testing.T) {
	logs, dir := testenv.Data(t, "swebench/logs"), t.TempDir()
	classic := filepath.Join(logs, "tasks.jsonl")
	rows, random := official[[]row](t, "V4", "scripts", classic), rand.New(rand.NewPCG(1, 2))
	for _, r := range rows {
		id := r["instance_id"].(string)
		log := string(must(os.ReadFile(filepath.Join(logs, id, "test_output.txt"))))
		for i := range 10 {
			write(t, filepath.Join(dir, id, fmt.Sprint(i, ".txt")), damage(random, log, i))
		}
	}
	for version, tasks := range map[string]string{"V4": classic, "V5": writeRows(t, rows...)} {
		suite := must(swebench.Load(t.Context(), tasks, swebench.Options{}))
		reports, resolved := official[map[string]report](t, version, "reports", tasks, dir), 0
		for name, want := range reports {
			v := must(suite.GradeLog(t.Context(), bench.TestLog{TaskID: filepath.Dir(name), Text: string(must(os.ReadFile(filepath.Join(dir, name))))}))
			if want.check(t, version+" "+name, v); v.Status == bench.Resolved {
				resolved++
			}
		}
		t.Logf("%s: %d logs, %d resolved", version, len(reports), resolved)
	}
}

var passMark = regexp.MustCompile(`^PASSED| \.\.\. ok$| ok$`)

// damage changes the status of a few tests. Copy 0 is left as it is.
func damage(random *rand.Rand, log string, copy int) string {
	switch copy {
	case 0:
		return log
	case 1:
		return log + fmt.Sprintf(">>>>> Test Exit Code: %d\n", random.IntN(2))
	case 2:
		return log[:len(log)-random.IntN(len(log)/3)]
	}
	others := map[string][]string{
		"PASSED":  {"FAILED", "ERROR", "SKIPPED", "XFAIL", "XPASS", "\x1b[32mPASSED\x1b[0m", "x\rPASSED", "PASSED:"},
		" ... ok": {" ... FAIL", " ... ERROR", " ... skipped 'why'", " ... expected failure", " ... noise\nmore\nok", " ... ", " ... ok\r"},
		" ok":     {" F", " E", " f", " X", " s", " ok   [OK]"},
	}
	lines, odds := strings.Split(log, "\n"), []int{5, 40, 200}[copy%3]
	for i, line := range lines {
		// Where tests share a cut id, any failure counts here, and officially the last.
		if w := strings.Fields(line); len(w) > 1 && strings.Count(w[1], "[") > strings.Count(w[1], "]") || random.IntN(odds) > 0 {
			continue
		}
		lines[i] = passMark.ReplaceAllStringFunc(line, func(mark string) string { return others[mark][random.IntN(len(others[mark]))] })
	}
	return strings.Join(lines, "\n")
}
