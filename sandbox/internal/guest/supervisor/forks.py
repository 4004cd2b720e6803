"""What the kernel keeps of a process beside its memory, for a spare whose memory moves to another sandbox."""

from __future__ import annotations

import os
import signal
import stat

from . import handles, libc
from .shims import suppress

# The C library's sigaction hides the signals that it uses itself.
_SYS_SIGACTION = {"x86_64": 13, "aarch64": 134}.get(libc.MACHINE, -1)
_SIGACTION_SIZE, _SIGSET_SIZE = 32, 8


class State:
    """It is noted in the worker before the spare is made, and restored in the copy."""

    def __init__(self, descriptors: list[int]) -> None:
        self.umask = os.umask(0o077)
        os.umask(self.umask)
        self.folder = os.readlink("/proc/self/cwd")
        self.actions = {n: _read_action(n) for n in range(1, signal.NSIG) if n not in (signal.SIGKILL, signal.SIGSTOP)}
        self.threads = os.stat("/proc/self/task").st_nlink > 3  # beside the first
        self.devices = {fd: _device(fd) for fd in descriptors}

    def restore(self, held: handles.Handles) -> None:
        """Make this process like the first, as far as that held.resume can do the rest."""
        os.umask(self.umask)
        with suppress(OSError):  # it has been removed, and the workspace will do
            os.chdir(self.folder)
        for number, action in self.actions.items():
            libc.call("syscall", _SYS_SIGACTION, number, action, None, _SIGSET_SIZE)
        # Every number is taken, or a Python object would use whatever got it next.
        for fd, device in self.devices.items():
            handles.replace(fd, device, os.O_RDWR)
        for file in held.files:
            with suppress(OSError):
                copy = os.stat(file.path or file.fd)
                # Two writers at one offset would destroy each other's work, so a file that both see is to look stale.
                shared = not file.path or os.path.samestat(copy, file.info)
                file.info = os.stat("/") if shared else copy


def _read_action(number: int) -> bytes:
    action = bytes(_SIGACTION_SIZE)  # a new object, which nothing else has seen
    libc.call("syscall", _SYS_SIGACTION, number, None, action, _SIGSET_SIZE)
    return action


def _device(fd: int) -> str:
    """Return the device that stands for a descriptor. A terminal's name would mean another in the copy."""
    with suppress(OSError):
        if stat.S_ISCHR(os.fstat(fd).st_mode) and not os.isatty(fd):
            return os.readlink(f"/proc/self/fd/{fd}")
    return os.devnull
