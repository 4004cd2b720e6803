"""Definitions and references in Python's syntax tree."""

from __future__ import annotations

import ast
import re
import warnings
from typing import Iterator, Tuple

# A line, the class or function around it, and whether it is an assignment.
Definition = Tuple[int, str, bool]
SUFFIXES = (".py", ".pyi")
FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)


def parse(path: str, text: str) -> ast.Module | None:
    """Returns nothing for a file that this interpreter cannot parse, or whose lines it counts unlike git."""
    if not path.endswith(SUFFIXES) or re.search("\r(?!\n)", text):
        return None
    warnings.simplefilter("ignore")
    try:
        return ast.parse(text)
    except (SyntaxError, ValueError, MemoryError, RecursionError):
        return None


def definitions(node: ast.AST, name: str, owner: str = "", in_function: bool = False) -> Iterator[Definition]:
    for child in ast.iter_child_nodes(node):
        if isinstance(child, (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)):
            if child.name == name:
                yield child.lineno, owner, False
            yield from definitions(child, name, child.name, isinstance(child, FUNCTIONS))
        elif isinstance(child, ast.Name):
            if child.id == name and isinstance(child.ctx, ast.Store) and not in_function:
                yield child.lineno, owner, True
        elif not isinstance(child, ast.expr):
            yield from definitions(child, name, owner, in_function)


def references(tree: ast.AST, name: str, local: bool = False) -> list[int]:
    """Returns the lines that use name, also under an alias, but not where a local variable hides it."""
    aliases = {node.asname for node in ast.walk(tree) if isinstance(node, ast.alias) and node.name == name}
    found: set[int] = set()
    stack: list[tuple[ast.AST, bool]] = [(tree, False)]
    while stack:
        node, hidden = stack.pop()
        if isinstance(node, ast.Name) and (node.id in aliases or node.id == name and not hidden):
            found.add(node.lineno)
        elif isinstance(node, ast.arg) and local and node.arg == name and not hidden:
            found.add(node.lineno)
        elif isinstance(node, ast.Attribute) and node.attr == name and not local:
            found.add(node.end_lineno or node.lineno)
        elif isinstance(node, (ast.Import, ast.ImportFrom)):
            found.update(getattr(a, "lineno", node.lineno) for a in node.names if name in a.name.split("."))
        # Decorators and default values belong to the scope outside a function.
        inner = {id(s) for s in node.body} if isinstance(node, FUNCTIONS) and node is not tree else set()
        hides = bool(inner) and binds(node, name)
        stack += [(child, hidden or hides and id(child) in inner) for child in ast.iter_child_nodes(node)]
    return sorted(found)


def binds(function: ast.AST, name: str) -> bool:
    """Reports whether name is a parameter or a variable of the function itself."""
    bound, stack = False, list(ast.iter_child_nodes(function))
    while stack:
        node = stack.pop()
        if isinstance(node, (ast.Global, ast.Nonlocal)) and name in node.names:
            return False
        if isinstance(node, ast.Name):
            bound = bound or node.id == name and isinstance(node.ctx, ast.Store)
        elif isinstance(node, ast.arg):
            bound = bound or node.arg == name
        elif not isinstance(node, (*FUNCTIONS, ast.ClassDef, ast.Lambda, ast.comprehension)):
            stack += ast.iter_child_nodes(node)
    return bound


def local_scope(tree: ast.AST, name: str, line: int) -> ast.AST | None:
    """Returns the innermost function around a line in which name is a local variable."""
    around = [n for n in ast.walk(tree) if isinstance(n, FUNCTIONS) and n.lineno <= line <= (n.end_lineno or 0)]
    if any(node.name == name and node.lineno == line for node in around):
        return None
    return next((node for node in reversed(around) if binds(node, name)), None)
