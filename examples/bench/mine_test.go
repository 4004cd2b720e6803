package main

import (
	"path/filepath"
	"testing"

	"github.com/agentsmith/agentsmith/internal/test/testenv"
	"github.com/agentsmith/agentsmith/internal/test/testrepo"
)

func TestMine(t *testing.T) {
	testenv.Long(t)
	dir := testrepo.New(t, testrepo.Files{"shop.py": "def boxes(n):\n    return n // 2\n"})
	testrepo.Files{
		"shop.py":      "def boxes(n):\n    return (n + 1) // 2\n",
		"test_shop.py": "import shop, unittest\nclass T(unittest.TestCase):\n    def test_odd(self):\n        assert shop.boxes(1)\n",
	}.Write(t, dir)
	testrepo.Shell(t, dir, "git add . && git commit -qm 'Round the boxes up'")
	tasks, db := filepath.Join(t.TempDir(), "tasks.jsonl"), filepath.Join(t.TempDir(), "runs.db")
	mine := []string{"mine", "--repo", dir, "--test", "python3 -m unittest", "--output", tasks}

	_, stderr := program(t, 2, append(mine, "--since", "01/02/2025")...)
	contains(t, stderr, "--since", "2025-06-30")
	_, stderr = program(t, 1, append(mine, "--since", "2100-01-01")...)
	contains(t, stderr, "no commit has become a task")
	stdout, stderr := program(t, 0, mine...)
	contains(t, stdout+stderr, "Round the boxes up: task 1", "1 no_parent")

	program(t, 0, "run", "--suite", "swebench", "--tasks", tasks, "--repos", dir, "--scaffold", "reference", "--db", db)
	stdout, _ = program(t, 0, "export", "--db", db)
	contains(t, stdout, `"status":"resolved"`)
}
