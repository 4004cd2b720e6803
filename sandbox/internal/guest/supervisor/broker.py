"""Decide the system calls that Landlock cannot: changes to a file's mode, owner or times, and signals.

The kernel stops each such call of a step or a command until the supervisor answers. Code could change a path once it
has been checked, so a call on a file is never let through: the supervisor opens the file and makes the change itself.
In a sandbox with allowed hosts, sockets.py adds the calls on sockets.
"""

from __future__ import annotations

import errno
import fcntl
import os
import select
import socket
import stat
import struct

from . import libc, loop, procs
from .shims import Any, Callable, suppress

# SECCOMP_IOCTL_NOTIF_RECV, _SEND, _ID_VALID and _ADDFD, and the flag that lets a call go on.
_RECEIVE, _SEND, _STILL_WAITING, _ADD_FD, _CONTINUE = 0xC0502100, 0xC0182101, 0x40082102, 0x40182103, 1
_AT_FDCWD, _AT_SYMLINK_NOFOLLOW, _AT_EMPTY_PATH = -100, 0x100, 0x1000
_PATH_MAX = 4096

# The parameters of each call on a file.
_PARAMETERS = {
    "chmod": "path mode",
    "fchmod": "fd mode",
    "fchmodat": "fd path mode",
    "fchmodat2": "fd path mode flags",
    "chown": "path user group",
    "lchown": "path user group",
    "fchown": "fd user group",
    "fchownat": "fd path user group flags",
    "utime": "path times",
    "utimes": "path times",
    "futimesat": "fd path times",
    "utimensat": "fd path times flags",
}


class Broker:
    def __init__(self, policy: dict[str, Any], events: loop.Loop, tree: procs.Tree) -> None:
        self.policy, self.loop, self.tree = policy, events, tree
        # By the name of a call, but for signals. Each returns the call's result, or None to leave it to the kernel.
        self.handlers: dict[str, Callable[[Request], int | None]] = dict.fromkeys(_PARAMETERS, self._change)
        # The child that installs a filter gets its listener, and passes it through here.
        self.inbox, self.outbox = socket.socketpair(socket.AF_UNIX, socket.SOCK_SEQPACKET)
        events.watch(self.inbox.fileno(), self._adopt)

    def enter(self) -> None:
        """Put this child of the supervisor under the filter, and hand the supervisor its listener."""
        listener = libc.install_filter(self.policy["filter"], self.policy["seccomp"], self.policy["flags"])
        self.outbox.sendmsg([b"."], [(socket.SOL_SOCKET, socket.SCM_RIGHTS, struct.pack("i", listener))])
        os.close(listener)  # with it, the code could answer its own calls

    def _adopt(self) -> None:
        for _, _, data in self.inbox.recvmsg(1, socket.CMSG_SPACE(4))[1]:
            listener = struct.unpack("i", data[:4])[0]
            self.loop.watch(listener, lambda listener=listener: self._serve(listener))  # type: ignore[misc]

    def _serve(self, listener: int) -> None:
        # The loop does not say which event woke it, and a receive with no call waiting would block.
        state = select.poll()
        state.register(listener, select.POLLIN)
        events = sum(event for _, event in state.poll(0))
        if events & select.POLLIN:
            with suppress(OSError):  # the caller was killed or interrupted meanwhile
                self._answer(listener)
        elif events & select.POLLHUP:  # the last process under this filter has gone
            self.loop.forget(listener)
            os.close(listener)

    def _answer(self, listener: int) -> None:
        request = Request(listener, self.policy["calls"])
        try:
            result, error = self.handlers.get(request.name, self._check_signal)(request), 0
        except OSError as failure:
            result, error = 0, failure.errno or errno.EPERM
        # A struct seccomp_notif_resp: the key, the call's result, its error negated, and flags.
        flags = _CONTINUE if result is None else 0
        fcntl.ioctl(listener, _SEND, struct.pack("QqiI", request.key, result or 0, -error, flags))

    def _change(self, request: Request) -> int:
        """Check and change one open file, which no renaming can swap for another in between."""
        call = _Call(request)
        fd = call.open_file()
        try:
            times = call.read_times()
            request.check_waiting()
            if not self._owns(fd):
                raise OSError(errno.EPERM, "a file of the host")
            call.apply(fd, times)
        finally:
            os.close(fd)
        return 0

    def _owns(self, fd: int) -> bool:
        """Report whether a file lies where the sandbox may write, or has no name, as a temporary one."""
        info, path = os.fstat(fd), os.readlink(f"/proc/self/fd/{fd}")
        if info.st_nlink == 0 and stat.S_ISREG(info.st_mode):
            return True
        if not any((path + "/").startswith(root + "/") for root in self.policy["roots"]):
            return False
        # Another mount namespace can have the same paths. Looking the name up is the quick way to tell, but an open
        # file can have lost its name or be amid a rename.
        with suppress(OSError):
            if os.path.samestat(info, os.lstat(path)):
                return True
        return _mounted_here(fd)

    def _check_signal(self, request: Request) -> None:
        """Fail unless the target is the sandbox's. The caller's own group, 0, is: each job has a session of its own."""
        pid, me = _signed(request.registers[0]), os.getpid()  # a number in a register cannot change any more
        if pid == -1 or abs(pid) == me:  # -1 is every process, and other negative ids are groups
            raise OSError(errno.EPERM, "not the code's")
        if pid < 0 and all(process.group != -pid for process in self.tree.scan().values()):
            raise OSError(errno.ESRCH, "no such group in the sandbox")
        while pid > 0 and pid != me:  # orphans stay below the supervisor, which is their subreaper
            status = procs.read(f"/proc/{pid}/stat")
            if not status:
                raise OSError(errno.ESRCH, "no such process")
            pid = procs.Process(pid, status).parent
            if pid == 0:
                raise OSError(errno.EPERM, "a process of the host")


