"""Host functions as the code sees them."""

from __future__ import annotations

import _thread
import os
import sys

from . import abridge, clock, line, magics, report, source, values, wire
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
        self.clock = clock.Clock()
        self.names: dict[str, Any] = {}  # the code's variables
        self.specs: dict[str, dict[str, Any]] = {}
        self.installed: dict[str, Callable[..., Any]] = {}
        self.begin(0)

    def begin(self, step: int) -> None:
        """Start afresh, since after a roll-back this is another process, without the threads of the first."""
        self.step = step
        self.pid, self.thread = os.getpid(), _thread.get_ident()
        self.line = line.Line(self.reader, self.channel, step, self.clock)
        self.finished = False

    def end(self) -> None:
        """Wait for the calls that threads and tasks have in flight, and refuse later ones."""
        self.step = 0
        self.line.close()
        if self.finished:
            sys.settrace(None)

    def install(self, specs: list[dict[str, Any]], names: dict[str, Any]) -> None:
        """Replace the last step's functions with this one's. A name that the code has reassigned is left to it."""
        for name, function in self.installed.items():
            if names.get(name) is function:
                del names[name]
        self.names, self.specs = names, {spec["name"]: spec for spec in specs}
        self.installed = {spec["name"]: self._define(spec) for spec in specs}
        names.update(self.installed)

    def raise_again(self, frame: FrameType, event: str, arg: object) -> Any:
        if event == "line" and self.step and self.finished:
            raise Finished(self)
        return self.raise_again

    def _define(self, spec: dict[str, Any]) -> Callable[..., Any]:
        def function(*args: object, **kwargs: object) -> Any:
            own = self.line
            return self.result(spec["name"], own, own.exchange(self.request(spec, args, kwargs)))

        function.__name__ = function.__qualname__ = spec["name"]
        function.__module__ = "__main__"
        function.__doc__ = f"{_signature(spec)}\n\n{spec['doc']}".rstrip()
        return function

    def request(self, spec: dict[str, Any], args: tuple[object, ...], kwargs: dict[str, object]) -> bytes:
        """Return the JSON of a call."""
        name, named = spec["name"], _bind(spec, args, kwargs)
        for key, value in named.items():
            if spec["source"] and callable(value):
                named[key] = source.module(value, self.sources, self.names, {*self.installed, magics.SHELL}) or value
        if os.getpid() != self.pid:
            raise ToolError(f"{name} cannot be called from a child process; use threads")
        request = values.dumps({"name": name, "args": named})
        if wire.CALL_ID + len(request) > wire.MAX_BODY:
            raise ToolError(f"the arguments of {name} are larger than {wire.MAX_BODY >> 20} MiB")
        if self.finished:
            raise self._unwind()
        return request

    def result(self, name: str, own: line.Line, body: bytes) -> Any:
        """Return or raise what the answer to a call on the given line says."""
        if not body:
            raise ToolError(f"{name} cannot be called after its step has ended")
        answer = wire.loads(body)
        if answer["final"]:
            self.finished |= own is self.line  # a thread may get here as late as the next step
            raise self._unwind()
        if "error" in answer:
            raise ToolError(answer["error"])
        if "short" in answer and isinstance(answer["value"], str):
            abridge.remember(answer["value"], answer["short"])
        return answer["value"]

    def _unwind(self) -> BaseException:
        """Another thread ends by SystemExit, for which it prints no traceback."""
        return Finished(self) if _thread.get_ident() == self.thread else SystemExit()


def _bind(spec: dict[str, Any], args: tuple[object, ...], kwargs: dict[str, object]) -> dict[str, object]:
    """Give every argument its name."""
    params = spec["params"] or []
    if len(args) > len(params):
        raise TypeError(f"{_signature(spec)} takes {len(params)} positional arguments but {len(args)} were given")
    named = {params[i]: value for i, value in enumerate(args)}
    for key in named.keys() & kwargs.keys():
        raise TypeError(f"{_signature(spec)} got multiple values for argument {key!r}")
    return {**named, **kwargs}


def _signature(spec: dict[str, Any]) -> str:
    return f"{spec['name']}({', '.join(spec['params'] or [])})"
