package seccomp

import "golang.org/x/sys/unix"

// NoSetuid keeps code from leaving a program behind that runs as the host's user.
func NoSetuid() []Rule {
	const creates = unix.O_CREAT | unix.O_TMPFILE&^unix.O_DIRECTORY
	setuid := func(arg uint32) Test { return Has(arg, unix.S_ISUID) }
	return []Rule{
		// A filter cannot read the arguments of these. Libraries fall back to the older calls.
		Fail(unix.ENOSYS, "openat2"), Deny("io_uring_setup"),
		Deny("chmod", setuid(1)), Deny("fchmod", setuid(1)), Deny("fchmodat", setuid(2)), Deny("fchmodat2", setuid(2)),
		Deny("creat", setuid(1)), Deny("mknod", setuid(1)), Deny("mknodat", setuid(2)),
		Deny("open", Has(1, creates), setuid(2)), Deny("openat", Has(2, creates), setuid(3)),
	}
}

// NoSlowing keeps code from slowing or limiting the processes for whose id, in
// the given argument, foreign's test passes.
func NoSlowing(foreign func(arg uint32) Test) []Rule {
	const oneProcess = 1 // IOPRIO_WHO_PROCESS
	list := []Rule{
		Deny("setpriority", Not(Is(0, unix.PRIO_PROCESS))), Deny("setpriority", foreign(1)),
		Deny("ioprio_set", Not(Is(0, oneProcess))), Deny("ioprio_set", foreign(1)),
	}
	for _, call := range []string{"prlimit64", "sched_setaffinity", "sched_setattr", "sched_setparam", "sched_setscheduler"} {
		list = append(list, Deny(call, foreign(0)))
	}
	return list
}