class Request:
    """A system call that a thread is waiting in."""

    def __init__(self, listener: int, names: dict[str, str]) -> None:
        """Receive the listener's next call."""
        data = bytearray(80)  # a struct seccomp_notif, which must start as zeros
        fcntl.ioctl(listener, _RECEIVE, data)
        self.key, self.thread, _, self.number, _, _, *self.registers = struct.unpack("QIIiIQ6Q", data)
        self.listener, self.name = listener, names[str(self.number)]

    def check_waiting(self) -> None:
        """Fail if the thread has gone, for its id could be another's by now."""
        fcntl.ioctl(self.listener, _STILL_WAITING, struct.pack("Q", self.key))

    def read(self, address: int, size: int) -> bytes:
        with open(f"/proc/{self.thread}/mem", "rb", 0) as memory:
            try:
                return os.pread(memory.fileno(), size, address)
            except (OSError, OverflowError):
                raise OSError(errno.EFAULT, "bad address") from None

    def write(self, address: int, data: bytes) -> None:
        with open(f"/proc/{self.thread}/mem", "r+b", 0) as memory:
            self.check_waiting()  # the open file stays with its process
            try:
                os.pwrite(memory.fileno(), data, address)
            except (OSError, OverflowError):
                raise OSError(errno.EFAULT, "bad address") from None

    def give(self, fd: int, flags: int) -> int:
        """Copy a descriptor into the thread's process, and return its number there."""
        # This is a struct seccomp_notif_addfd. Only with a buffer that can change does ioctl return the call's result.
        number: int = fcntl.ioctl(self.listener, _ADD_FD, bytearray(struct.pack("Q4I", self.key, 0, fd, 0, flags)))
        return number


class _Call:
    """A call on a file."""

    def __init__(self, request: Request) -> None:
        self.proc, self.name, self.number = b"/proc/%d/" % request.thread, request.name, request.number
        self.args: dict[str, int] = dict(zip(_PARAMETERS[self.name].split(), request.registers))
        self._read = request.read

    def open_file(self) -> int:
        """Find the file as the thread would."""
        fd, flags = _signed(self.args.get("fd", _AT_FDCWD)), self.args.get("flags", 0)
        start = self.proc + (b"cwd" if fd == _AT_FDCWD else b"fd/%d" % fd)
        if not self.args.get("path") and fd != _AT_FDCWD:
            return os.open(start, os.O_PATH)
        path, ended, _ = self._read(self.args.get("path", 0), _PATH_MAX).partition(b"\0")
        if not ended:
            raise OSError(errno.ENAMETOOLONG, "path too long")
        if not path and flags & _AT_EMPTY_PATH:
            return os.open(start, os.O_PATH)
        # Opened here, these would name the supervisor's own files.
        for own, meant in (b"/proc/self/", b""), (b"/proc/thread-self/", b""), (b"/dev/fd/", b"fd/"):
            if path.startswith(own):
                path = self.proc + meant + path[len(own) :]
        follow = os.O_NOFOLLOW if flags & _AT_SYMLINK_NOFOLLOW or self.name == "lchown" else 0
        return os.open(path and os.path.join(start, path), os.O_PATH | follow)

    def read_times(self) -> bytes | None:
        """Copy the two times, or return None for the present. They are passed on to the same call as they are."""
        address, size = self.args.get("times"), 16 if self.name == "utime" else 32
        return self._read(address, size).ljust(size, b"\0") if address else None

    def apply(self, fd: int, times: bytes | None) -> None:
        path, args = b"/proc/self/fd/%d" % fd, self.args  # which stands for the file itself, even if that is a link
        if "mode" in args:
            if stat.S_ISLNK(os.fstat(fd).st_mode):
                raise OSError(errno.EOPNOTSUPP, "a link has no mode")
            os.chmod(path, args["mode"] & 0o7777)
        elif "user" in args:
            os.chown(path, *(-1 if _signed(args[who]) == -1 else args[who] & 0xFFFFFFFF for who in ("user", "group")))
        elif "fd" in args:  # the calls on times
            libc.call("syscall", self.number, _AT_FDCWD, path, times, 0)
        else:
            libc.call("syscall", self.number, path, times)


def _mounted_here(fd: int) -> bool:
    """Report whether an open file is on a mount of this namespace. No two mounts in use have the same id."""
    with open(f"/proc/self/fdinfo/{fd}", "rb") as facts, open("/proc/self/mountinfo", "rb") as mounts:
        ours = {line.split()[0] for line in mounts}
        return any(line.startswith(b"mnt_id:") and line.split()[1] in ours for line in facts)


def _signed(register: int) -> int:
    """Return the C int that the kernel reads from a register."""
    return (register & 0x7FFFFFFF) - (register & 0x80000000)
