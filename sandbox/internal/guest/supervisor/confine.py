"""Apply the policy that the rlimit executor has built: mounts, capabilities, Landlock and seccomp."""

from __future__ import annotations

import os
import sys

from . import libc

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_MS_NOSUID, _MS_NODEV, _MS_NOEXEC, _MS_BIND, _MS_REC, _MS_PRIVATE = 2, 4, 8, 0x1000, 0x4000, 0x40000
_ATTR_RDONLY, _ATTR_NOSUID = 1, 2
_AT_FDCWD, _AT_RECURSIVE, _MNT_DETACH = -100, 0x8000, 2
_SYS_MOUNT_SETATTR, _SYS_LANDLOCK_CREATE, _SYS_LANDLOCK_ADD, _SYS_LANDLOCK_RESTRICT = 442, 444, 445, 446


def prepare(spec: dict[str, Any]) -> int:
    """Confine this process. Return the Landlock ruleset that each child has yet to enter, or -1."""
    policy = spec["policy"]
    if policy["mounts"]:
        _write("/proc/self/setgroups", "deny")
        _write("/proc/self/uid_map", "{0} {0} 1".format(policy["uid"]))
        _write("/proc/self/gid_map", "{0} {0} 1".format(policy["gid"]))
    for path in spec["folders"]:
        os.mkdir(path, 0o700)
    if policy["mounts"]:
        _build_root(policy)
    if policy["loopback"]:
        _raise_loopback()
    if not policy["seccomp"]:
        return -1
    libc.prctl(libc.PR_SET_NO_NEW_PRIVS, 1)  # with this, root does not get its capabilities back by exec
    libc.call("capset", _pack(4, 0x20080522, 0), bytes(24))
    ruleset = _build_ruleset(policy) if policy["handled"] else -1
    if ruleset >= 0 and policy["mounts"]:
        # In a namespace the supervisor is out of reach already. With one domain, commands can signal each other.
        libc.call("syscall", _SYS_LANDLOCK_RESTRICT, ruleset, 0)
        os.close(ruleset)
        ruleset = -1
    if policy["broker"]:
        # A process can have one listener. This finds out now whether a container's runtime has taken it.
        os.close(libc.install_filter(policy["seccomp"], policy["broker"]["seccomp"], policy["broker"]["flags"]))
    else:
        libc.install_filter(policy["seccomp"])
    return ruleset


def _pack(size: int, *numbers: int) -> bytes:
    return b"".join([number.to_bytes(size, sys.byteorder) for number in numbers])


def _write(path: str, text: str) -> None:
    fd = os.open(path, os.O_WRONLY)
    try:
        os.write(fd, text.encode())
    finally:
        os.close(fd)


def _mount(source: str, target: str, kind: bytes | None, flags: int, options: bytes | None = None) -> None:
    try:
        libc.call("mount", os.fsencode(source), os.fsencode(target), kind, flags, options)
    except OSError as error:
        raise OSError(error.errno, f"mount {source}: {error.strerror}") from None


def _set_attributes(path: str, flags: int, add: int, remove: int) -> None:
    libc.call("syscall", _SYS_MOUNT_SETATTR, _AT_FDCWD, os.fsencode(path), flags, _pack(8, add, remove, 0, 0), 32)


def _build_root(policy: dict[str, Any]) -> None:
    """Lay a new root over the sandbox's own folder, which stays reachable as the working directory."""
    root = policy["root"]
    _mount("none", "/", None, _MS_REC | _MS_PRIVATE)
    os.chdir(root)
    _mount("tmpfs", root, b"tmpfs", _MS_NOSUID | _MS_NODEV, b"mode=755")
    for action, path, source in policy["mounts"]:
        _place(action, root + path, source)
    if policy["pid_max"]:
        try:
            _write(root + "/proc/sys/kernel/pid_max", str(policy["pid_max"]))
        except OSError:
            pass  # the watchdog remains
    os.chdir(root)
    libc.call("syscall", policy["pivot_root"], b".", b".")
    libc.call("umount2", b".", _MNT_DETACH)
    os.chdir("/")
    _set_attributes("/", _AT_RECURSIVE, _ATTR_RDONLY | _ATTR_NOSUID, 0)
    for path in policy["writable"]:
        _set_attributes(path, 0, 0, _ATTR_RDONLY)


def _place(action: str, path: str, source: str) -> None:
    if action == "dir":
        os.mkdir(path, 0o755)
    elif action == "file":
        os.mknod(path)
    elif action == "text":
        os.mknod(path, 0o644)
        _write(path, source)
    elif action == "link":
        os.symlink(source, path)
    elif action == "bind":
        _mount(source, path, None, _MS_BIND | _MS_REC if source.startswith("/") else _MS_BIND)
    elif action == "tmpfs":
        _mount("tmpfs", path, b"tmpfs", _MS_NOSUID | _MS_NODEV, source.encode())
    elif action == "devpts":
        _mount("devpts", path, b"devpts", _MS_NOSUID | _MS_NOEXEC, source.encode())
    elif action == "proc":
        _mount("proc", path, b"proc", _MS_NOSUID | _MS_NODEV | _MS_NOEXEC)


def _raise_loopback() -> None:
    fd = libc.call("socket", 2, 2, 0)  # AF_INET, SOCK_DGRAM
    libc.call("ioctl", fd, 0x8914, (b"lo".ljust(16, b"\0") + _pack(2, 1)).ljust(40, b"\0"))  # SIOCSIFFLAGS, IFF_UP
    os.close(fd)


def _build_ruleset(policy: dict[str, Any]) -> int:
    ruleset = libc.call("syscall", _SYS_LANDLOCK_CREATE, _pack(8, policy["handled"], 0, policy["scoped"]), 24, 0)
    for path, access in policy["rules"].items():
        try:
            fd = os.open(path, os.O_PATH)
        except FileNotFoundError:
            continue
        libc.call("syscall", _SYS_LANDLOCK_ADD, ruleset, 1, _pack(8, access) + _pack(4, fd), 0)
        os.close(fd)
    return ruleset
