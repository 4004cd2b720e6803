package container

import (
	"golang.org/x/sys/unix"

	"github.com/agentsmith/agentsmith/sandbox/internal/seccomp"
)

// sharingPolicy returns a filter to add to the engine's where code can write to
// the host's files. An engine takes a whole profile or its own, so the supervisor
// installs it.
func sharingPolicy() any {
	var host unix.Utsname
	filter, err := seccomp.Assemble(seccomp.NoSetuid())
	if err != nil || unix.Uname(&host) != nil {
		return nil
	}
	return map[string]string{"seccomp": filter, "machine": unix.ByteSliceToString(host.Machine[:])}
}
