"""Cut a step's code down to its definitions."""

from __future__ import annotations

import ast
import re

MAX_LINES = 300
KEPT = (ast.Import, ast.ImportFrom, ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)


def definitions(sources: list[str], name: str) -> list[str]:
    """Return each source's version of the function name, with the helpers defined up to there."""
    found: list[str] = []
    earlier: dict[str, str] = {}
    for source in sources:
        source, tree = readable(source)
        lines = source.split("\n")
        for node in tree.body:
            if isinstance(node, KEPT) or is_constant(node):
                start = min(part.lineno for part in [node, *getattr(node, "decorator_list", [])])
                text = "\n".join(lines[start - 1 : node.end_lineno])
                key = getattr(node, "name", text)
                earlier.pop(key, None)
                earlier[key] = text
        if any(getattr(node, "name", "") == name for node in tree.body):
            found.append("\n".join(earlier.values()) + "\n")
        for part in ast.walk(tree):  # source that the model kept in a string
            if isinstance(part, ast.Constant) and isinstance(part.value, str) and f"def {name}" in part.value:
                found.append(part.value)
    return found


def readable(source: str) -> tuple[str, ast.Module]:
    """Parse source or, if it leaves a string open, as much of that string as is Python."""
    inside = re.split("\"\"\"|'''", source, maxsplit=1)[1:]
    lines = "".join(inside).split("\n")[:MAX_LINES]
    for text in (source, *("\n".join(lines[:end]) for end in range(len(lines), 0, -1))):
        try:
            return text, ast.parse(text)
        except (SyntaxError, ValueError):
            pass
    return "", ast.parse("")


def is_constant(node: ast.stmt) -> bool:
    if not isinstance(node, ast.Assign) or isinstance(getattr(node.value, "value", None), str):
        return False
    return not any(isinstance(part, (ast.Call, ast.Name)) for part in ast.walk(node.value))
