package seccomp_test

import (
	"fmt"

	"golang.org/x/sys/unix"

	"github.com/agentsmith/agentsmith/sandbox/internal/seccomp"
)

func Example() {
	filter, err := seccomp.Assemble([]seccomp.Rule{
		seccomp.Deny("mount umount2"),
		seccomp.Deny("socket", seccomp.IsNot(0, unix.AF_UNIX)),
	})
	fmt.Println(len(filter)/16, "instructions", err)
	// Output: 17 instructions <nil>
}
