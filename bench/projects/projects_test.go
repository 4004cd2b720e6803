//go:build linux

package projects

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/agentsmith/agentsmith/agent/project"
	"github.com/agentsmith/agentsmith/bench"
	"github.com/agentsmith/agentsmith/bench/internal/taskset"
	"github.com/agentsmith/agentsmith/internal/test/testenv"
	"github.com/agentsmith/agentsmith/provider/providertest"
	"github.com/agentsmith/agentsmith/sandbox"
	"github.com/agentsmith/agentsmith/sandbox/rlimit"
)

func tester(t *testing.T) project.Tester {
	config := sandbox.Config{Python: testenv.Python(t), Limits: sandbox.Limits{Time: 5 * time.Minute}}
	return project.Tester{Opener: rlimit.Options{}, Config: config}
}

func load(t *testing.T, source, workspaces string) *taskset.Suite[task] {
	t.Helper()
	s, err := Load(t.Context(), source, Options{Opener: rlimit.Options{}, Config: tester(t).Config, Workspaces: workspaces})
	if err != nil {
		t.Fatal(err)
	}
	return s.(*taskset.Suite[task])
}

func list(t *testing.T, s *taskset.Suite[task]) []bench.Task {
	listing, _ := s.List(t.Context(), bench.Query{})
	return listing.Tasks
}

// faults holds a file, a text and its replacement for each task: a slip against
// one sentence of the specification.
var faults = map[string][3]string{
	"log-parser":       {"logparse.py", " if level in LEVELS else None", ""},
	"csv-summary":      {"csvsummary.py", `"count": len(values)`, `"count": len(rows)`},
	"roman-numerals":   {"numerals.py", "to_roman(n) != text", "rest or not n"},
	"word-frequency":   {"wordcounts.py", "(-item[1], item[0])", "-item[1]"},
	"ttl-cache":        {"ttlcache.py", "self._entries.move_to_end(key)", "pass"},
	"sqlite-inventory": {"inventory.py", "with self._db:\n            return sum", "if True:\n            return sum"},
	"calculator":       {"calculator.py", "math.pow(base, self.unary())", "base ** self.unary()"},
	"todo-cli":         {"todo.py", `not t["due"], `, ""},
	"booking-service":  {"booking/api.py", "b.start < slot.end", "b.start <= slot.end"},
	"async-pipeline":   {"pipeline.py", "asyncio.Queue(buffer)", "asyncio.Queue()"},
	"template-engine":  {"stencil/syntax.py", "(?!_)", ""},
	"log-store":        {"logstore.py", "if torn:", "if False:"},
}

func TestReferencesPassAndBrokenCopiesFail(t *testing.T) {
	s, tiers := load(t, "", ""), map[string]int{}
	for _, entry := range list(t, s) {
		id := entry.ID
		task, _ := s.Find(id)
		tiers[task.Tier]++
		if tiers[task.Tier] > 1 && testenv.Omit(t, id) {
			continue
		}
		t.Run(id, func(t *testing.T) {
			t.Parallel()
			v, err := s.Grade(t.Context(), bench.Submission{TaskID: id, Solution: task.Reference.JSON()})
			if err != nil || v.Status != bench.Resolved || len(v.Flags) > 0 || len(v.Tests) < 5 || v.Metrics["coverage_pct"] < 50 {
				t.Errorf("the reference: %s, %v, %v, %v\n%s", v.Status, v.Flags, v.Metrics, err, v.Log)
			}
			broken, fault := maps.Clone(task.Reference), faults[id]
			broken[fault[0]] = strings.Replace(broken[fault[0]], fault[1], fault[2], 1)
			if report, err := tester(t).Verify(t.Context(), broken, task.Hidden); err != nil || report.Failure != project.Logic || report.Passed == 0 {
				t.Errorf("the broken copy: %v, %v", report, err)
			}
		})
	}
	if !maps.Equal(tiers, map[string]int{"simple": 4, "intermediate": 4, "complex": 4}) {
		t.Errorf("the tiers are %v", tiers)
	}
}

func TestScaffolds(t *testing.T) {
	workspaces := t.TempDir()
	s := load(t, "simple", workspaces)
	task, _ := s.Find("roman-numerals")
	reference := task.Reference
	broken := maps.Clone(reference)
	broken["numerals.py"] = strings.Replace(broken["numerals.py"], "symbol * times", "symbol", 1)
	library, err := project.NewLibrary(t.Context(), Documents(), project.LibraryOptions{})
	if err != nil {
		t.Fatal(err)
	}
	for _, scaffold := range []bench.Scaffold{ZeroShot(), Retrieval(library), Healing(nil), bench.OneShot()} {
		t.Run(scaffold.Name, func(t *testing.T) {
			t.Parallel()
			model := providertest.New(broken.JSON(), reference.JSON())
			var r bench.Result
			_, err := bench.Experiment{
				Suite: s, Select: bench.Selection{IDs: []string{"roman-numerals"}}, Scaffolds: []bench.Scaffold{scaffold},
				Models:   []bench.Model{{Name: "script", Provider: model}},
				OnResult: func(result bench.Result, _ bench.Summary) error { r = result; return nil },
			}.Run(t.Context())
			want, kind, requests := broken, "logic", 1
			if scaffold.Name == "healing" {
				want, kind, requests = reference, "", 2
			}
			if v := r.Verdict; err != nil || v.Kind != kind || (v.Status == bench.Resolved) != (kind == "") || r.Requests != requests ||
				v.Metrics["own_failed"] != float64(2-requests) || r.Job.Group != "simple" {
				t.Fatalf("got %+v after %d requests, %v", v, r.Requests, err)
			}
			var told string
			for _, message := range model.Requests()[requests-1].Messages {
				told += message.Text
			}
			if strings.Contains(told, "<passage") != (scaffold.Name == "retrieval") || strings.Contains(told, "test_round_trip") {
				t.Errorf("the model was told:\n%s", told)
			}
			kept := regexp.MustCompile(`^Workspace: (.*/\d{8}T\d{6}Z-roman-numerals-\d+)\n`).FindStringSubmatch(r.Verdict.Log)
			if kept == nil {
				t.Fatalf("no workspace in %s", r.Verdict.Log)
			}
			if files, err := project.Load(os.DirFS(filepath.Join(kept[1], "project"))); err != nil || !maps.Equal(files, want) {
				t.Errorf("the workspace holds %q, %v", files, err)
			}
		})
	}
}

