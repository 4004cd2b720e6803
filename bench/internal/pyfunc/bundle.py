"""Compile modules of the harness into as few bytes as will do, since every solver is sent them."""

from __future__ import annotations

import ast
import marshal


def bundles(sources: dict[str, str], lists: list[str]) -> dict[str, bytes]:
    """Marshal the names and the code of each list of modules together, so that they share their strings."""
    codes = {name: compile(bare(text), name + ".py", "exec", optimize=2) for name, text in sources.items()}
    return {names: marshal.dumps([(name, codes[name]) for name in names.split()]) for names in lists}


def bare(text: str) -> ast.Module:
    """Parse a module, less the annotations of its functions and methods."""
    tree = ast.parse(text)
    for outer in tree.body:
        for node in outer.body if isinstance(outer, ast.ClassDef) else [outer]:
            if isinstance(node, ast.FunctionDef):
                node.returns = None
                for parameter in node.args.args:
                    parameter.annotation = None
    return tree
