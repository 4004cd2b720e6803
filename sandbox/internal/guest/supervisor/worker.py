"""The process that holds a session's variables and runs its steps."""

from __future__ import annotations

import _thread
import builtins
import os
import resource
import select
import signal
import sys

from . import (
    abridge,
    awaits,
    cell,
    display,
    functions,
    imports,
    locks,
    magics,
    packages,
    report,
    spare,
    stale,
    streams,
    tasks,
    values,
    wire,
)
from .shims import Any, FrameType, NoReturn, set_handler, suppress

_REHEARSAL = b"""{"source": "n = len([1, 'a'])",
    "funcs": [{"name": "f", "doc": "", "params": null, "final": false, "source": false}]}"""


class Interrupted(KeyboardInterrupt):
    """The step's time is up, or the host has cancelled it."""


class Worker:
    def __init__(self, spec: dict[str, Any], inbox: int, channel: int) -> None:
        self.workspace: str = spec["workspace"]
        self.output_limit: int = spec["limits"]["Output"]
        self.reader, self.channel = wire.Reader(inbox), channel
        self.sources = report.Sources()
        self.host = functions.Host(self.reader, channel, self.sources)
        self.running = False
        adapter = tasks.Adapter(self.host, spec["limits"])
        self.streams, self.runner = streams.Streams(), cell.Runner(adapter.prepare)
        self.notes: list[str] = []
        self.display = display.Display(lambda note: self.notes.append(note))
        _limit_data(spec["limits"]["Memory"])
        _reseed()
        if sys.version_info >= (3, 14):
            imports.fork_by_default()

        self.shell = magics.Shell(lambda name: eval(f"__import__({name!r})", self.names))
        vars(builtins).update({"ToolError": functions.ToolError, "display": self.display.display})
        vars(builtins).update({magics.SHELL: self.shell, awaits.ADAPTER: adapter})
        # Steps get a real main module, in which pickle and multiprocessing can find their classes and functions.
        self.boot = sys.modules["__main__"]  # still on the stack
        main = sys.modules["__main__"] = type(sys)("__main__")
        self.names = vars(main)
        self.names["__builtins__"] = builtins if spec["imports"] is None else imports.restricted(spec["imports"])
        self.modules = stale.Tracker(self.workspace, self.names)
        sys.argv[:] = [""]
        sys.path[:0] = ["", *filter(None, os.environ.get("PYTHONPATH", "").split(":"))]

    def serve(self) -> NoReturn:
        while True:
            kind, step, body = self.reader.wait()
            if kind in (wire.EXEC, wire.PREPARE):
                if not self.sources.texts:
                    _prefer_workspace()
                    if kind == wire.EXEC:  # no sooner, since the host may be copying a fork's files into this sandbox
                        packages.activate()
                wire.send(self.channel, wire.REPORT, step, values.dumps(self._step(step, wire.loads(body))))
                if kind == wire.PREPARE:  # the host's own code, which has defined nothing
                    self.sources.texts.clear()
            elif kind == wire.SPARE:
                self._leave_spare(movable=bool(body))
            # Anything else is an answer to a call that nobody waits for any more.

    def _leave_spare(self, movable: bool) -> None:
        if spare.make(self.channel, (self.reader.fd, self.channel, self.streams.output), self.workspace, movable):
            self.reader.data.clear()  # this is the spare, and the step that it slept through was killed
            self.runner.pid = 0  # in another sandbox it may have the id of the process that made the event loop
        elif not movable:
            self._rehearse()

    def _rehearse(self) -> None:
        """Go through the motions of a step, unless one is waiting, and change nothing that the code can see.

        After a fork, the first write to each page costs a fault and a copy. That would be most of a short step's time.
        """
        with suppress(Exception):  # the code may have broken anything
            if self.reader.data or select.select([self.reader.fd], [], [], 0)[0]:
                return
            reader, names = wire.Reader(-1), {"__builtins__": builtins}
            reader.data += wire.frame(wire.EXEC, 0, _REHEARSAL)
            request = wire.loads(reader.wait()[2])
            host = functions.Host(reader, -1, self.sources)
            host.install(request["funcs"], names)
            self.streams.restore()
            set_handler(signal.SIGINT, self._interrupt)
            source = request["source"]
            cell.Runner(print).run(source, cell.compile_step(source, "", [], print), names)
            self.streams.flush()
            host.end()
            values.dumps({"value": self._clip(repr(1)), "notes": list(dict.fromkeys("")), "status": 0})

    def _step(self, step: int, request: dict[str, Any]) -> dict[str, Any]:
        self.host.begin(step)
        self.streams.restore()
        self.notes, self.shell.failed = [], 0
        self.host.install(request["funcs"], self.names)
        set_handler(signal.SIGINT, self._interrupt)  # each time, since a step may have replaced it
        value, error = "", None
        # The interrupt may come at any moment while running is set, so that is set and cleared inside the outer try.
        try:
            try:
                self.running = True
                value = self._run(request["source"], request["funcs"])
            finally:
                self.running = False
        except BaseException as caught:
            error = caught
            self.sources.stop(caught)
        self.streams.flush()
        if os.getpid() != self.host.pid:  # the code forked, and its child has reached the end
            code = error.code if isinstance(error, SystemExit) else int(error is not None)
            os._exit(code if isinstance(code, int) else int(code is not None))
        self.host.end()
        with suppress(Exception):  # the code may have broken anything
            self.notes += self.modules.notes(request["source"])
        try:
            outcome = {"value": self._clip(value)} if error is None else self._explain(error)
            outcome.update(self.display.take())
            return {**outcome, "notes": list(dict.fromkeys(self.notes)), "status": self.shell.failed}
        finally:
            del error  # its traceback holds this frame, and the cycle would keep the step's objects alive

    def _run(self, source: str, funcs: list[dict[str, Any]]) -> str:
        parts = cell.compile_step(source, self.sources.add(source), funcs, self.notes.append)
        with self.display:
            value = self.runner.run(source, parts, self.names)
            if value is None:
                return ""
            self.display.show(value)
            return abridge.shorten(repr(value))

    def _interrupt(self, _: int, frame: FrameType | None) -> None:
        """Raise where that does no harm."""
        if not self.running:
            return
        loop = tasks.loop_at_work(frame)
        if signal.SIGINT in signal.pthread_sigmask(signal.SIG_BLOCK, ()):
            # Another thread took the signal while this one is amid frames. Now it is pending until that is over.
            signal.raise_signal(signal.SIGINT)
        elif loop:  # which could lose a task that it was about to wake, and then wait for it for good
            loop.call_soon_threadsafe(self._stop, self.host.step)
        elif locks.at_risk(frame):
            step = self.host.step
            locks.when_safe(lambda: self._stop(step))
        else:
            self._stop(self.host.step)

    def _stop(self, step: int) -> None:
        if self.running and step == self.host.step:
            raise Interrupted

    def _explain(self, error: BaseException) -> dict[str, str]:
        if isinstance(error, functions.Finished) or isinstance(error, SystemExit) and error.code in (None, 0):
            return {}
        if isinstance(error, ImportError) and (error.name or "").startswith("IPython"):
            self.notes.append("This is not IPython. display() needs no import. It shows images, and prints the rest.")
        stopped = isinstance(error, Interrupted)
        text = self._clip(report.describe(error, self.sources, self.workspace, frames_only=stopped))
        kind = "interrupted" if stopped else "memory" if isinstance(error, MemoryError) else "exception"
        return {"kind": kind, "error": text}

    def _clip(self, text: str) -> str:
        """Keep a report well within a frame. The host bounds it again, in bytes, since this is the code's process."""
        half = min(self.output_limit, 1 << 20) // 2
        if len(text) <= 2 * half:
            return text
        return f"{text[:half]}\n[... {len(text) - 2 * half} characters left out ...]\n{text[len(text) - half :]}"