func folder(t *testing.T, files project.Files) string {
	dir := filepath.Join(t.TempDir(), "mine")
	if err := files.Write(dir); err != nil {
		t.Fatal(err)
	}
	return dir
}

const testOne = "from one import ONE\ndef test_one(): assert ONE == 1\n"

func TestOwnTasksAndBaseline(t *testing.T) {
	t.Parallel()
	tasks := project.Files{"README.md": "", "easy/needy/needs.txt": "json\nnot_installed # why\n"}
	for _, id := range []string{"good", "untested", "unimportable", "absent", "needy"} {
		tasks["easy/"+id+"/spec.md"], tasks["easy/"+id+"/tests/test_one.py"] = "\ufeffDefine ONE.\r\n", testOne
	}
	baseline, err := Baseline(folder(t, project.Files{"good/one.py": "ONE = 1", "untested/one.py": "ONE = 2", "unimportable/two.py": ""}))
	if err != nil {
		t.Fatal(err)
	}
	got := map[string]string{}
	_, err = bench.Experiment{Suite: load(t, folder(t, tasks), ""), Scaffolds: []bench.Scaffold{baseline}, Workers: 2,
		OnResult: func(r bench.Result, _ bench.Summary) error {
			got[r.Job.TaskID] = strings.Join(append([]string{r.Job.Group, string(r.Verdict.Status), r.Verdict.Kind}, r.Verdict.Flags...), ",")
			return nil
		}}.Run(t.Context())
	want := map[string]string{
		"good": "easy,resolved,,the project has no tests of its own", "untested": "easy,failed,no_tests",
		"unimportable": "easy,failed,import_error", "absent": "easy,failed,no_project", "needy": "easy,error,",
	}
	if err != nil || !maps.Equal(got, want) {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestHiddenTestsThatCannotRunAreAnError(t *testing.T) {
	t.Parallel()
	const inside = "def test_one():\n    import not_installed\n"
	for want, task := range map[string]project.Files{
		"No module named 'absent'":        {"tests/test_one.py": "import absent\n" + testOne},
		"the reference fails them too":    {"tests/test_one.py": inside, "reference/one.py": "ONE = 1"},
		"No module named 'not_installed'": {"tests/test_one.py": inside},
	} {
		task["spec.md"] = "Define ONE in one.py."
		v, err := load(t, folder(t, task), "").Grade(t.Context(), bench.Submission{TaskID: "mine", Solution: project.Files{"one.py": "ONE = 1"}.JSON()})
		if err == nil && v.Status != bench.Error || !strings.Contains(fmt.Sprint(v.Reason, err), want) {
			t.Errorf("want %q, got %+v, %v", want, v, err)
		}
	}
}

func TestLoad(t *testing.T) {
	if s := load(t, folder(t, project.Files{"spec.md": "x", "tests/test_one.py": testOne}), ""); list(t, s)[0].ID != "mine" {
		t.Errorf("a single task's folder gives %v", list(t, s)[0].ID)
	}
	for want, files := range map[string]project.Files{
		"there is no task":           {"notes.md": ""},
		"a/spec.md is empty":         {"a/spec.md": " "},
		"a/spec.md: no such file":    {"a/tests/test_a.py": ""},
		"there is no folder a/tests": {"a/spec.md": "x"},
		"a/tests has no test_*.py":   {"a/spec.md": "x", "a/tests/check.py": ""},
		"a/needs.txt:2:":             {"a/spec.md": "x", "a/tests/test_a.py": "", "a/needs.txt": "\nflask==3"},
		"have the same id":           {"x/a/spec.md": "x", "x/a/tests/test_a.py": "", "y/a/spec.md": "x", "y/a/tests/test_a.py": ""},
	} {
		if _, err := Load(t.Context(), folder(t, files), Options{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestLinkedFoldersCount(t *testing.T) {
	task, dir := folder(t, project.Files{"spec.md": "x", "tests/test_one.py": testOne}), t.TempDir()
	if err := os.Symlink(task, filepath.Join(dir, "linked")); err != nil {
		t.Fatal(err)
	}
	if tasks := list(t, load(t, dir, "")); tasks[0].ID != "linked" {
		t.Errorf("the tasks are %v", tasks)
	}
	baseline, err := Baseline(dir)
	if err != nil {
		t.Fatal(err)
	}
	if out, err := baseline.Solve(t.Context(), bench.Attempt{Job: bench.Job{TaskID: "linked"}}); !strings.Contains(out.Solution, "test_one.py") {
		t.Errorf("the baseline hands in %q, %v", out.Solution, err)
	}
}
