//go:build cgo

package locbench_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/agentsmith/agentsmith/bench"
	"github.com/agentsmith/agentsmith/bench/internal/toy"
	"github.com/agentsmith/agentsmith/bench/locbench"
	"github.com/agentsmith/agentsmith/internal/records"
	"github.com/agentsmith/agentsmith/internal/test/testenv"
	"github.com/agentsmith/agentsmith/provider/providertest"
)

func load(t *testing.T, source string, o locbench.Options) bench.Suite {
	t.Helper()
	suite, err := locbench.Load(t.Context(), source, o)
	if err != nil {
		t.Fatal(err)
	}
	return suite
}

func TestScorerGivesThePublishedFigures(t *testing.T) {
	gold := testenv.Data(t, "locate/locagent-lite.jsonl")
	suite := load(t, testenv.Data(t, "swebench/lite.jsonl"), locbench.Options{Gold: gold})
	listing, _ := suite.List(t.Context(), bench.Query{})
	rows, err := records.Load(t.Context(), gold, nil)
	if err != nil {
		t.Fatal(err)
	}
	hits := map[string]float64{}
	for _, row := range rows {
		id := row.ID("instance_id")
		if !slices.ContainsFunc(listing.Tasks, func(task bench.Task) bool { return task.ID == id }) {
			continue
		}
		solution, _ := json.Marshal(map[string]any{"found_files": row.Strings("found_files"), "found_entities": row.Strings("found_entities")})
		verdict, err := suite.Grade(t.Context(), bench.Submission{TaskID: id, Solution: string(solution)})
		if err != nil {
			t.Fatal(err)
		}
		for name, hit := range verdict.Metrics {
			hits[name] += hit
		}
	}
	if len(listing.Tasks) != 274 || hits["file@5"] != 258 || hits["function@10"] != 212 {
		t.Errorf("%d tasks gave %v; want 258 and 212 of 274", len(listing.Tasks), hits)
	}
}

func TestEveryScaffold(t *testing.T) {
	clones, row := clone(t)
	suite := load(t, write(t, row), locbench.Options{Repos: clones})
	for _, scaffold := range append(locbench.Scaffolds(), locbench.Dense(nil, ""), bench.Reference(), bench.Empty()) {
		trial := toy.Trial{Suite: suite, Scaffold: scaffold, Provider: providertest.New("I wonder.", "I wonder.")}
		r, _ := trial.Run(t.Context(), bench.Job{TaskID: "acme__shop-1"})
		got := fmt.Sprint(r.Verdict.Status, " ", r.Verdict.Metrics["function@5"], " ", r.Verdict.Metrics["fallbacks"], " ", r.Requests, " ", r.Verdict.Reason)
		want, ok := map[string]string{
			"extract": "resolved 1 1 1", "rerank": "resolved 1 1 1", "extract_rerank": "resolved 1 2 2", "empty": "failed 0 0 0",
			"dense": "error 0 0 0 locate: mode dense needs an Embedder", "recorded": "error 0 0 0 scaffold recorded needs",
		}[strings.TrimSuffix(scaffold.Name, "-noschema")]
		if !ok {
			want = "resolved 1 0 0"
		}
		if !strings.HasPrefix(got, want) {
			t.Errorf("%s: got %q, want %q", scaffold.Name, got, want)
		}
	}
}

func TestAnAgentCanTakeTheSuite(t *testing.T) {
	clones, row := clone(t)
	answer := map[string]any{"files": []string{"shop/money.py"}, "symbols": []map[string]string{{"path": "shop/money.py", "name": "round_half_even"}}}
	model := providertest.New().Call("locate", map[string]string{"query": "rounding"}).
		Call("final_answer", map[string]any{"answer": "money.py"}).Call("final_answer", map[string]any{"answer": answer})
	trial := toy.Trial{Suite: load(t, write(t, row), locbench.Options{Repos: clones}), Scaffold: bench.NativeTools(), Provider: model}
	r, err := trial.Run(t.Context(), bench.Job{TaskID: "acme__shop-1"})
	if err != nil || r.Verdict.Status != bench.Resolved || !strings.Contains(r.Trajectory.Steps[0].Output, "round_half_even") {
		t.Errorf("got %+v, %v", r.Verdict, err)
	}
}

