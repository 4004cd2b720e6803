package container

import (
	"golang.org/x/sys/unix"

	"github.com/agentsmith/agentsmith/sandbox/internal/seccomp"
)

// extraPolicy returns a filter to add to the engine's, where code can write to
// the host's files or the engine's own lets it make user namespaces. An engine
// takes a whole profile or its own, so the supervisor installs it.
func extraPolicy() any {
	var host unix.Utsname
	filter, err := seccomp.Assemble(append(seccomp.NoSetuid(),
		seccomp.Fail(unix.ENOSYS, "clone3"), // a filter cannot read its arguments, and libraries fall back to clone
		seccomp.Deny("clone", seccomp.Has(0, unix.CLONE_NEWUSER)), seccomp.Deny("unshare", seccomp.Has(0, unix.CLONE_NEWUSER))))
	if err != nil || unix.Uname(&host) != nil {
		return nil
	}
	return map[string]string{"seccomp": filter, "machine": unix.ByteSliceToString(host.Machine[:])}
}
