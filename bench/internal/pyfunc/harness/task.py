"""The task's own code, and which of the names that it uses are the solution's to define."""

from __future__ import annotations

import ast
import builtins
import dis
import marshal
import re
import sys
from types import CodeType

from . import source
from .shims import Any

WATCHER = "__compared__"
_IMPORTS = (ast.Import, ast.ImportFrom)


class Task:
    def __init__(self, job: dict[str, Any], names: dict[str, Any]) -> None:
        """Run what precedes the solution, in names, and compile what follows it."""
        exec(source.load("<imports>", job["Imports"]), names)
        stub, setup = _parse_stub(job["Stub"]), ast.parse(job["Setup"], "<setup>")
        exec(source.load("<stub>", stub), names)
        self.setup = source.load("<setup>", setup)
        tests = [] if "Plus" in job else job["Tests"] or []  # the names of EvalPlus's lists are no code
        self.tests = [source.load("<test>", _watched(test)) for test in tests]

        text = "\n".join([job["Imports"], job["Stub"], job["Setup"], *tests])
        self.classes = re.findall(r"\bclass +(\w+)", text)
        # The solution may make instances of the setup's classes, and sees nothing else of it.
        setup.body = [node for node in setup.body if isinstance(node, (*_IMPORTS, ast.ClassDef))]
        self.definitions = marshal.dumps(source.load("<setup>", setup))

        used = _names("LOAD", self.setup, *self.tests) - _names("STORE", self.setup, *self.tests) - {*self.classes}
        reference = _parse_reference(job["Reference"])
        self.has_objects = job["Own"] or bool(re.search(r"(?m)^\s*class ", job["Reference"]))
        defined = {n.name for n in reference if isinstance(n, (ast.FunctionDef, ast.ClassDef))}
        _import(reference, used, names)
        for name in used.intersection(re.findall(r"(?<![\w.])([A-Za-z]\w*)\.\w", text)):
            if name not in names and name not in defined and _is_module(name):
                names[name] = __import__(name)  # as in math.isclose, for which data sets give no import
        free = {name for name in used if name not in names and (name in defined or not hasattr(builtins, name))}
        self.wanted = sorted({job["Function"], *(used if job["Own"] else free)})
        names.pop(job["Function"], None)


def _parse_stub(stub: str) -> ast.Module:
    try:
        return ast.parse(stub, "<stub>")
    except SyntaxError:  # it ends in a line that needs a body
        last = stub.rstrip().rpartition("\n")[2]
        return ast.parse(stub.rstrip() + "\n" + last[: -len(last.lstrip())] + "    pass", "<stub>")


def _parse_reference(text: str) -> list[ast.stmt]:
    try:
        return ast.parse(text).body
    except SyntaxError:  # other solutions can still be graded
        return []


def _import(reference: list[ast.stmt], used: set[str], names: dict[str, Any]) -> None:
    """Make those of the reference's imports that the tests rely on."""
    for node in reference:
        if isinstance(node, _IMPORTS):
            node.names = [a for a in node.names if (a.asname or a.name.partition(".")[0]) in used - names.keys()]
            if node.names:
                exec(source.load("<imports>", ast.Module([node], [])), names)


def _is_module(name: str) -> bool:
    return name in sys.modules or __import__("importlib.util").util.find_spec(name) is not None


def _names(action: str, *codes: CodeType) -> set[str]:
    """Return the global names that code is to LOAD, or to STORE."""
    found: set[str] = set()
    for code in codes:
        found.update(i.argval for i in dis.get_instructions(code) if i.opname in (action + "_NAME", action + "_GLOBAL"))
        found.update(_names(action, *(c for c in code.co_consts if isinstance(c, CodeType))))
    return {name for name in found if not name.startswith("__")}


def _watched(test: str) -> ast.Module:
    """Parse a test so that what its asserts compare passes through the watcher, for the message of a failure."""
    tree = ast.parse(test, "<test>")
    statements: list[Any] = list(tree.body)
    for statement in statements:  # it grows meanwhile
        for field in ("body", "orelse", "handlers", "finalbody"):
            statements += getattr(statement, field, [])
        for node in list(ast.walk(statement.test)) if isinstance(statement, ast.Assert) else []:
            if isinstance(node, ast.Compare):
                node.left, node.comparators = _watch(node.left), [_watch(operand) for operand in node.comparators]
    return tree


def _watch(operand: ast.expr) -> ast.expr:
    function = ast.copy_location(ast.Name(WATCHER, ast.Load()), operand)
    return ast.copy_location(ast.Call(function, [operand], []), operand)
