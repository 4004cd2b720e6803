//go:build linux

package external_test

import (
	"encoding/json"
	"path/filepath"
	"strings"
	"testing"

	"github.com/agentsmith/agentsmith/bench"
	"github.com/agentsmith/agentsmith/bench/external"
	"github.com/agentsmith/agentsmith/bench/internal/toy"
	"github.com/agentsmith/agentsmith/bench/swebench"
	"github.com/agentsmith/agentsmith/internal/test/testenv"
	"github.com/agentsmith/agentsmith/internal/test/testrepo"
	"github.com/agentsmith/agentsmith/provider/providertest"
	"github.com/agentsmith/agentsmith/sandbox"
	"github.com/agentsmith/agentsmith/sandbox/rlimit"
)

const submit = "echo COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT"

func TestTheRealMiniSWEAgent(t *testing.T) {
	testenv.Long(t)
	dir := testenv.Var(t, "AGENTSMITH_TEST_AGENTS", "the wheels of mini-swe-agent")
	t.Setenv("PIP_NO_INDEX", "1")
	t.Setenv("PIP_FIND_LINKS", filepath.Join(dir, "wheels"))
	t.Setenv("AGENTSMITH_CACHE", filepath.Join(dir, "cache"))
	config := sandbox.Config{Python: testenv.Python(t)}

	t.Run("repairs a checkout", func(t *testing.T) {
		// Its mini.yaml and yaml.py are not to be taken for the agent's.
		repo := testrepo.New(t, testrepo.Files{"calc.py": "def add(a, b):\n    return a - b\n", "mini.yaml": "[", "yaml.py": "raise SystemExit(3)\n"})
		const statement = "add() subtracts: $(touch hacked) {{ 7 * 7 }} 😀"
		row, _ := json.Marshal(map[string]any{
			"instance_id": "acme__calc-1", "repo": "acme/calc", "base_commit": strings.TrimSpace(testrepo.Shell(t, repo, "git rev-parse HEAD")),
			"problem_statement": statement, "patch": "", "test_cmds": []string{"pytest -rA test_calc.py"}, "log_parser": "pytest",
			"FAIL_TO_PASS": []string{"test_calc.py::test_add"}, "PASS_TO_PASS": []string{},
			"test_patch": "diff --git a/test_calc.py b/test_calc.py\nnew file mode 100644\n--- /dev/null\n+++ b/test_calc.py\n@@ -0,0 +1,2 @@\n" +
				"+from calc import add\n+def test_add(): assert add(2, 3) == 5\n",
		})
		data := t.TempDir()
		testrepo.Files{"tasks.jsonl": string(row)}.Write(t, data)
		testrepo.Shell(t, data, "git clone -q "+repo+" acme__calc")
		suite, err := swebench.Load(t.Context(), filepath.Join(data, "tasks.jsonl"), swebench.Options{Opener: rlimit.Options{}, Repos: data, Config: config})
		testenv.Check(t, err)

		model := commands("cat calc.py", "sed -i 's/a - b/a + b/' calc.py", submit)
		r, _ := toy.Trial{Suite: suite, Scaffold: external.MiniSWEAgent(), Provider: model}.Run(t.Context(), bench.Job{TaskID: "acme__calc-1", Model: "m"})
		expect(t, r, "resolved answer")
		steps := r.Trajectory.Steps
		if len(steps) != 3 || len(r.Calls) != 3 || strings.Count(r.Solution, "diff --git") != 1 {
			t.Fatalf("%d steps and %d calls gave the patch\n%s", len(steps), len(r.Calls), r.Solution)
		}
		testrepo.Contains(t, steps[0].Prompt, "Please solve this issue: "+statement)
		testrepo.Contains(t, steps[0].Observation(), `"returncode": 0`, "return a - b")
	})

	t.Run("gives up, in text and under Landlock", func(t *testing.T) {
		model := providertest.New("I would rather talk.", "And talk.", "And talk.")
		r := trial{model: model, scaffold: external.MiniSWEAgentText(), opener: landlock(t), config: config}.run(t)
		expect(t, r, "failed agent_exit", "RepeatedFormatError")
		testrepo.Contains(t, r.Trajectory.Steps[1].Observation(), "found 0 actions")
	})
}
