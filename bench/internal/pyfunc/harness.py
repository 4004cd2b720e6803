"""Run a solution and its tests in a sandbox, and report each test to the host."""

from __future__ import annotations

import ast
import builtins
import linecache
import sys
from types import CodeType, ModuleType
from typing import Any, Callable

# Asserts use these modules without an import of their own.
ASSUMED = ("math", "cmath", "sys", "re", "collections")
CONTAINERS = (list, tuple, set, frozenset, dict)
PLAIN = (int, float, complex, str, bytes, bool, type(None))
# Values that no honest result equals.
ODD = 7.391e305
DECOYS = (object(), ODD, int(ODD), str(ODD), [ODD], (ODD,), {ODD}, {ODD: ODD})


def agrees_with_anything(value: Any, seen: set[int]) -> bool:
    kind = type(value)
    if kind in PLAIN or id(value) in seen:
        return False
    seen.add(id(value))
    if kind not in CONTAINERS:
        for decoy in DECOYS:
            try:
                if value == decoy or (value < -ODD and not isinstance(value, float)):
                    return True
            except Exception:
                pass
    parts = value.values() if isinstance(value, dict) else value if isinstance(value, CONTAINERS) else ()
    return any(agrees_with_anything(part, seen) for part in parts)


def load(name: str, source: str, watched: bool = False) -> CodeType:
    linecache.cache[name] = (len(source), None, source.splitlines(True), name)
    if not watched:
        return compile(source, name, "exec", dont_inherit=True, optimize=0)
    tree = ast.parse(source, name)
    for node in list(ast.walk(tree)):
        if isinstance(node, ast.Compare):
            node.left = watch(node.left)
            node.comparators = [watch(operand) for operand in node.comparators]
    return compile(tree, name, "exec", dont_inherit=True, optimize=0)


def watch(operand: ast.expr) -> ast.expr:
    function = ast.copy_location(ast.Name("__compared__", ast.Load()), operand)
    return ast.copy_location(ast.Call(function, [operand], []), operand)


def explain(error: BaseException, compared: list[Any]) -> str:
    text = f"{type(error).__name__}: {error}".rstrip(": ")
    trace, where = error.__traceback__, ""
    while trace:
        if trace.tb_frame.f_code.co_filename == "<solution>":
            where = f" (line {trace.tb_lineno}: {linecache.getline('<solution>', trace.tb_lineno).strip()})"
        trace = trace.tb_next
    if isinstance(error, AssertionError) and len(compared) > 1 and not where:
        return f"got {compared[-2]!r:.300}"
    return text[:300] + where[:200]


def check(report: Callable[[str, int, str], None], job: dict[str, Any]) -> None:
    """Report index -1 for loading the solution, then each test; an empty text is a pass."""
    module = sys.modules["solution"] = ModuleType("solution")
    compared: list[Any] = []

    def note(value: Any) -> Any:
        if agrees_with_anything(value, set()):
            raise TypeError("the result claims to equal anything")
        compared[:] = [*compared[-1:], value]
        return value

    names, run = vars(module), builtins.exec
    tests = [load("<test>", test, watched=True) for test in job["tests"]]
    try:
        run(load("<imports>", job["imports"]), names)
        run(load("<solution>", job["solution"]), names)
        for name in ASSUMED:
            if any(name + "." in test for test in job["tests"]):
                names.setdefault(name, __import__(name))
        run(load("<setup>", job["setup"]), names)
    except BaseException as error:
        return report(job["token"], -1, explain(error, []))
    report(job["token"], -1, "")
    for index, test in enumerate(tests):
        compared.clear()
        names["__compared__"], failure = note, ""
        try:
            run(test, names)
        except BaseException as error:
            failure = explain(error, compared)
        report(job["token"], index, failure)