func TestGoldFromAPatch(t *testing.T) {
	clones, row := clone(t)
	const head = "diff --git a/shop/money.py b/shop/money.py\n--- a/shop/money.py\n+++ b/shop/money.py\n"
	for name, test := range map[string]struct{ patch, want string }{
		"changed line":     {fix, "round_half_even"},
		"CRLF":             {strings.ReplaceAll(fix, "\n", "\r\n"), "round_half_even"},
		"import":           {head + "@@ -1 +1,2 @@\n import math\n+import os\n", ""},
		"class attribute":  {head + "@@ -9 +9 @@\n-    unit = \"$\"\n+    unit = \"€\"\n", ""},
		"inserted inside":  {head + "@@ -14,0 +15 @@\n+        pass\n", "Price.show"},
		"appended to body": {head + "@@ -12,2 +12,3 @@\n         self.text = text\n+        self.n = 0\n \n", "Price.__init__"},
		"new method":       {head + "@@ -12,2 +12,5 @@\n         self.text = text\n+\n+    def n(self):\n+        pass\n \n", ""},
		"new decorator":    {head + "@@ -13,2 +13,3 @@\n \n+    @cached\n     def show(self):\n", "Price.show"},
		"two hunks":        {fix + "@@ -15,2 +15,1 @@\n-        # -- unit first\n         return self.unit + self.text\n", "round_half_even Price.show"},
		"and a new file":   {"--- /dev/null\n+++ b/new.py\n@@ -0,0 +1 @@\n+x = 1\n" + fix, "round_half_even"},
	} {
		row["patch"] = test.patch
		problem, err := load(t, write(t, row), locbench.Options{Repos: clones}).Prepare(t.Context(), bench.Setup{TaskID: "acme__shop-1"})
		var gold map[string][]string
		if err != nil || json.Unmarshal([]byte(problem.Reference), &gold) != nil {
			t.Fatal(name, err)
		}
		got := strings.ReplaceAll(strings.Join(gold["found_entities"], " "), "shop/money.py:", "")
		if got != test.want || !slices.Equal(gold["found_files"], []string{"shop/money.py"}) {
			t.Errorf("%s: gold = %v, want %q", name, gold, test.want)
		}
	}
}

func TestLocBenchRows(t *testing.T) {
	_, row := clone(t)
	row["edit_functions"] = []string{"a.py:A.__init__", "a.py:f", "b.py:g"}
	suite := load(t, write(t, row), locbench.Options{})
	for solution, want := range map[string]string{
		`{"found_files": ["b.py", "x", "x", "a.py"], "found_entities": ["x", "x", "x", "a.py:A", "a.py:f", "b.py:g"]}`: "resolved map[file@1:1 file@3:0 file@5:1 function@10:1 function@5:0]",
		`{"found_files": ["a.py", "a.py"], "found_entities": ["a.py:A", "a.py:A.__init__", "a.py:f"]}`:                 "failed map[file@1:1 file@3:0 file@5:0 function@10:0 function@5:0]",
	} {
		v, err := suite.Grade(t.Context(), bench.Submission{TaskID: "acme__shop-1", Solution: solution})
		if got := fmt.Sprint(v.Status, " ", v.Metrics); err != nil || got != want {
			t.Errorf("got %s, %v; want %s", got, err, want)
		}
	}
}

func TestACloneThatLacksAFile(t *testing.T) {
	for name, fatal := range map[string]bool{"data.csv": false, "shop/mail.py": true} {
		clones, row := clone(t)
		dir := filepath.Join(clones, "acme__shop")
		id := git(t, dir, "rev-parse", "HEAD:"+name)
		if err := os.Remove(filepath.Join(dir, ".git", "objects", id[:2], id[2:])); err != nil {
			t.Fatal(err)
		}
		_, err := load(t, write(t, row), locbench.Options{Repos: clones}).Prepare(t.Context(), bench.Setup{TaskID: "acme__shop-1"})
		if (err != nil) != fatal {
			t.Errorf("without %s: %v", name, err)
		}
	}
}

func TestBadData(t *testing.T) {
	clones, good := clone(t)
	for _, test := range []struct {
		field string
		value any
		want  string
	}{
		{"repo", "../../etc", `"repo"`}, {"base_commit", "--help", `"base_commit"`}, {"patch", nil, `"patch"`},
		{"problem_statement", " ", `"problem_statement"`}, {"edit_functions", []string{"f"}, "PATH:NAME"},
		{"patch", strings.Replace(fix, "-4,2", "-4,20", 1), "patch of shop/money.py cannot be read"},
		{"repo", "acme/other", "git clone --bare"}, {"base_commit", "abcdef12", "reading commit abcdef12"},
	} {
		row := maps.Clone(good)
		row[test.field] = test.value
		suite, err := locbench.Load(t.Context(), write(t, row), locbench.Options{Repos: clones})
		if err == nil {
			_, err = suite.Prepare(t.Context(), bench.Setup{TaskID: "acme__shop-1"})
		}
		if err == nil || !strings.Contains(err.Error(), test.want) {
			t.Errorf("%s = %v: got %v, want %q", test.field, test.value, err, test.want)
		}
	}
	if _, err := locbench.Load(t.Context(), write(t, good, good), locbench.Options{}); err == nil || !strings.Contains(err.Error(), "repeats") {
		t.Errorf("a repeated id gave %v", err)
	}
}
