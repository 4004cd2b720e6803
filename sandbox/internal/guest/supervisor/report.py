"""Tracebacks that show the model's own lines."""

from __future__ import annotations

import sys

from .shims import Any, FrameType

PREFIX = "<step "


def library_frames(frame: FrameType | None) -> list[FrameType]:
    """Return frame and its callers, innermost first, up to the first that is a step's own code."""
    frames = []
    while frame and not frame.f_code.co_filename.startswith(PREFIX):
        frames.append(frame)
        frame = frame.f_back
    return frames


class Sources:
    """The text of each step, handed to linecache only once that slow module is wanted."""

    def __init__(self) -> None:
        self.texts: dict[str, str] = {}
        self.stopped: dict[str, int] = {}  # the line at which a step was cut short
        self.pending: dict[str, str] = {}

    def add(self, source: str) -> str:
        name = f"{PREFIX}{len(self.texts) + 1}>"
        self.texts[name] = self.pending[name] = source
        if "linecache" in sys.modules or "inspect" in source or "traceback" in source:
            self.publish()
        return name

    def stop(self, error: BaseException) -> None:
        """Record where error ended the latest step."""
        name, trace = f"{PREFIX}{len(self.texts)}>", error.__traceback__
        while trace and trace.tb_frame.f_code.co_filename != name:
            trace = trace.tb_next
        self.stopped[name] = trace.tb_lineno if trace else 0

    def publish(self) -> None:
        import linecache

        for name, source in self.pending.items():
            lines = source.replace("\r\n", "\n").replace("\r", "\n").split("\n")
            # With None for the time, linecache never looks for the file.
            linecache.cache[name] = len(source), None, [line + "\n" for line in lines], name
        self.pending.clear()


def describe(error: BaseException, sources: Sources, workspace: str, frames_only: bool = False) -> str:
    """Word an error. This runs the code's own __str__ methods, which may raise."""
    path = sys.path
    try:
        sys.path = [p for p in path if p not in ("", workspace)]  # a file of the model's may be named token.py
        import traceback

        sources.publish()
        summary = traceback.TracebackException(type(error), error, error.__traceback__)
        _trim(summary, workspace + "/")
        if frames_only:
            return "".join(summary.stack.format()).rstrip()
        return "".join(summary.format()).rstrip().replace("_sandbox.functions.", "")
    except Exception:
        return "" if frames_only else f"{type(error).__name__}: {error.args!r}"
    finally:
        sys.path = path


def _trim(summary: Any, workspace: str) -> None:
    """Drop the frames of the supervisor and of libraries, from the error and from all that is chained to it."""
    pending = [summary]
    while pending:
        summary = pending.pop()
        summary.stack[:] = [
            frame
            for frame in summary.stack
            if frame.filename.startswith((PREFIX, workspace)) and "/site-packages/" not in frame.filename
        ]
        linked = summary.__cause__, summary.__context__, *(getattr(summary, "exceptions", None) or ())
        pending += [other for other in linked if other is not None]
