"""Apply the plan that the rlimit executor has made: mounts, capabilities, Landlock and seccomp."""

from __future__ import annotations

import os
import sys

from . import libc, procs
from .shims import Any, suppress

_MS_NOSUID, _MS_NODEV, _MS_NOEXEC, _MS_BIND, _MS_REC, _MS_PRIVATE = 2, 4, 8, 0x1000, 0x4000, 0x40000
_ATTR_RDONLY, _ATTR_NOSUID = 1, 2
_AT_FDCWD, _AT_RECURSIVE, _MNT_DETACH = -100, 0x8000, 2
# Calls as new as these have the same number on every processor.
_SYS_MOUNT_SETATTR, _SYS_LANDLOCK_CREATE, _SYS_LANDLOCK_ADD = 442, 444, 445

_FLAGS = {"tmpfs": _MS_NODEV, "devpts": _MS_NOEXEC, "proc": _MS_NODEV | _MS_NOEXEC}  # by file system


def prepare(spec: dict[str, Any]) -> int:
    """Confine this process. Return the Landlock ruleset that each child has yet to enter, or -1.

    The order is forced. Mounts and the loopback need the capabilities that a new user namespace gives, and both
    Landlock and the filter forbid mounting. Without capabilities, those two need NO_NEW_PRIVS.
    """
    policy = spec["policy"]
    if policy["mounts"]:  # no file can be made until the namespace has ids
        spec["pid"] = int(os.readlink("/proc/self"))  # as the host knows it, whose /proc this still is
        procs.write("/proc/self/setgroups", "deny")  # the kernel's condition for mapping a group without privilege
        procs.write("/proc/self/uid_map", "{0} {0} 1".format(policy["uid"]))
        procs.write("/proc/self/gid_map", "{0} {0} 1".format(policy["gid"]))
    # They are made only now that the launcher knows of them, so that none is left if the host dies.
    for path in spec["folders"]:
        os.mkdir(path, 0o700)
    if policy["mounts"]:
        _build_root(policy)
    if policy["loopback"]:
        _raise_loopback()
    if not policy["seccomp"]:
        return -1
    libc.call("prctl", libc.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)  # or root would get its capabilities back by exec
    libc.call("capset", _pack(4, 0x20080522, 0), bytes(24))  # version 3, this process, and three empty sets
    ruleset = _build_ruleset(policy) if policy["handled"] else -1
    if ruleset >= 0 and policy["mounts"]:
        # In a namespace the supervisor is out of reach already. With one domain, commands can signal each other.
        libc.enter_landlock(ruleset)
        os.close(ruleset)
        ruleset = -1
    if policy["broker"]:
        # A process can have one listener. This finds out now whether a container's runtime has taken it.
        os.close(libc.install_filter(policy["seccomp"], policy["broker"]["seccomp"], policy["broker"]["flags"]))
    else:
        libc.install_filter(policy["seccomp"])
    return ruleset


def _pack(size: int, *numbers: int) -> bytes:
    """Return a C struct whose fields all have one size."""
    return b"".join([number.to_bytes(size, sys.byteorder) for number in numbers])


def _mount(source: str, target: str, flags: int, options: str = "") -> None:
    """Mount a path, or a new file system of the type source. The kernel ignores the type of a bind mount."""
    name = os.fsencode(source)
    try:
        libc.call("mount", name, os.fsencode(target), name, flags, options.encode() or None)
    except OSError as error:
        raise OSError(error.errno, f"mount {source}: {error.strerror}") from None


def _set_attributes(path: str, flags: int, add: int, remove: int) -> None:
    """Unlike a remount, this can reach the mounts below, and need not repeat the flags that the kernel has locked."""
    libc.call("syscall", _SYS_MOUNT_SETATTR, _AT_FDCWD, os.fsencode(path), flags, _pack(8, add, remove, 0, 0), 32)


def _build_root(policy: dict[str, Any]) -> None:
    """Lay a new root over the sandbox's own folder, which stays reachable as the working directory."""
    root, pins = policy["folder"], policy["pins"] or {}
    held: list[int] = []
    _mount("none", "/", _MS_REC | _MS_PRIVATE)  # or the host's later mounts would appear in the sandbox
    os.chdir(root)
    _place("tmpfs", root, "mode=755")
    for action, path, source in policy["mounts"]:
        if action == "bind" and path in pins:
            opened = _open_pinned(path, pins[path], held)
            source = opened if source == path else source
        _place(action, root + path, source)
    if policy["pid_max"]:
        with suppress(OSError):  # the watchdog remains
            procs.write(root + "/proc/sys/kernel/pid_max", str(policy["pid_max"]))
    os.chdir(root)  # which now leads into the tmpfs
    # This stacks the old root on the new one, from where it can be detached without a directory of its own.
    libc.call("syscall", policy["pivot_root"], b".", b".")
    libc.call("umount2", b".", _MNT_DETACH)
    os.chdir("/")
    # Everything becomes read-only first, so that what the plan overlooks is safe.
    _set_attributes("/", _AT_RECURSIVE, _ATTR_RDONLY | _ATTR_NOSUID, 0)
    for path in policy["writable"]:
        _set_attributes(_open_pinned(path, 0, held) if path in pins else path, 0, 0, _ATTR_RDONLY)
    for fd in held:
        os.close(fd)


def _place(action: str, path: str, source: str) -> None:
    """Take one step of the plan. The source is a file's text, a link's target, a path to bind, or mount options."""
    if action == "dir":
        os.mkdir(path, 0o755)
    elif action == "file":
        procs.write(path, source, os.O_CREAT | os.O_EXCL)
    elif action == "link":
        os.symlink(source, path)
    elif action == "bind":
        # A user namespace may not bind a host path without the mounts below it, which would uncover what they hide.
        # The sandbox's own folder must leave out the new root that lies on it.
        _mount(source, path, _MS_BIND | _MS_REC if source.startswith("/") else _MS_BIND)
    else:
        _mount(action, path, _MS_NOSUID | _FLAGS[action], source)


def _open_pinned(path: str, inode: int, held: list[int]) -> str:
    """Check a path that another sandbox's code can change, and return a name of that very file while it is held."""
    held.append(os.open(path, os.O_PATH))
    opened = f"/proc/self/fd/{held[-1]}"
    if os.readlink(opened) != path or inode not in (0, os.stat(opened).st_ino):
        raise OSError(f"{path} has been replaced since the sandbox was opened")
    return opened


def _raise_loopback() -> None:
    """A new network namespace has a loopback, but it is down."""
    fd = libc.call("socket", 2, 2, 0)  # AF_INET, SOCK_DGRAM
    libc.call("ioctl", fd, 0x8914, (b"lo".ljust(16, b"\0") + _pack(2, 1)).ljust(40, b"\0"))  # SIOCSIFFLAGS, IFF_UP
    os.close(fd)


def _build_ruleset(policy: dict[str, Any]) -> int:
    # The three fields are the rights on files, those on TCP, and the scopes.
    ruleset = libc.call("syscall", _SYS_LANDLOCK_CREATE, _pack(8, policy["handled"], 0, policy["scoped"]), 24, 0)
    for path, access in policy["rules"].items():
        with suppress(FileNotFoundError):  # without its rule a path is only denied
            fd = os.open(path, os.O_PATH)
            libc.call("syscall", _SYS_LANDLOCK_ADD, ruleset, 1, _pack(8, access) + _pack(4, fd), 0)  # PATH_BENEATH
            os.close(fd)
    return ruleset