def _prefer_workspace() -> None:
    """Forget the supervisor's modules of which the workspace has its own. A script would find those, so a step must."""
    with suppress(OSError):
        entries = set(os.listdir())
        for name in ("ast", "ctypes", "enum", "json", "operator", "select", "signal", "socket", "struct"):
            if name + ".py" in entries or name in entries and os.path.isfile(name + "/__init__.py"):
                sys.modules.pop(name, None)


def _reseed() -> None:
    """Keep the sandboxes of a server from drawing the same numbers from a module that it has preloaded.

    The standard random module sees to that itself.
    """
    for name in ("numpy.random", "torch"):
        if name in sys.modules:
            sys.modules[name].seed()


def _limit_data(memory: int) -> None:
    """Make a huge allocation fail with a MemoryError, which costs no variables."""
    if "t" in sys.abiflags:
        return  # its allocator maps a gigabyte at a time, so only the watchdog can tell what is used
    # Only the soft limit is set, and on data: RLIMIT_AS crashes programs that reserve addresses, such as go and node.
    hard = resource.getrlimit(resource.RLIMIT_DATA)[1]
    resource.setrlimit(resource.RLIMIT_DATA, (memory if hard < 0 else min(memory, hard), hard))
    _thread.stack_size(2 << 20)  # stacks count as data in full, however little of them is used
