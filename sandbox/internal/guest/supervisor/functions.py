"""Host functions as the code sees them."""

from __future__ import annotations

import _thread
import os
import signal
import sys

from . import magics, report, source, spare, values, wire
from .shims import Any, Callable, FrameType


class ToolError(Exception):
    """A host function failed."""


class Finished(BaseException):
    """Unwinds a step after a final function. If the code swallows it, its next line raises it again."""

    def __init__(self, host: Host) -> None:
        super().__init__()
        self.host, self.step = host, host.step

    def __del__(self) -> None:
        """Being collected while its step runs means that it was swallowed. Tracing costs nothing until then."""
        if self.host.step != self.step or _thread.get_ident() != self.host.thread:
            return
        frame: FrameType | None = sys._getframe()
        while frame:
            if frame.f_code.co_filename.startswith(report.PREFIX):
                frame.f_trace = self.host.raise_again
                sys.settrace(lambda *_: None)  # a frame's f_trace works only while tracing is on
            frame = frame.f_back


class Host:
    """The worker's line to the host."""

    def __init__(self, reader: wire.Reader, channel: int, sources: report.Sources) -> None:
        self.reader, self.channel, self.sources = reader, channel, sources
        self.installed: dict[str, Callable[..., Any]] = {}
        self.begin(0)

    def begin(self, step: int) -> None:
        """Start afresh, since after a roll-back this is another process, without the threads of the first."""
        self.step = step
        self.pid, self.thread = os.getpid(), _thread.get_ident()
        self.lock = _thread.allocate_lock()
        self.finished = self.unanswered = False

    def end(self) -> None:
        """Wait for a call that another thread has in flight, and refuse later ones."""
        with self.lock:
            self.step = 0
        if self.finished:
            sys.settrace(None)

    def install(self, specs: list[dict[str, Any]], names: dict[str, Any]) -> None:
        """Replace the last step's functions with this one's. A name that the code has reassigned is left to it."""
        for name, function in self.installed.items():
            if names.get(name) is function:
                del names[name]
        self.installed = {spec["name"]: self._define(spec, names) for spec in specs}
        names.update(self.installed)

    def raise_again(self, frame: FrameType, event: str, arg: object) -> Any:
        if event == "line" and self.step and self.finished:
            raise Finished(self)
        return self.raise_again

    def _define(self, spec: dict[str, Any], names: dict[str, Any]) -> Callable[..., Any]:
        name, doc, params = spec["name"], spec["doc"], spec["params"] or []
        signature = f"{name}({', '.join(params)})"

        def function(*args: object, **kwargs: object) -> Any:
            if len(args) > len(params):
                raise TypeError(f"{signature} takes {len(params)} positional arguments but {len(args)} were given")
            named = {params[i]: value for i, value in enumerate(args)}
            for key in named.keys() & kwargs.keys():
                raise TypeError(f"{signature} got multiple values for argument {key!r}")
            named.update(kwargs)
            for key, value in named.items():
                if spec["source"] and callable(value):
                    named[key] = source.module(value, self.sources, names, {*self.installed, magics.SHELL}) or value
            return self._call(name, named)

        function.__name__ = function.__qualname__ = name
        function.__module__ = "__main__"
        function.__doc__ = f"{signature}\n\n{doc}".rstrip()
        return function

    def _call(self, name: str, args: dict[str, object]) -> Any:
        if os.getpid() != self.pid:
            raise ToolError(f"{name} cannot be called from a child process; use threads")
        body = values.dumps({"name": name, "args": args})
        if len(body) > wire.MAX_BODY:
            raise ToolError(f"the arguments of {name} are larger than {wire.MAX_BODY >> 20} MiB")
        with self.lock:
            if self.finished:
                raise Finished(self)
            if not self.step:
                raise ToolError(f"{name} cannot be called after its step has ended")
            answer = self._exchange(body)
            self.finished = answer.get("final", False)
        if self.finished:
            # Another thread ends by SystemExit, for which it prints no traceback.
            raise Finished(self) if _thread.get_ident() == self.thread else SystemExit
        if "error" in answer:
            raise ToolError(answer["error"])
        return answer.get("value")

    def _exchange(self, body: bytes) -> Any:
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, spare.SIGNALS)  # a handler that raised would cut a frame
        try:
            if self.unanswered:  # an exception, such as a MemoryError, left the last answer unread
                self.reader.wait()
            self.unanswered = True
            wire.send(self.channel, wire.CALL, self.step, body)
            answer = self.reader.wait()[2]
            self.unanswered = False
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)
        return wire.loads(answer)
