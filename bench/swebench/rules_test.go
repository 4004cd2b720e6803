package swebench_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/agentsmith/agentsmith/bench"
	"github.com/agentsmith/agentsmith/bench/swebench"
	"github.com/agentsmith/agentsmith/internal/test/testenv"
	"github.com/agentsmith/agentsmith/sandbox"
)

func pytestRow() row {
	return row{
		"instance_id": "pydata__xarray-1", "repo": "pydata/xarray", "version": 0.12, "base_commit": "abcdef0", "problem_statement": "A bug.",
		"test_patch": "x", "FAIL_TO_PASS": []string{"t.py::new"}, "PASS_TO_PASS": []string{"t.py::old[a"},
	}
}

func marked(output string) string {
	return "+ : '>>>>> Start Test Output'\n" + output + "\n+ : '>>>>> End Test Output'\n"
}

func TestRules(t *testing.T) {
	v4 := load(t, swebench.Options{}, pytestRow())
	v5 := load(t, swebench.Options{}, pytestRow().with(row{"eval_script": "true", "log_parser": "parse_log_pytest_v2"}))
	const old, fixed = "PASSED t.py::old[a b]\n", "PASSED t.py::new\n"
	for _, c := range []struct{ name, log, v4, v5 string }{
		{"pass", marked(old + fixed), "resolved", "resolved"},
		{"xfail", marked(old + "XFAIL t.py::new"), "resolved expected_failures", "resolved expected_failures"},
		{"target skipped", marked(old + "SKIPPED t.py::new"), "resolved skipped_tests", "failed tests_failed"},
		{"other skipped", marked(fixed + "SKIPPED t.py::old[a b]"), "resolved skipped_tests", "resolved skipped_tests"},
		{"error", marked(old + "ERROR t.py::new"), "failed tests_failed", "failed tests_failed"},
		{"missing", marked(old), "failed tests_failed", "failed tests_failed"},
		{"nothing collected", marked("ERROR t.py"), "failed no_tests_ran", "failed no_tests_ran"},
		{"shared id", marked(fixed + "FAILED t.py::old[a c] - no\n" + old), "failed tests_failed", "failed tests_failed"},
		{"unlisted failure", marked(old+fixed+"FAILED t.py::other") + ">>>>> Test Exit Code: 1", "resolved", "resolved"},
		{"exit status", marked(old+fixed) + ">>>>> Test Exit Code: 1", "resolved exit_status", "failed tests_failed exit_status"},
		{"harness broke", ">>>>> Tests Errored", "error environment", "error environment"},
		{"a patch says that the harness broke", marked(old + ">>>>> Tests Errored"), "failed tests_failed", "failed tests_failed"},
		{"outside the marks", old + fixed + marked(""), "resolved", "resolved"},
		{"CRLF", strings.ReplaceAll(marked(old+fixed), "\n", "\r\n"), "resolved", "resolved"},
		{"no marks", old + fixed, "error environment", "error environment"},
		{"cut short", ">>>>> Start Test Output\n" + old + fixed, "failed killed", "failed killed"},
		{"timeout", ">>>>> Start Test Output\n\nTimeout error: 1800 seconds exceeded.", "failed timeout", "failed timeout"},
		{"not applied", ">>>>> Patch Apply Failed", "failed patch_failed", "failed patch_failed"},
	} {
		t.Run(c.name, func(t *testing.T) {
			log := bench.TestLog{TaskID: "pydata__xarray-1", Text: c.log}
			a, b := must(v4.GradeLog(t.Context(), log)), must(v5.GradeLog(t.Context(), log))
			expect(t, a, c.v4)
			if expect(t, b, c.v5); a.Rules != "v4.1" || b.Rules != "v5" {
				t.Errorf("rules %q and %q", a.Rules, b.Rules)
			}
		})
	}
}

