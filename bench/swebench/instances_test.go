//go:build instances && linux

// These tests run six real instances. They need AGENTSMITH_SWEBENCH_REPOS, a
// directory of clones, and AGENTSMITH_SWEBENCH_ENVS, one that holds a virtualenv
// named for each instance. docs/swebench.md lists their packages.

package swebench_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/agentsmith/agentsmith/bench"
	"github.com/agentsmith/agentsmith/bench/internal/toy"
	"github.com/agentsmith/agentsmith/bench/swebench"
	"github.com/agentsmith/agentsmith/internal/test/testbox"
	"github.com/agentsmith/agentsmith/internal/test/testenv"
	"github.com/agentsmith/agentsmith/sandbox"
	"github.com/agentsmith/agentsmith/sandbox/rlimit"
)

func TestInstancesInCheckouts(t *testing.T) {
	suite := must(swebench.Load(t.Context(), testenv.Data(t, "swebench/runnable.jsonl"), swebench.Options{
		Opener: rlimit.Options{}, Repos: testenv.Var(t, "AGENTSMITH_SWEBENCH_REPOS", "clones"),
		Config: sandbox.Config{Python: filepath.Join(testenv.Var(t, "AGENTSMITH_SWEBENCH_ENVS", "virtualenvs"), "{id}/bin/python")},
	}))
	for _, id := range []string{"pallets__flask-5014", "pytest-dev__pytest-7432", "django__django-11099", "django__django-15851",
		"sympy__sympy-14711", "sympy__sympy-20590"} {
		t.Run(id, func(t *testing.T) { checkInstance(t, suite, id) })
	}
}

// AGENTSMITH_SWEBENCH_ROOTS holds a directory for each instance, with what its
// official image would add to a base system: /testbed and /opt/miniconda3.
func TestInstancesInContainerd(t *testing.T) {
	box, roots := testbox.Containerd(t), testenv.Var(t, "AGENTSMITH_SWEBENCH_ROOTS", "the images' files")
	suite := must(swebench.Load(t.Context(), testenv.Data(t, "swebench/runnable.jsonl"), swebench.Options{Opener: box.Opener}))
	for _, entry := range must(os.ReadDir(roots)) {
		id := entry.Name()
		t.Run(id, func(t *testing.T) {
			name := "docker.io/swebench/sweb.eval.x86_64." + strings.ReplaceAll(id, "__", "_1776_") + ":latest"
			box.DeriveAs(t, name, os.DirFS(filepath.Join(roots, id)), imagePath)
			checkInstance(t, suite, id, turn{`print(run_command("which python; git rev-list --count --all --reflog --not HEAD"))`,
				[]string{"/opt/miniconda3/envs/testbed/bin/python\n0\n"}})
		})
	}
}

// checkInstance grades the gold patch, no patch, and the work of a scripted
// model that makes the gold patch's edits through the tools.
func checkInstance(t *testing.T, suite *swebench.Suite, id string, first ...turn) {
	control, err := toy.Trial{Suite: suite, Scaffold: bench.Reference()}.Run(t.Context(), bench.Job{TaskID: id})
	if err != nil || control.Verdict.Status != bench.Resolved {
		t.Fatalf("gold: %s, %v\n%s", control.Verdict.Status, err, control.Verdict.Log)
	}
	empty := grade(t, suite, id, "")
	expect(t, empty, "failed empty_patch")
	result := play(t, suite, id, append(first, turnsFor(control.Solution)...)...)
	if result.Verdict.Status != bench.Resolved {
		t.Errorf("scripted: %s\n%s", result.Verdict.Reason, result.Verdict.Log)
	}
	steps := result.Trajectory.Steps
	tested := steps[len(steps)-2].Observation()
	t.Logf("%d tests; %s\nrun_tests: %.40s ... %s", len(control.Verdict.Tests), empty.Reason, tested, tested[strings.LastIndex(tested, "["):])
}

// turnsFor returns steps that find, read and make each hunk of patch, then test.
func turnsFor(patch string) (turns []turn) {
	literal := func(text string) []byte { return must(json.Marshal(text)) }
	for _, file := range strings.Split(patch, "\n+++ b/")[1:] {
		file, _, _ = strings.Cut(file, "diff --git ")
		name, hunks, _ := strings.Cut(file, "\n")
		for _, hunk := range regexp.MustCompile(`(?m)^@@ .*\n`).Split(hunks, -1)[1:] {
			var before, after, longest string
			for line := range strings.Lines(hunk) {
				if line[0] != '+' {
					if before += line[1:]; len(strings.TrimSpace(line[1:])) > len(longest) {
						longest = strings.TrimSpace(line[1:])
					}
				}
				if line[0] != '-' {
					after += line[1:]
				}
			}
			turns = append(turns,
				turn{fmt.Sprintf("hits = search_code(%s, '*.py')\nprint(hits)", literal(regexp.QuoteMeta(longest))), []string{name + ":"}},
				turn{fmt.Sprintf("n = int(hits.split(%s)[1].split()[0])\nprint(read_file(%s, n, n + 9))", literal(name+":"), literal(name)), []string{longest}},
				turn{code: fmt.Sprintf("print(edit_file(%s, %s, %s))", literal(name), literal(before), literal(after))})
		}
	}
	return append(turns, turn{"print(run_tests())", []string{"nearest to your changes"}}, turn{code: `final_answer("Fixed.")`})
}
