package container

import (
	"golang.org/x/sys/unix"

	"github.com/agentsmith/agentsmith/sandbox/internal/seccomp"
)

// extraPolicy returns a filter to add to the engine's, where code can write to
// the host's files or the engine's own lets it make user namespaces. An engine
// takes a whole profile or its own, so the supervisor installs it.
//
// Linux keeps signals from the first process of a container, but gVisor may not.
// With shield the filter does, since code that stopped the supervisor would have no watchdog.
func extraPolicy(shield bool) any {
	rules := append(seccomp.NoSetuid(),
		seccomp.Fail(unix.ENOSYS, "clone3"), // a filter cannot read its arguments, and libraries fall back to clone
		seccomp.Deny("clone", seccomp.Has(0, unix.CLONE_NEWUSER)), seccomp.Deny("unshare", seccomp.Has(0, unix.CLONE_NEWUSER)))
	if shield {
		rules = append(rules, seccomp.Deny("kill tkill tgkill rt_sigqueueinfo rt_tgsigqueueinfo", seccomp.Is(0, 1)),
			seccomp.Deny("fcntl", seccomp.Is(1, unix.F_SETSIG))) // any signal, to the owner of a descriptor
	}
	var host unix.Utsname
	filter, err := seccomp.Assemble(rules)
	if err != nil || unix.Uname(&host) != nil {
		return nil
	}
	return map[string]string{"seccomp": filter, "machine": unix.ByteSliceToString(host.Machine[:])}
}
