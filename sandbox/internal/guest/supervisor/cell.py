"""Compile and run a step as a notebook does a cell."""

from __future__ import annotations

import ast
import os

from . import magics
from .shims import Any, Callable, CodeType, suppress

_AWAIT = ast.PyCF_ALLOW_TOP_LEVEL_AWAIT


def compile_step(source: str, name: str, funcs: list[dict[str, Any]], note: Callable[[str], None]) -> list[CodeType]:
    """Compile a step, and apart from it the expression that it ends with."""
    head, _, line = source.rstrip().rpartition("\n")
    suspects = [func for func in funcs if _may_bind(source, func["name"])]
    if head and line[0].isalpha() and "\r" not in source and not suspects:
        with suppress(SyntaxError):  # the usual case, at half the cost of going through a syntax tree
            # The line breaks give the last line its number.
            last = _compile("\n" * (head.count("\n") + 1) + line, name, "eval")
            return [_compile(head + "\n", name, "exec"), last]
    _, tree = parse(source, name, note)
    for func in suspects:
        tree.body = [node for node in tree.body if not _is_copy(node, func, note)]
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

    def __init__(self) -> None:
        self.loop: Any = None
        self.pid = 0

    def run(self, code: CodeType, names: dict[str, Any]) -> Any:
        value = eval(code, names)
        return self._await(value) if code.co_flags & 0x80 else value  # inspect.CO_COROUTINE, from a slow module

    def _await(self, coroutine: Any) -> Any:
        import asyncio

        if self.pid != os.getpid() or self.loop.is_closed():  # a spare has lost its loop's descriptors
            self.loop, self.pid = asyncio.new_event_loop(), os.getpid()
        asyncio.set_event_loop(self.loop)
        task = self.loop.create_task(coroutine)
        try:
            return self.loop.run_until_complete(task)
        finally:
            if not task.cancel() and not task.cancelled():
                task.exception()  # or the loop would log it in a later step


def display(*values: object, **_: object) -> None:
    """Print each value, as a notebook without pictures shows it."""
    for value in values:
        print(value if isinstance(value, str) else repr(value))
