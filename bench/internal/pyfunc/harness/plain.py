"""Plain code computes with values and reaches nothing else, so it can share a judge with other jobs.

It cannot see what they have left in memory, and leaves nothing that they could meet: it imports only math, uses no
attribute or builtin that leads to the interpreter or to a file, sets no attribute, and has no class or finally block
that could run after its job. Whatever is not listed here is not plain, which only makes it slower to grade.
"""

from __future__ import annotations

import ast
import builtins
import math

from .shims import Any

_NODES = {
    getattr(ast, name)
    for name in """Module Assert Expr Assign AugAssign For While If Break Continue Pass FunctionDef Return arguments arg
    Lambda Call keyword Starred Compare BoolOp BinOp UnaryOp IfExp Subscript Index Slice List Tuple Set Dict ListComp
    SetComp DictComp GeneratorExp comprehension JoinedStr FormattedValue""".split()
    if name in vars(ast)  # only Python 3.8 needs Index
}
_BUILTINS = {
    *"""abs all any bin bool bytes chr complex dict divmod enumerate filter float frozenset hex int isinstance len list
    map max min oct ord pow print range repr reversed round set sorted str sum tuple zip""".split()
}
# A format string can name any attribute.
_ATTRIBUTES = {name for of in (math, str, list, dict, set) for name in dir(of) if not name.startswith(("_", "format"))}
# The fields whose nodes, such as Load and Add, only say what their parent does.
_MARKS = {"ctx", "op", "ops"}

# The tags of package values whose objects are as harmless. The others import a module, or make a class or a path.
TAGS = {
    *"""reference container int tuple set frozenset dict bytes bytearray dict_keys dict_items type complex range Counter
    OrderedDict defaultdict deque""".split()
}


def is_plain(tree: ast.AST) -> bool:
    nodes: list[Any] = [tree]
    for node in nodes:  # it grows meanwhile
        kind = type(node)
        if kind is ast.Constant or not isinstance(node, ast.AST):
            continue
        if kind in _NODES:
            for field in node._fields:
                child = None if field in _MARKS else getattr(node, field, None)
                nodes += child if type(child) is list else [child]
        elif isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Load) and node.attr in _ATTRIBUTES:
            nodes.append(node.value)
        elif not _is_plain_leaf(node):
            return False
    return True


def _is_plain_leaf(node: ast.AST) -> bool:
    if isinstance(node, ast.Name):
        return node.id in _BUILTINS or not node.id.startswith("__") and node.id not in vars(builtins)
    if isinstance(node, ast.ImportFrom):
        return node.module == "math" and not node.level and all(a.name in {"*", *_ATTRIBUTES} for a in node.names)
    return isinstance(node, ast.Import) and all(alias.name == "math" for alias in node.names)
