"""Makes two versions of hidden tests. Each test is as it was in one, and in the other a decoy that must fail.

A decoy keeps its test's name, place and statements, and expects something else at the very end, when all its side
effects are done. The files come as JSON on standard input, and the versions go to standard output.
"""

from __future__ import annotations

import ast
import json
import math
import random
import re
import sys
from typing import Any, Iterator, List, Tuple

# The first line and byte, the last line and byte, and the text to put between them.
Edit = Tuple[int, int, int, int, str]
Edits = List[Edit]

# For an expected value that is not written out. It goes at the end of a file, where it moves no line.
NUDGE = """
def _near(x):
    if type(x) in (int, float):
        return x + 1 if x + 1 != x else 0
    if type(x) in (str, bytes, list, tuple) and x:
        return x + x[-1:]
    return not x if type(x) is bool else object()
"""


def replace(node: Any, text: str) -> Edit:
    return node.lineno, node.col_offset, node.end_lineno, node.end_col_offset, text


def leaves(node: ast.expr) -> list[ast.Constant]:
    """Returns the constants of a literal that cannot change without its value changing."""
    if isinstance(node, ast.Constant):
        return [node] if isinstance(node.value, (int, float, str)) else []
    if isinstance(node, (ast.List, ast.Tuple)):
        return [leaf for part in node.elts for leaf in leaves(part)]
    if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.USub):
        return leaves(node.operand)
    return [leaf for part in node.values for leaf in leaves(part)] if isinstance(node, ast.Dict) else []


def altered(node: ast.expr) -> Edits:
    """Returns the edit that makes a literal a little different, as a slip of the pen would."""
    if not leaves(node):
        return []
    leaf = random.choice(leaves(node))
    value: Any = leaf.value
    if isinstance(value, str):
        at = random.randrange(len(value) or 1)
        value = value[:at] + value[at + random.choice((0, 1)) :] if value else "0"
        value = value[: at + 1] + value[at:] if value == leaf.value else value
    elif isinstance(value, bool):
        value = not value
    else:
        value = value / 2 or 0.5 if isinstance(value, float) else abs(value + random.choice((-1, 1)))
    return [replace(leaf, repr(value))]


def around(node: Any, before: str, after: str) -> Edits:
    start, end = (node.lineno, node.col_offset), (node.end_lineno, node.end_col_offset)
    return [(*start, *start, before), (*end, *end, after)]


def tables(test: Any) -> list[Any]:
    """Returns the arguments of each of a test's parametrize marks."""
    marks = [mark for mark in test.decorator_list if getattr(getattr(mark, "func", None), "attr", "") == "parametrize"]
    return [mark.args for mark in marks if len(mark.args) == 2]


def cases(test: Any) -> int:
    """Returns how many cases a test has at least."""
    rows = [
        [row for row in getattr(table[1], "elts", []) if not isinstance(row, ast.Starred)] for table in tables(test)
    ]
    return math.prod(len(some) or 1 for some in rows)


def column(test: Any, name: str) -> list[ast.expr]:
    """Returns the values that a test's parameter is given, if they are written out."""
    for given, table in tables(test):
        names = ",".join(str(leaf.value) for leaf in leaves(given)).replace(" ", "").split(",")
        rows = getattr(table, "elts", [])
        if len(names) > 1 and name in names and all(len(getattr(row, "elts", [])) == len(names) for row in rows):
            return [row.elts[names.index(name)] for row in rows]
    return []


