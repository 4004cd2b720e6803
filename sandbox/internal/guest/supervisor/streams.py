"""The worker's standard streams. Each step starts with the real ones, whatever the last one did to them."""

from __future__ import annotations

import io
import os
import sys

from . import abridge
from .shims import Any


class Streams:
    def __init__(self) -> None:
        self.output = os.dup(1)  # from which 1 and 2 can be restored
        # Those that the interpreter made describe the descriptors of the process from which this one was forked.
        self.real: dict[int, Any] = {}
        # The code's own wrappers. One that is collected closes what it wraps, which a logger may still be using.
        self.wrappers: list[Any] = []
        sys.stdin = sys.__stdin__ = open(0, encoding="utf-8", closefd=False)  # type: ignore[misc]  # noqa: SIM115
        self.restore()

    def restore(self) -> None:
        for fd, name in ((1, "stdout"), (2, "stderr")):
            self._hold_wrapper(getattr(sys, name, None), fd)
            setattr(sys, name, None)  # a file that this closes may take the descriptor with it
            try:
                os.dup2(self.output, fd)
                if not _writes_to(self.real.get(fd), fd):
                    self.real[fd] = _open(fd, name)
            except OSError:
                continue  # the code has closed descriptors that were not its own
            setattr(sys, name, self.real[fd])
            setattr(sys, f"__{name}__", self.real[fd])
        abridge.watch(list(self.real.values()))

    def flush(self) -> None:
        for stream in (getattr(sys, "stdout", None), getattr(sys, "stderr", None), *self.real.values()):
            try:
                stream.flush()  # type: ignore[union-attr]
            except Exception:
                pass

    def _hold_wrapper(self, stream: Any, fd: int) -> None:
        if stream is not self.real.get(fd) and (_writes_to(stream, 1) or _writes_to(stream, 2)):
            self.wrappers.append(stream)


def _open(fd: int, name: str) -> io.TextIOWrapper:
    """Return a stream without a buffer, so that what a step has printed survives its being killed."""
    raw = io.FileIO(fd, "w", closefd=False)
    raw.name = f"<{name}>"
    errors = "surrogateescape" if fd == 1 else "backslashreplace"
    stream = io.TextIOWrapper(raw, "utf-8", errors, write_through=True)
    stream.mode = "w"  # type: ignore[misc]
    return stream


def _writes_to(stream: Any, fd: int) -> bool:
    try:
        return bool(stream.fileno() == fd)
    except Exception:  # it is closed, detached or no file
        return False
