"""The process that holds a session's variables and runs its steps."""

from __future__ import annotations

import _ast
import _thread
import builtins
import os
import resource
import sys

from . import allowlist, functions, report, spare, values, wire
from .libc import signal

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import CodeType
    from typing import Any, NoReturn


class Interrupted(KeyboardInterrupt):
    """The step's time is up, or the host has cancelled it."""


class Worker:
    def __init__(self, spec: dict[str, Any], inbox: int, channel: int) -> None:
        self.workspace: str = spec["workspace"]
        self.keep: int = spec["output"]
        self.reader, self.channel = wire.Reader(inbox), channel
        self.host = functions.Host(self.reader, channel)
        self.sources = report.Sources()
        self.running = False

        # A huge allocation fails with a MemoryError, which costs no variables. Thread stacks count as data in full,
        # however little of them is used, so they are made smaller.
        hard = resource.getrlimit(resource.RLIMIT_DATA)[1]
        resource.setrlimit(resource.RLIMIT_DATA, (spec["memory"] if hard < 0 else min(spec["memory"], hard), hard))
        _thread.stack_size(2 << 20)

        vars(builtins)["ToolError"] = functions.ToolError
        self.boot = sys.modules["__main__"]  # still on the stack
        main = sys.modules["__main__"] = type(sys)("__main__")
        self.names = vars(main)
        self.names["__builtins__"] = builtins if spec["imports"] is None else allowlist.restricted(spec["imports"])
        sys.argv[:] = [""]
        sys.path[:0] = ["", *filter(None, os.environ.get("PYTHONPATH", "").split(":"))]

    def serve(self) -> NoReturn:
        while True:
            kind, step, body = self.reader.wait()
            if kind != wire.EXEC:
                continue
            if self.sources.count and spare.make(self.channel, (self.reader.fd, self.channel)):
                self.reader.data.clear()
                continue  # this is the spare, and the step that it slept through was killed
            wire.send(self.channel, wire.REPORT, step, values.dumps(self._step(step, wire.loads(body))))

    def _step(self, step: int, request: dict[str, Any]) -> dict[str, str]:
        self.host.begin(step)
        self.host.install(request["funcs"], self.names)
        signal.signal(signal.SIGINT, self._interrupt)
        value, error = "", None
        try:
            try:
                self.running = True
                value = self._run(request["source"])
            finally:
                self.running = False
        except BaseException as caught:
            error = caught
        _flush()
        if os.getpid() != self.host.pid:  # the code forked, and its child has reached the end
            code = error.code if isinstance(error, SystemExit) else int(error is not None)
            os._exit(code if isinstance(code, int) else int(code is not None))
        self.host.end()
        try:
            return {"value": self._clip(value)} if error is None else self._explain(error)
        finally:
            del error  # its traceback holds this frame, and the cycle would keep the step's objects alive

    def _run(self, source: str) -> str:
        body, last = _compile(source, self.sources.add(source))
        exec(body, self.names)
        value = eval(last, self.names) if last else None
        return "" if value is None else repr(value)

    def _interrupt(self, *_: object) -> None:
        if self.running:
            raise Interrupted

    def _explain(self, error: BaseException) -> dict[str, str]:
        if isinstance(error, functions.Finished) or isinstance(error, SystemExit) and error.code in (None, 0):
            return {}
        stopped = isinstance(error, Interrupted)
        text = self._clip(report.describe(error, self.sources, self.workspace, frames_only=stopped))
        kind = "interrupted" if stopped else "memory" if isinstance(error, MemoryError) else "exception"
        return {"kind": kind, "error": text}

    def _clip(self, text: str) -> str:
        half = min(self.keep, 1 << 20) // 2
        if len(text) <= 2 * half:
            return text
        return f"{text[:half]}\n[... {len(text) - 2 * half} characters left out ...]\n{text[len(text) - half :]}"


def _compile(source: str, name: str) -> tuple[CodeType, CodeType | None]:
    """Compile a step, and apart from it the expression that it ends with."""
    head, _, line = source.rstrip().rpartition("\n")
    if head and line[0].isalpha() and "\r" not in source:
        try:  # the usual case, at half the cost of going through a syntax tree
            last = compile("\n" * (head.count("\n") + 1) + line, name, "eval", dont_inherit=True)
            return compile(head + "\n", name, "exec", dont_inherit=True), last
        except SyntaxError:
            pass
    tree: Any = compile(source, name, "exec", _ast.PyCF_ONLY_AST, dont_inherit=True)
    if not tree.body or not isinstance(tree.body[-1], _ast.Expr):
        return compile(tree, name, "exec", dont_inherit=True), None
    expression = _ast.Expression(tree.body.pop().value)
    return compile(tree, name, "exec", dont_inherit=True), compile(expression, name, "eval", dont_inherit=True)


def _flush() -> None:
    for stream in (sys.stdout, sys.stderr):
        try:
            stream.flush()
        except Exception:
            pass
