"""Compile and run a step as a notebook does a cell."""

from __future__ import annotations

import ast
import os

from . import awaits, ipython, magics
from .shims import Any, Callable, CodeType, suppress

_AWAIT = ast.PyCF_ALLOW_TOP_LEVEL_AWAIT


def compile_step(source: str, name: str, funcs: list[dict[str, Any]], note: Callable[[str], None]) -> list[CodeType]:
    """Compile a step, and apart from it the expression that it ends with."""
    head, _, line = source.rstrip().rpartition("\n")
    suspects = [func for func in funcs if _may_bind(source, func["name"])]
    asynchronous = awaits.mentioned(source)
    rewritten = suspects or asynchronous or "IPython" in source
    if head and line[0].isalpha() and "\r" not in source and not rewritten:
        with suppress(SyntaxError):  # the usual case, at half the cost of going through a syntax tree
            # The line breaks give the last line its number.
            last = _compile("\n" * (head.count("\n") + 1) + line, name, "eval")
            return [_compile(head + "\n", name, "exec"), last]
    _, tree = parse(source, name, note)
    for func in suspects:
        tree.body = [node for node in tree.body if not _is_copy(node, func, note)]
    if asynchronous:
        awaits.rewrite(tree)
    if "IPython" in source:
        ipython.redirect(tree)
    if not tree.body or not isinstance(tree.body[-1], ast.Expr):
        return [_compile(tree, name, "exec")]
    expression = ast.Expression(tree.body.pop().value)
    return [_compile(tree, name, "exec"), _compile(expression, name, "eval")]


def _compile(source: Any, name: str, mode: str, flags: int = 0) -> Any:
    return compile(source, name, mode, _AWAIT | flags, dont_inherit=True)  # or steps would get our __future__


def parse(source: str, name: str, note: Callable[[str], None]) -> tuple[str, Any]:
    """Return source as Python, and its tree. Python itself points out IPython's lines, so no string is touched."""
    source = magics.replace_cell(source.replace("\r\n", "\n"), note)
    while True:
        try:
            return source, _compile(source, name, "exec", ast.PyCF_ONLY_AST)
        except SyntaxError as error:
            python = magics.replace_line(source, error.lineno or 0, note)
            if python is None:
                raise
            source = python


def _may_bind(source: str, name: str) -> bool:
    """A cheap test that spares most steps a syntax tree."""
    return name in source and (f"def {name}" in source or f"{name} =" in source)


def _is_copy(node: ast.stmt, func: dict[str, Any], note: Callable[[str], None]) -> bool:
    """Report whether node only restates a host function. A function of the code's own by that name is kept."""
    name = func["name"]
    if isinstance(node, ast.Assign) and any(getattr(target, "id", "") == name for target in node.targets):
        note(f"{name} is a function that you are given. Assigning to it does not call it: write {name}(...).")
    if not isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef)) or node.name != name:
        return False
    if func["final"] or all(_is_filler(statement) for statement in node.body):
        note(f"Your definition of {name} was ignored. That function exists already: just call it.")
        return True
    note(f"Your own {name} hides the one that you are given, for this step. To use that one, do not define it.")
    return False


def _is_filler(statement: ast.stmt) -> bool:
    """Report whether a statement computes nothing, as in the body of a stub."""
    if isinstance(statement, (ast.Expr, ast.Return)):
        return not any(isinstance(part, (ast.Call, ast.BinOp)) for part in ast.walk(statement))
    return isinstance(statement, (ast.Pass, ast.Raise))


class Runner:
    """Runs compiled code. That which awaits gets one event loop, so that a task can outlive its step."""

    def __init__(self, prepare: Callable[[Any], None]) -> None:
        self.prepare = prepare  # is given each new loop
        self.loop: Any = None
        self.pid = 0

    def run(self, source: str, parts: list[CodeType], names: dict[str, Any]) -> Any:
        """Return the value of a step's last part. A step that does not get that far takes its tasks with it."""
        earlier = self._tasks()
        try:
            return self._run(source, parts, names)
        except BaseException:
            self._cancel(self._tasks() - earlier)
            raise

    def _run(self, source: str, parts: list[CodeType], names: dict[str, Any]) -> Any:
        # What a last line awaits may be a task that the lines before make. They need the loop, unless they run one.
        if _awaits(parts[-1]) and "asyncio" in source and "asyncio.run(" not in source and "run_until" not in source:
            return self._await(_run_all(parts, names))
        for code in parts:
            value = self._await(eval(code, names)) if _awaits(code) else eval(code, names)
        return value

    def _has_loop(self) -> bool:
        return self.pid == os.getpid() and not self.loop.is_closed()  # a spare has lost its loop's descriptors

    def _tasks(self) -> set[Any]:
        if not self._has_loop():
            return set()
        import asyncio

        return asyncio.all_tasks(self.loop)

    def _await(self, coroutine: Any) -> Any:
        import asyncio

        if not self._has_loop():
            self.loop, self.pid = asyncio.new_event_loop(), os.getpid()
            self.prepare(self.loop)
        asyncio.set_event_loop(self.loop)
        task = self.loop.create_task(coroutine)
        try:
            return self.loop.run_until_complete(task)
        finally:
            if not task.cancel() and not task.cancelled():
                task.exception()  # or the loop would log it in a later step

    def _cancel(self, tasks: set[Any]) -> None:
        """Unwind tasks now. In a later step they would call its host functions, or pass the interrupt on to it."""
        for task in tasks:
            task.cancel()
        for _ in range(100):  # a task can refuse
            if all(task.done() for task in tasks):
                return
            self.loop.stop()  # so that it makes one round
            with suppress(BaseException):
                self.loop.run_forever()


def _awaits(code: CodeType) -> bool:
    return bool(code.co_flags & 0x80)  # inspect.CO_COROUTINE, from a slow module


async def _run_all(parts: list[CodeType], names: dict[str, Any]) -> Any:
    for code in parts:
        value = await eval(code, names) if _awaits(code) else eval(code, names)
    return value
