package hostfs_test

import (
	"fmt"
	"os"

	"github.com/agentsmith/agentsmith/internal/hostfs"
)

func Example() {
	dir, _ := os.MkdirTemp("", "")
	_ = os.MkdirAll(dir+"/cache/module", 0o700)
	_ = os.Chmod(dir+"/cache", 0o500)

	fmt.Println(hostfs.Exists(dir, "cache"), hostfs.Within(dir, dir+"/cache"), hostfs.Within(dir, dir+"2"))
	fmt.Println(hostfs.RemoveAll(dir), hostfs.Exists(dir))
	// Output:
	// true true false
	// <nil> false
}
