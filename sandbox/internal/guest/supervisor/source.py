"""Write a function or class that a step defined as a module of its own."""

from __future__ import annotations

import ast
import sys

from . import cell, report
from .shims import Any, FrameType, Iterator

_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
_DEFINITIONS = (*_FUNCTIONS, ast.ClassDef)
# After one of these, what a name held before no longer matters.
_CERTAIN = (*_DEFINITIONS, ast.Import, ast.ImportFrom, ast.Assign, ast.AnnAssign)


class Statement:
    """A statement at the top level of a step."""

    def __init__(self, lines: list[str], node: Any) -> None:
        first = min(part.lineno for part in [node, *getattr(node, "decorator_list", [])])
        # The tree counts columns in bytes.
        own = [line.encode() for line in lines[first - 1 : node.end_lineno]]
        own[-1] = own[-1][: node.end_col_offset]  # semicolons may put others on its lines
        own[0] = own[0][node.col_offset :]
        self.node, self.text = node, b"\n".join(own).decode()
        self.binds, self.changes = set(_bound(node)), set(_changed(node))

    def reads(self) -> tuple[set[str], set[str]]:
        """Return the global names that the statement uses as it runs, and those that its functions use later."""
        import symtable

        top = symtable.symtable(self.text, "<source>", "exec")
        inner, tables = set(), top.get_children()
        for table in tables:
            tables += table.get_children()
            inner |= {s.get_name() for s in table.get_symbols() if s.is_global()}
        loops = [part for part in ast.walk(self.node) if isinstance(part, (ast.For, ast.comprehension))]
        counters = {name for loop in loops for name in _bound(loop.target)}
        now = ({s.get_name() for s in top.get_symbols() if s.is_referenced()} | self.changes) - counters
        return now if isinstance(self.node, _FUNCTIONS) else now | inner, inner


def module(value: Any, sources: report.Sources, names: dict[str, Any], foreign: set[str]) -> str | None:
    """Return the statements that made value and all that it uses, in order. None of them uses a foreign name."""
    own = [name for name, other in names.items() if other is value]
    statements = list(_statements(sources))
    end = len(statements)
    pending = [(name, end) for name in sorted(own, key=lambda name: name != getattr(value, "__name__", ""))[:1]]
    seen, chosen = set(pending), set()
    # Each entry is a name, and the statement before which its value is wanted. The list grows as it is read.
    for name, before in pending:
        for at in reversed(range(before)):
            statement = statements[at]
            if not {name, "*"} & statement.binds and name not in statement.changes:
                continue
            now, later = statement.reads()
            if now & foreign:
                continue
            chosen.add(at)
            # A function reads its globals when it is called, so it needs their last values.
            needs = {(n, at) for n in now if n in names} | {(n, end) for n in later if n in names}
            pending += needs - seen
            seen |= needs
            if name in statement.binds and isinstance(statement.node, _CERTAIN):
                break
    return "\n\n".join(statements[at].text for at in sorted(chosen)) + "\n" if chosen else None


def _statements(sources: report.Sources) -> Iterator[Statement]:
    """Yield the statements that have run to their end."""
    stopped = dict(sources.stopped)
    frame: FrameType | None = sys._getframe()
    while frame:
        if frame.f_code.co_name == "<module>":
            stopped[frame.f_code.co_filename] = frame.f_lineno + 1  # `def f(): ...; tool(f)` has one line
        frame = frame.f_back
    for step, written in sources.texts.items():
        try:
            text, tree = cell.parse(written, step, lambda _: None)
        except (SyntaxError, ValueError):
            continue
        lines = text.replace("\r", "\n").split("\n")
        yield from (Statement(lines, node) for node in tree.body if node.end_lineno < stopped.get(step, sys.maxsize))


def _bound(node: ast.AST) -> Iterator[str]:
    """Yield the global names that node assigns. A star import yields "*"."""
    if isinstance(node, _DEFINITIONS):
        yield node.name
    elif isinstance(node, ast.alias):
        yield node.asname or node.name.partition(".")[0]
    elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
        yield node.id
    elif not isinstance(node, (ast.comprehension, ast.Lambda)):
        for child in ast.iter_child_nodes(node):
            yield from _bound(child)


def _changed(node: ast.AST) -> Iterator[str]:
    """Yield the names of what node changes in place, as `a[0] = 1`, `a += 1` and `a.sort()` do."""
    target: Any = None
    if isinstance(node, (ast.Subscript, ast.Attribute)) and not isinstance(node.ctx, ast.Load):
        target = node
    elif isinstance(node, ast.AugAssign):
        target = node.target
    elif isinstance(node, ast.Expr) and isinstance(node.value, ast.Call):
        target = getattr(node.value.func, "value", None)
    while isinstance(target, (ast.Subscript, ast.Attribute)):
        target = target.value
    if isinstance(target, ast.Name):
        yield target.id
    if not isinstance(node, _DEFINITIONS):
        for child in ast.iter_child_nodes(node):
            yield from _changed(child)
