"""Write a function or class that a step defined as a module of its own."""

from __future__ import annotations

import ast

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Iterator


class Statement:
    """A statement at the top level of a step."""

    def __init__(self, step: str, lines: list[str], node: Any) -> None:
        self.step, self.node = step, node
        self.first = min(part.lineno for part in [node, *getattr(node, "decorator_list", [])])
        own = [line.encode() for line in lines[self.first - 1 : node.end_lineno]]
        own[-1] = own[-1][: node.end_col_offset]  # semicolons may put others on its lines
        own[0] = own[0][node.col_offset :]
        self.text = b"\n".join(own).decode()
        self.binds = set(_bound(node))

    def reads(self) -> set[str]:
        """Return the global names that the statement uses, in its functions too."""
        import symtable

        found, tables = set(), [symtable.symtable(self.text, self.step, "exec")]
        for table in tables:
            tables += table.get_children()
            used = [s for s in table.get_symbols() if s.is_referenced() or s.is_declared_global()]
            found |= {s.get_name() for s in used if s.is_global() or table is tables[0]}
        return found

    def defines(self, value: Any) -> bool:
        code = getattr(getattr(value, "__wrapped__", value), "__code__", None)
        return (
            code is not None
            and code.co_filename == self.step
            and self.first <= code.co_firstlineno <= self.node.end_lineno
        )


def module(value: Any, steps: dict[str, str], names: dict[str, Any]) -> str | None:
    """Return the statement that defines value, after the imports, helpers and constants that it needs."""
    statements = list(_statements(steps))
    pending = [name for name, other in names.items() if other is value]
    seen: set[str] = set()
    chosen: set[Statement] = set()
    while pending:
        name = pending.pop()
        if name in seen or name not in names:
            continue
        seen.add(name)
        binders = [s for s in statements if name in s.binds] or [s for s in statements if "*" in s.binds]
        # The latest may not have run, but a function knows where it was defined.
        for statement in ([s for s in binders if s.defines(names[name])] or binders)[-1:]:
            chosen.add(statement)
            pending += statement.reads()
    return "\n\n".join(s.text for s in statements if s in chosen) + "\n" if chosen else None


def _statements(steps: dict[str, str]) -> Iterator[Statement]:
    for step, text in steps.items():
        try:
            tree = ast.parse(text)
        except (SyntaxError, ValueError):
            continue
        lines = text.replace("\r\n", "\n").replace("\r", "\n").split("\n")
        yield from (Statement(step, lines, node) for node in tree.body)


def _bound(node: ast.AST) -> Iterator[str]:
    if isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)):
        yield node.name
    elif isinstance(node, ast.alias):
        yield node.asname or node.name.partition(".")[0]
    elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
        yield node.id
    elif not isinstance(node, (ast.comprehension, ast.Lambda)):
        for child in ast.iter_child_nodes(node):
            yield from _bound(child)
