"""Finds the names that a Python file reads and nothing defines. Where it cannot be sure, it finds none."""

from __future__ import annotations

import ast
import builtins
import re
import symtable
import warnings
from typing import Iterator

# What the interpreter, the site module, other versions and platforms, gettext and IPython provide.
PROVIDED = """
    __file__ __path__ __builtins__ __cached__ __annotations__ __module__ __qualname__ __class__ __dict__ __classdict__
    __conditional_annotations__ exit quit help copyright credits license WindowsError aiter anext EncodingWarning
    BaseExceptionGroup ExceptionGroup PythonFinalizationError reveal_type _ get_ipython display
""".split()
# The ways in which a file can define names that its text does not show.
DYNAMIC = re.compile(
    r"\bimport\s*\*|\b(?:globals|vars|locals)\(\)|(?<![\w.])exec\(|sys\.modules\[__name__\]|\bglobal_enum\b"
    r"|\._convert_\(|\bbuiltins(?:__)?\.\w+ *=[^=]|setattr\(_*builtins|(?<![\w.])var\(['\"]",
)
VERSION_TEST = re.compile(r"version|\bPY[23]|\bpy[23]")


def names(text: str) -> dict[str, int]:
    """Returns each undefined name with the first line that reads it."""
    warnings.simplefilter("ignore")
    try:
        scopes = list(nested(symtable.symtable(text, "<file>", "exec")))
        defined = {*vars(builtins), *PROVIDED}
        for scope in scopes:
            bound = (s for s in scope.get_symbols() if s.is_assigned() or s.is_imported() or s.is_namespace())
            defined.update(s.get_name() for s in bound if scope is scopes[0] or s.is_declared_global())
        starts: dict[str, int] = {}  # of the first scope that reads the name
        for scope in sorted(scopes, key=lambda scope: scope.get_lineno()):
            for symbol in scope.get_symbols():
                if symbol.is_referenced() and symbol.get_name() not in defined and is_global(symbol):
                    starts.setdefault(symbol.get_name(), scope.get_lineno())
        if not starts or DYNAMIC.search(text):
            return {}
        reads = sorted(unguarded(ast.parse(text)), key=lambda node: -node.lineno)
    except (SyntaxError, ValueError, MemoryError, RecursionError):
        return {}
    return {node.id: node.lineno for node in reads if node.id in starts and node.lineno >= starts[node.id]}


def nested(scope: symtable.SymbolTable) -> Iterator[symtable.SymbolTable]:
    yield scope
    for child in scope.get_children():
        yield from nested(child)


def is_global(symbol: symtable.Symbol) -> bool:
    """Symbol.is_global takes a function that is named top for the module."""
    return not (symbol.is_free() or symbol.is_local() or symbol.is_parameter())


def unguarded(tree: ast.AST) -> list[ast.Name]:
    """Returns the reads of names, but for any name that the code somewhere expects to be missing."""
    expected: set[str] = set()
    for node in ast.walk(tree):
        guarded: list[ast.stmt] = []
        if isinstance(node, ast.Try) and any(not h.type or "NameError" in ast.dump(h.type) for h in node.handlers):
            guarded = node.body
        elif isinstance(node, ast.With) and any("NameError" in ast.dump(item) for item in node.items):
            guarded = node.body
        elif isinstance(node, ast.If) and VERSION_TEST.search(ast.dump(node.test)):
            guarded = node.body + node.orelse
        expected.update(name.id for statement in guarded for name in reads_in(statement))
    return [name for name in reads_in(tree) if name.id not in expected]


def reads_in(tree: ast.AST) -> list[ast.Name]:
    return [node for node in ast.walk(tree) if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load)]