def contradiction(test: Any, last: Any) -> Edits:
    """Returns edits with which a test's last statement fails whenever it passed before."""
    if isinstance(last, (ast.With, ast.AsyncWith)):
        item = last.items[-1]
        kind = getattr(getattr(item.context_expr, "func", None), "attr", "")
        if kind not in ("raises", "assertRaises", "assertRaisesRegex"):
            return []  # the context might swallow a failure
        return around(item.optional_vars or item.context_expr, "", ", __import__('contextlib').suppress(BaseException)")
    if isinstance(last, ast.Expr) and getattr(getattr(last.value, "func", None), "attr", "") == "assertEqual":
        compared = getattr(last.value, "args", [])[1:2]
    else:
        check = last.test if isinstance(last, ast.Assert) else None
        equal = isinstance(check, ast.Compare) and [type(op) for op in check.ops] == [ast.Eq]
        compared = getattr(check, "comparators", []) if equal else []
    if not compared:
        return []
    want = compared[0]
    uses = [node for node in ast.walk(test) if isinstance(node, ast.Name) and node.id == getattr(want, "id", "")]
    rows = [altered(value) for value in column(test, uses[0].id)] if len(uses) == 1 else []
    # Within a tolerance, a value that is a little off would pass.
    tolerant = "approx" in ast.dump(last) or "ANY" in ast.dump(last)
    if rows and all(rows) and not tolerant:
        return [row[0] for row in rows]
    if "ANY" in ast.dump(last):
        return []
    if tolerant:
        return around(want, "[(", "), None]")
    return altered(want) or around(want, "_near((", "))")


def addition(test: Any, lines: list[bytes]) -> Edits:
    """Returns the edit that ends a test with one more check."""
    first, last = test.body[0], test.body[-1]
    indent = lines[first.lineno - 1][: first.col_offset].decode()
    check = f"assert {random.randrange(3)} == {random.randrange(3, 6)}"
    end = last.end_lineno, last.end_col_offset
    return [(*end, *end, ("; " if indent.strip() else "\n" + indent) + check)]


def returns(node: ast.AST) -> bool:
    """Reports whether a test may end before its last statement."""
    parts = [
        part for part in ast.iter_child_nodes(node) if not isinstance(part, (ast.FunctionDef, ast.AsyncFunctionDef))
    ]
    return isinstance(node, ast.Return) or any(map(returns, parts))


def tests_in(body: list[ast.stmt], prefix: str) -> Iterator[tuple[str, Any]]:
    for node in body:
        if isinstance(node, ast.ClassDef):
            yield from tests_in(node.body, f"{prefix}::{node.name}")
        elif isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef)) and node.name.startswith("test"):
            if "fixture" not in "".join(map(ast.dump, node.decorator_list)):
                yield f"{prefix}::{node.name}", node


def edited(text: str, edits: Edits) -> str:
    lines = text.encode().splitlines(True)
    for first, start, last, end, new in sorted(edits, reverse=True):
        lines[first - 1 : last] = [lines[first - 1][:start] + new.encode() + lines[last - 1][end:]]
    return b"".join(lines).decode()


def main() -> None:
    files: dict[str, str] = json.loads(sys.stdin.buffer.read())
    trees = {}
    for name, text in files.items():
        base = name.rpartition("/")[2]
        if base.endswith("_test.py") or base.startswith("test_") and base.endswith(".py"):
            files[name] = text.lstrip("\ufeff")
            trees[name] = ast.parse(files[name], name)
    # A test that another one calls has to stay as it is.
    called = {getattr(n, "id", None) or getattr(n, "attr", None) for tree in trees.values() for n in ast.walk(tree)}
    tests = [(name, *test) for name, tree in trees.items() for test in dict(tests_in(tree.body, name)).items()]
    configured = re.search(r"collect_ignore|pytest_\w*collect|__test__|python_(fi|fu|cl)", "".join(files.values()))
    sure = {test: cases(node) for _, test, node in tests if re.fullmatch(r"[^:]+(::Test\w*)?::\w+", test)}
    tests = [test for test in tests if test[2].name not in called and not returns(test[2])]
    random.shuffle(tests)
    versions = []
    for half in (tests[::2], tests[1::2]):
        edits: dict[str, Edits] = {name: [] for name in trees}
        for name, _, node in half:
            edits[name] += contradiction(node, node.body[-1]) or addition(node, files[name].encode().splitlines())
        changed = {name: edited(files[name], edits[name]) + NUDGE for name in trees}
        versions.append({"files": {**files, **changed}, "decoys": [test for _, test, _ in half]})
    random.shuffle(versions)
    json.dump({"versions": versions, "cases": {} if configured else sure}, sys.stdout)


main()
