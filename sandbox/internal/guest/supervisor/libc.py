"""The system calls that the os module lacks. An interpreter built without ctypes fails them all with ENOSYS."""

from __future__ import annotations

import errno
import os
import signal
import sys

from .shims import suppress

PR_SET_DUMPABLE, PR_SET_SECCOMP, PR_SET_CHILD_SUBREAPER, PR_SET_NO_NEW_PRIVS = 4, 22, 36, 38
CLONE_PARENT = 0x8000

# A 32-bit interpreter has other numbers for its calls than the 64-bit kernel that it may run on.
MACHINE = os.uname().machine if sys.maxsize > 1 << 32 else ""
_SYS_CLONE = {"x86_64": 56, "aarch64": 220, "riscv64": 220}.get(MACHINE)
GVISOR = os.path.exists("/proc/sentry-meminfo")  # a kernel that differs from Linux in a few places that matter here
_NEEDED = ("syscall", "prctl", "mount", "umount2", "capset", "ioctl", "socket", "signalfd")

try:
    import ctypes

    _library = ctypes.PyDLL(None, use_errno=True)  # keeps the interpreter's lock during a call, which clone relies on
    FUNCTIONS = {name: _library[name] for name in _NEEDED}  # looked up once, and not again in every fork
except (ImportError, OSError, AttributeError):
    FUNCTIONS = {}


def call(name: str, *args: int | bytes | None) -> int:
    """Call a function of the C library. Numbers go as longs, since syscall and prctl read whole registers."""
    if name not in FUNCTIONS:
        raise OSError(errno.ENOSYS, "this Python has no ctypes", name)
    result: int = FUNCTIONS[name](*[ctypes.c_long(a) if isinstance(a, int) else a for a in args])
    if result == -1:
        code = ctypes.get_errno()
        raise OSError(code, os.strerror(code), name)
    return result


def try_prctl(option: int, value: int) -> None:
    """Set an option that the supervisor can do without."""
    with suppress(OSError):
        call("prctl", option, value, 0, 0, 0)


def enter_landlock(ruleset: int) -> None:
    call("syscall", 446, ruleset, 0)  # landlock_restrict_self


def install_filter(program: str, seccomp: int = 0, flags: int = 0) -> int:
    """Install a seccomp filter, given in hexadecimal. Flags need the number of that call, whose result is returned.

    The caller must know that there is ctypes, from FUNCTIONS or from an earlier call.
    """
    code = bytes.fromhex(program)
    address = bytes(ctypes.c_char_p(code))
    # This is a struct sock_fprog: the number of instructions, padding, and a pointer to them.
    description = (len(code) // 8).to_bytes(2, sys.byteorder).ljust(len(address), b"\0") + address
    if seccomp:
        return call("syscall", seccomp, 1, flags, description)  # SET_MODE_FILTER
    return call("prctl", PR_SET_SECCOMP, 2, description, 0, 0)  # SECCOMP_MODE_FILTER


def clone(flags: int) -> int:
    """Fork with flags that fork has not.

    The caller must have one thread. The child's C library keeps the parent's thread id, so the child must start no
    thread; a child of its own, made by os.fork, is free of that.
    """
    if _SYS_CLONE is None:
        raise OSError(errno.ENOSYS, "clone is not known for this processor")
    if GVISOR and flags & CLONE_PARENT:
        raise OSError(errno.ENOSYS, "gVisor would ignore CLONE_PARENT")
    return call("syscall", _SYS_CLONE, flags | signal.SIGCHLD, 0, 0, 0, 0)


def close_others(*kept: int) -> None:
    """Close every descriptor above standard error but the kept ones."""
    try:
        low = 3
        for fd in (*sorted(kept), 1 << 30):
            if low < fd:
                call("syscall", 436, low, fd - 1, 0)  # close_range
            low = fd + 1
    except OSError:  # before Linux 5.9, or under a filter that does not know the call
        for fd in other_descriptors(*kept):
            os.close(fd)


def is_unlinked(link: str, info: os.stat_result) -> bool:
    """Report whether the open file behind a link in /proc has no name. gVisor can go on counting a removed one."""
    return info.st_nlink == 0 or GVISOR and os.readlink(link).endswith(" (deleted)")


def other_descriptors(*known: int) -> list[int]:
    """Return the open descriptors above standard error, but for the known ones."""
    found = []
    for fd in map(int, os.listdir("/proc/self/fd")):
        if fd > 2 and fd not in known:
            with suppress(OSError):  # the listing's own is closed by now, which a look in /proc would be slow to tell
                os.get_inheritable(fd)
                found.append(fd)
    return found