func TestLoadPublicData(t *testing.T) {
	list := func(name string) bench.Listing {
		suite := must(swebench.Load(t.Context(), testenv.Data(t, "swebench/"+name), swebench.Options{}))
		return must(suite.List(t.Context(), bench.Query{}))
	}
	lines, parquet, live := list("lite.jsonl"), list("lite.parquet"), list("live-format.jsonl")
	if len(lines.Tasks) != 300 || lines.DataHash != parquet.DataHash || lines.Tasks[0].Group != "astropy/astropy" || lines.Variant != "classic" {
		t.Errorf("Lite: %d tasks, %s, hashes %s and %s", len(lines.Tasks), lines.Variant, lines.DataHash, parquet.DataHash)
	}
	if len(live.Tasks) != 3 || live.Variant != "live" {
		t.Errorf("Live: %d tasks, %s", len(live.Tasks), live.Variant)
	}
}

func TestLoadFaults(t *testing.T) {
	good := pytestRow()
	for want, bad := range map[string]row{
		`"instance_id" repeats`:                    good,
		`"instance_id" must consist of`:            good.with(row{"instance_id": "../x"}),
		`"problem_statement" is empty`:             good.with(row{"problem_statement": " "}),
		`"repo" must be owner/name`:                good.with(row{"repo": "../../etc"}),
		`"base_commit" must be a commit's hash`:    good.with(row{"base_commit": "--upload-pack=x"}),
		`"test_patch" is missing`:                  good.with(row{"test_patch": nil}),
		`"FAIL_TO_PASS" must be a list of strings`: good.with(row{"FAIL_TO_PASS": "[oops"}),
		`"FAIL_TO_PASS" is empty`:                  good.with(row{"FAIL_TO_PASS": "[]", "PASS_TO_PASS": "[]"}),
		`"test_cmds" is empty`:                     good.with(row{"test_cmds": []string{}}),
		`"eval_type" must be`:                      good.with(row{"eval_script": "true", "eval_type": "other"}),
		`"eval_script" is missing`:                 {"instance_id": "a", "problem_statement": "b", "docker_image": "c"},
		`"docker_image" is missing`:                {"instance_id": "a", "problem_statement": "b", "eval_script": "c"},
	} {
		_, err := swebench.Load(t.Context(), writeRows(t, good, bad), swebench.Options{})
		if err == nil || !strings.Contains(err.Error(), "tasks.jsonl:2: field "+want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

// A registry pulls whatever image is opened, and then fails to start it.
type registry struct{ images []string }

func (r *registry) Open(_ context.Context, c sandbox.Config) (sandbox.Sandbox, error) {
	if !slices.Contains(r.images, c.Image) {
		r.images = append(r.images, c.Image)
	}
	return nil, fmt.Errorf("pulled %s", c.Image)
}

func (r *registry) Has(_ context.Context, image string) (bool, error) {
	return slices.Contains(r.images, image), nil
}

func (r *registry) Remove(_ context.Context, image string) error {
	r.images = slices.DeleteFunc(r.images, func(name string) bool { return name == image })
	return nil
}

func TestReleaseRemovesOnlyWhatWasPulled(t *testing.T) {
	store := &registry{images: []string{"mine"}}
	named := func(id string, fields row) row { return pytestRow().with(fields).with(row{"instance_id": id}) }
	suite := load(t, swebench.Options{Opener: store, RemoveImages: true},
		named("Big__Name-1", nil), named("b__b-2", row{"test_cmds": []string{"true"}}),
		named("c", row{"image": "mine"}), named("d", row{"image": "shared"}), named("e", row{"image": "shared"}))
	tasks := must(suite.List(t.Context(), bench.Query{})).Tasks
	for _, task := range slices.Concat(tasks, tasks) {
		if _, err := suite.Prepare(t.Context(), bench.Setup{TaskID: task.ID}); err == nil {
			t.Fatal("a sandbox opened")
		}
	}
	const live = "starryzhang/sweb.eval.x86_64.b_1776_b-2:latest"
	for i, want := range []string{"mine swebench/sweb.eval.x86_64.big_1776_name-1:latest " + live + " shared",
		"mine " + live + " shared", "mine shared", "mine shared", "mine shared", "mine"} {
		if i > 0 {
			if err := tasks[i-1].Release(t.Context()); err != nil {
				t.Fatal(err)
			}
		}
		if got := strings.Join(store.images, " "); got != want {
			t.Errorf("after %d releases: %s, want %s", i, got, want)
		}
	}
}
