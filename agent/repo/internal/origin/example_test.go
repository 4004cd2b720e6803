package origin_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"os/exec"

	"github.com/agentsmith/agentsmith/agent/repo/internal/origin"
)

func Example() {
	dir, _ := os.MkdirTemp("", "")
	defer os.RemoveAll(dir)
	_ = exec.Command("git", "init", dir).Run()
	_ = os.WriteFile(dir+"/draft.txt", nil, 0o600)

	r, err := origin.Read(context.Background(), dir)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(r.Uncommitted)
	fmt.Println(r.CheckBranch(context.Background(), "fix"))
	// Output:
	// [draft.txt]
	// the repository has no commit to branch from
}
