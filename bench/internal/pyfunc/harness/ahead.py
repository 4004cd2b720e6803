"""The calls that tests are sure to make, which can go to the solver in one message with the solution.

A message costs more than most calls do. Only arguments go ahead, and never what the result is compared with.
"""

from __future__ import annotations

import ast
import re
from types import CodeType

from .shims import Any


def calls(texts: list[str], tests: list[ast.Module], function: str) -> list[tuple[Any, ...]]:
    """Return the arguments with which the first tests call function, up to one of which that cannot be told."""
    found = []
    for text, test in zip(texts, tests):
        args = _arguments(text, test, function)
        if args is None:
            break
        found.append(args)
    return found


def _arguments(text: str, test: ast.Module, function: str) -> tuple[Any, ...] | None:
    """Return the arguments of a plain test's call of function, if that is its first and only one, and on constants."""
    if len(test.body) != 1 or not isinstance(test.body[0], ast.Assert) or re.findall(r"\w+", text).count(function) != 1:
        return None
    node: ast.expr | None = test.body[0].test
    while node and not (isinstance(node, ast.Call) and getattr(node.func, "id", "") == function):
        node = _first_operand(node)
    if not isinstance(node, ast.Call) or node.keywords:
        return None
    try:
        code = compile(ast.Expression(ast.copy_location(ast.Tuple(node.args, ast.Load()), node)), "<test>", "eval")
        is_constant = not code.co_names and CodeType not in map(type, code.co_consts)
        return eval(code, {}) if is_constant else None
    except Exception:  # the test will meet it too
        return None


def _first_operand(node: ast.expr) -> ast.expr | None:
    if isinstance(node, ast.Call):
        return node.args[0] if node.args else None
    if isinstance(node, ast.UnaryOp):
        return node.operand
    return node.left if isinstance(node, (ast.Compare, ast.BinOp)) else None
