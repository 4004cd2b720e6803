"""A small event loop over descriptors, timers and the ends of children."""

from __future__ import annotations

import os
import select
import signal
import sys
import time

from . import libc, procs
from .shims import SIG_DFL, Callable, NoReturn, set_handler, set_mask

# The most that a pipe holds, unless root has allowed more. One read of this size empties it.
PIPE_MAX = 1 << 20


class Loop:
    """The supervisor has one thread and no asyncio: it forks all the time, and must start quickly."""

    def __init__(self, ended: Callable[[int, int], None]) -> None:
        self.poll = select.poll()
        self.handlers: dict[int, Callable[[], None]] = {}
        self.timers: dict[Callable[[], None], float] = {}
        self.ended = ended
        self.wake = _child_signals()
        self.watch(self.wake, self._reap)

    def watch(self, fd: int, handler: Callable[[], None], event: int = select.POLLIN) -> None:
        self.handlers[fd] = handler
        self.poll.register(fd, event)

    def forget(self, fd: int) -> None:
        if self.handlers.pop(fd, None):
            self.poll.unregister(fd)

    def after(self, seconds: float, action: Callable[[], None]) -> None:
        """Set the one timer that action has."""
        self.timers[action] = time.monotonic() + seconds

    def cancel(self, action: Callable[[], None]) -> None:
        self.timers.pop(action, None)

    def run(self) -> NoReturn:
        while True:
            wait = max(min(self.timers.values()) - time.monotonic(), 0) * 1000 if self.timers else None
            for fd, handler in [(fd, self.handlers[fd]) for fd, _ in self.poll.poll(wait)]:
                # An earlier handler may have closed the descriptor, and its number may be in use again.
                if self.handlers.get(fd) is handler:
                    handler()
            now = time.monotonic()
            for action in list(self.timers):
                if self.timers.get(action, now) < now:  # an earlier action may have cancelled it
                    del self.timers[action]
                    action()

    def _reap(self) -> None:
        os.read(self.wake, 4096)  # signals merge, so one may stand for several children
        for pid, code in procs.reap():
            self.ended(pid, code)


def _child_signals() -> int:
    """Return a descriptor that is readable once a child has ended.

    A handler is the last resort: code can send SIGCHLD faster than one returns, and so keep the loop from running.
    """
    flags = os.O_NONBLOCK | os.O_CLOEXEC
    try:
        # The mask is a sigset_t of 128 bytes.
        fd = libc.call("signalfd", -1, (1 << signal.SIGCHLD - 1).to_bytes(8, sys.byteorder).ljust(128, b"\0"), flags)
    except OSError:
        fd, write = os.pipe2(flags)
        set_handler(signal.SIGCHLD, lambda *_: None)
        signal.set_wakeup_fd(write, warn_on_full_buffer=False)
    else:
        set_handler(signal.SIGCHLD, SIG_DFL)  # it may have been inherited as ignored
        set_mask(signal.SIG_BLOCK, [signal.SIGCHLD])
    return fd


def leave() -> None:
    """Undo, in a forked child, what a loop did to the process."""
    signal.set_wakeup_fd(-1)
    set_handler(signal.SIGCHLD, SIG_DFL)
    set_mask(signal.SIG_UNBLOCK, [signal.SIGCHLD])


def pipe() -> tuple[int, int]:
    """Return a pipe whose reading end, which is the supervisor's, does not block."""
    read, write = os.pipe()
    os.set_blocking(read, False)
    return read, write


def available(fd: int, size: int) -> bytes | None:
    """Read from a descriptor that does not block. Return None if it has nothing yet."""
    try:
        return os.read(fd, size)
    except BlockingIOError:
        return None


class Outbox:
    """Writes to a pipe whose reader may be slow, stopped or gone."""

    def __init__(self, loop: Loop, fd: int, emptied: Callable[[], None] = lambda: None) -> None:
        os.set_blocking(fd, False)
        self.loop, self.fd, self.emptied = loop, fd, emptied
        self.data = bytearray()

    def put(self, data: bytes) -> None:
        self.data += data
        self._flush()

    def _flush(self) -> None:
        try:
            del self.data[: os.write(self.fd, self.data)]
        except BlockingIOError:
            pass
        except BrokenPipeError:
            self.clear()
            return
        if self.data:
            self.loop.watch(self.fd, self._flush, select.POLLOUT)
        else:
            self.loop.forget(self.fd)
            self.emptied()

    def clear(self) -> None:
        self.data.clear()
        self.loop.forget(self.fd)

    def close(self) -> None:
        if self.fd >= 0:
            self.clear()
            os.close(self.fd)
            self.fd = -1
