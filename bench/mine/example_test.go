//go:build linux

package mine_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/agentsmith/agentsmith/bench/mine"
	"github.com/agentsmith/agentsmith/sandbox/rlimit"
)

// twoCommits makes a repository whose second commit mends a function and tests it.
const twoCommits = `git init -q
commit() { git add . && git -c user.name=Ann -c user.email=ann@example.com -c commit.gpgSign=false commit -qm "$1"; }
echo 'def boxes(units): return units // 6' >shop.py
commit 'Count boxes'
echo 'def boxes(units): return (units + 5) // 6' >shop.py
echo 'import shop, unittest
class Boxes(unittest.TestCase):
    def test_one(self): self.assertEqual(shop.boxes(1), 1)' >test_shop.py
commit 'Give a single unit a box too'`

func Example() {
	dir, err := os.MkdirTemp("", "shop")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)
	if err := exec.Command("sh", "-ec", `cd "$0"; `+twoCommits, dir).Run(); err != nil {
		log.Fatal(err)
	}

	summary, err := mine.Run(context.Background(), mine.Options{
		Repo: dir, Test: "python3 -m unittest", Output: filepath.Join(dir, "tasks.jsonl"), Opener: rlimit.Options{},
	})
	fmt.Println(summary.Tasks, summary.Rejected, err)
	// Output: 1 map[no_parent:1] <nil>
}
