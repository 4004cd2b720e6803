package output_test

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/agentsmith/agentsmith/bench/output"
)

func ExampleFile() {
	dir, _ := os.MkdirTemp("", "output")
	defer os.RemoveAll(dir)
	path := filepath.Join(dir, "fix.diff")

	accepted := output.File{Path: path}
	fmt.Println(accepted.WriteAll([]byte("a patch that passed")))
	interrupted := output.File{Path: path, Partial: true, OnKept: func(error) { fmt.Println("both are kept") }}
	fmt.Println(interrupted.WriteAll([]byte("half a patch")))

	entries, _ := os.ReadDir(dir)
	fmt.Println(entries[0].Name(), entries[1].Name())
	// Output:
	// <nil>
	// both are kept
	// <nil>
	// fix.1.diff fix.diff
}
