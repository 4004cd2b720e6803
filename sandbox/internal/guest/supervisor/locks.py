"""Keep an interrupt out of the standard library's work under locks.

An exception just after one is taken leaves it held for good. A later step would hang on it, and so could a fork.
"""

from __future__ import annotations

import sys

from . import report
from .shims import Callable, FrameType

_PACKAGES = ("concurrent", "logging", "queue", "threading")
_WAITS = ("join", "wait", "_wait_for_tstate_lock")  # these block, and expect to be interrupted


def at_risk(frame: FrameType | None) -> bool:
    """Report whether frame is in such work, and will soon be through with it."""
    names = [
        caller.f_code.co_name
        for caller in report.library_frames(frame)
        if str(caller.f_globals.get("__name__")).partition(".")[0] in _PACKAGES
    ]
    if frame and frame.f_code.co_name in _WAITS:
        return "start" in names  # a thread's start waits briefly, and a pool has yet to count that thread
    return bool(names)


def when_safe(stop: Callable[[], None]) -> None:
    """Call stop, which may raise, at this thread's first call or return that is not at risk."""

    def watch(frame: FrameType, event: str, _: object) -> None:
        if event == "return" and frame.f_code.co_name in ("__enter__", "acquire"):
            return  # its caller has yet to reach the block that releases the lock
        if event in ("call", "return") and not at_risk(frame if event == "call" else frame.f_back):
            sys.setprofile(None)
            stop()

    sys.setprofile(watch)
