"""The task's own code, and which of the names that it uses are the solution's to define."""

from __future__ import annotations

import ast
import builtins
import dis
import marshal
import re
import sys
from types import CodeType

from . import ahead, plain, source
from .shims import Any, Callable, Iterable

WATCHER = "__compared__"
_IMPORTS = (ast.Import, ast.ImportFrom)
# The instructions that do something with a name other than load its value.
_NOT_LOADS = {*dis.hasname} - {dis.opmap["LOAD_NAME"], dis.opmap["LOAD_GLOBAL"]}


class Task:
    def __init__(self, job: dict[str, Any], names: dict[str, Any], claim: Callable[[], None]) -> None:
        """Run what precedes the solution, in names, and compile what follows it.

        Claim is called before any code can run that is not plain.
        """

        def vetted(tree: ast.Module) -> ast.Module:
            if not job["Alone"] and not plain.is_plain(tree):
                claim()
            return tree

        exec(source.load("<imports>", vetted(ast.parse(job["Imports"], "<imports>"))), names)
        stub, setup = _parse_stub(job["Stub"]), ast.parse(job["Setup"], "<setup>")
        exec(source.load("<stub>", vetted(stub)), names)
        self.setup = source.load("<setup>", vetted(setup))
        tests = [] if "Plus" in job else job["Tests"] or []  # the names of EvalPlus's lists are no code
        trees = [vetted(ast.parse(test, "<test>")) for test in tests]
        self.calls = ahead.calls(tests, trees, job["Function"]) if job["Kept"] and not setup.body else []
        self.tests = [source.load("<test>", _watched(tree)) for tree in trees]

        text = "\n".join([job["Imports"], job["Stub"], job["Setup"], *tests])
        self.classes = re.findall(r"\bclass +(\w+)", text)
        # The solution may make instances of the setup's classes, and sees nothing else of it.
        setup.body = [node for node in setup.body if isinstance(node, (*_IMPORTS, ast.ClassDef))]
        self.definitions = marshal.dumps(source.load("<setup>", setup))

        used = _free_names(self.setup, *self.tests) - {*self.classes}
        reference = _parse_reference(job["Reference"])
        self.has_objects = job["Own"] or bool(re.search(r"(?m)^\s*class ", job["Reference"]))
        defined = {n.name for n in reference if isinstance(n, (ast.FunctionDef, ast.ClassDef))}
        for node in _imports(reference, used, names):
            exec(source.load("<imports>", vetted(ast.Module([node], []))), names)
        for name in used.intersection(re.findall(r"(?<![\w.])([A-Za-z]\w*)\.\w", text)):
            if name not in names and name not in defined and _is_module(name):
                vetted(ast.parse(f"import {name}"))
                names[name] = __import__(name)  # as in math.isclose, for which data sets give no import
        free = {name for name in used if name not in names and (name in defined or not hasattr(builtins, name))}
        self.wanted = sorted({job["Function"], *(used if job["Own"] else free)})
        names.pop(job["Function"], None)
        if len(self.wanted) > 1:  # the tests may use the others in between
            self.calls = []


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


def _imports(reference: list[ast.stmt], used: set[str], names: dict[str, Any]) -> Iterable[ast.stmt]:
    """Yield those of the reference's imports that the tests rely on, and that names lacks by then."""
    for node in reference:
        if isinstance(node, _IMPORTS):
            node.names = [a for a in node.names if (a.asname or a.name.partition(".")[0]) in used - names.keys()]
            if node.names:
                yield node


def _is_module(name: str) -> bool:
    return name in sys.modules or __import__("importlib.util").util.find_spec(name) is not None


def _free_names(*outer: CodeType) -> set[str]:
    """Return the global names that the code loads, and nowhere stores."""
    loaded: set[str] = set()
    stored: set[str] = set()
    codes = list(outer)
    for code in codes:  # it grows meanwhile
        codes += (constant for constant in code.co_consts if isinstance(constant, CodeType))
        if _NOT_LOADS.isdisjoint(code.co_code[::2]):  # as in most asserts, and dis is slow
            loaded.update(code.co_names)
            continue
        for instruction in dis.get_instructions(code):
            if instruction.opname in ("LOAD_NAME", "LOAD_GLOBAL"):
                loaded.add(instruction.argval)
            elif instruction.opname in ("STORE_NAME", "STORE_GLOBAL"):
                stored.add(instruction.argval)
    return {name for name in loaded - stored if not name.startswith("__")}


def _watched(tree: ast.Module) -> ast.Module:
    """Change a test so that what its asserts compare passes through the watcher, for the message of a failure."""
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
