"""Compile modules of the harness into as few bytes as will do, since every solver is sent them."""

from __future__ import annotations

import ast
import marshal


def bundle(sources: list[list[str]]) -> bytes:
    """Return the name and the code of each module, marshalled together so that they share their strings."""
    return marshal.dumps([(name, compile(bare(text), name + ".py", "exec", optimize=2)) for name, text in sources])


def bare(text: str) -> ast.Module:
    """Parse a module, less the annotations of its functions."""
    tree = ast.parse(text)
    for node in ast.walk(tree):
        if isinstance(node, ast.FunctionDef):
            node.returns = None
        elif isinstance(node, ast.arg):
            node.annotation = None
    # Python would import __future__, which is needed only to compile.
    tree.body = [node for node in tree.body if getattr(node, "module", "") != "__future__"]
    return tree
