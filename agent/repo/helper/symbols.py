"""Finds references: in Python's syntax tree, in the host's index, or else by text."""

from __future__ import annotations

import ast
import functools
import os
import re
import warnings
from typing import Any, Dict, NamedTuple, Sequence

import git
import views
from source import Source, cut, existing_file, lines
from workspace import ROOT, Refusal, Reply, fitting, reply, short, some

MAX_HITS = 100
PYTHON = (".py", ".pyi")
FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
PROSE = tuple(".md .rst .txt .po .pot .html .json .csv .svg .lock .map .min.js".split())
# What the host's index has on a name: "uses", the lines by path, and "definitions". See symbols.go.
Indexed = Dict[str, Any]


class Hit(NamedTuple):
    path: str
    line: int
    text: str


def references(name: str, filepath: str = "", line: int = 0, indexed: Indexed | None = None) -> Reply:
    """Lists the uses in the definition's own file first, and those in tests last."""
    last = parts(name)[-1]
    home = short(existing_file(filepath)) if filepath else ""
    if line and home.endswith(PYTHON):
        text = Source(home).text
        tree = parse(home, text)
        scope = tree and local_scope(tree, last, line)
        if scope:
            return describe(at_lines(home, text, used_in(scope, last, local=True)), "Read it")
    if not needs_index(last):
        indexed = None  # the host may have sent it unasked
    elif indexed is None:
        return {"wants": [last]}
    hits = []
    uses = indexed["uses"] if indexed else {}
    for path, text in sources(last):
        tree = parse(path, text)
        found = at_lines(path, text, used_in(tree, last)) if tree else matching(path, lines(text), last)
        in_code = set(uses.get(path) or [])
        hits += [hit for hit in found if path not in uses or hit.line in in_code]
    hits = [hit for hit in hits if (hit.path, hit.line) != (home, line)]
    hits.sort(key=lambda hit: (hit.path != home, in_test(hit.path)))
    if not hits:
        return reply([f"No references to {last} were found."])
    remarks = [f"[These are the uses of every {last}: no types are inferred.]"] if uses and parts(name)[1:] else []
    return describe(hits, "Search those files for the name", remarks)


def parts(name: str) -> list[str]:
    """Splits 'Class.method', forgiving a keyword before it and parameters after it."""
    words = name.split("(")[0].split()
    found = re.split(r"\.|::|#", words[-1].rstrip(":")) if words else [""]
    if not re.fullmatch(r"[\w$]{1,500}[?!]?", found[-1]):
        raise Refusal(f"{name[:100]!r} is not a name such as 'parse' or 'Parser.parse'")
    return found


@functools.lru_cache(maxsize=None)
def sources(name: str) -> list[tuple[str, str]]:
    """Returns the path and the text of each file of code that may have name in it."""
    found = git.split(git.attempt("grep", "-lzIwF", "-e", name).stdout)
    texts = ((path, text_of(path)) for path in sorted({*found, *beyond_grep()}) if not path.endswith(PROSE))
    return [(path, text) for path, text in texts if name in text]


def needs_index(name: str) -> bool:
    """The index takes a moment to build, which a name that is only in Python need not wait for."""
    return any(not path.endswith(PYTHON) for path, _ in sources(name))


@functools.lru_cache(maxsize=None)
def beyond_grep() -> list[str]:
    """Lists the files that have to be read, since git grep sees only those in the index, and only their bytes."""
    return git.unignored() + [path for path in views.frozen_unusual() if not os.path.islink(path)]


def text_of(path: str) -> str:
    try:
        return Source(path).shown() if os.path.isfile(path) else ""
    except (Refusal, OSError):
        return ""


def matching(path: str, text_lines: list[str], name: str) -> list[Hit]:
    word = re.compile(rf"(?<![\w$]){re.escape(name)}(?![\w$])")
    return [Hit(path, number, line) for number, line in enumerate(text_lines, 1) if word.search(line)]


def at_lines(path: str, text: str, numbers: list[int]) -> list[Hit]:
    text_lines = lines(text)
    return [Hit(path, number, text_lines[number - 1]) for number in numbers]


def in_test(path: str) -> bool:
    return bool(re.search(r"(?:^|[/_.])(?:tests?|spec)[/_.]", path))


def describe(hits: list[Hit], advice: str, remarks: Sequence[str] = ()) -> Reply:
    whole = [f"{os.path.join(ROOT, hit.path)}:{hit.line} {hit.text}" for hit in hits]
    return reply([*listed(hits, advice), *remarks], [*whole, *remarks])


def listed(hits: list[Hit], advice: str) -> list[str]:
    shown = fitting([f"{os.path.join(ROOT, hit.path)}:{hit.line} {cut(hit.text, 200)}" for hit in hits], MAX_HITS)
    rest = list(dict.fromkeys(hit.path for hit in hits[len(shown) :]))
    if rest:
        shown.append(f"[{len(shown)} of {len(hits)} shown. The rest are in {some(rest, 8)}. {advice}.]")
    return shown


def parse(path: str, text: str) -> ast.Module | None:
    """Returns nothing for a file that this interpreter cannot parse, or whose lines it counts unlike git."""
    if not path.endswith(PYTHON) or re.search("\r(?!\n)", text):
        return None
    warnings.simplefilter("ignore")
    try:
        return ast.parse(text)
    except (SyntaxError, ValueError, MemoryError, RecursionError):
        return None


def used_in(tree: ast.AST, name: str, local: bool = False) -> list[int]:
    """Returns the lines that use name, also under an alias, but not where a local variable hides it."""
    aliases = {node.asname for node in ast.walk(tree) if isinstance(node, ast.alias) and node.name == name}
    found: set[int] = set()
    stack: list[tuple[ast.AST, bool]] = [(tree, False)]
    while stack:
        node, hidden = stack.pop()
        if isinstance(node, ast.Name) and (node.id in aliases or node.id == name and not hidden):
            found.add(node.lineno)
        elif isinstance(node, ast.arg) and local and node.arg == name and not hidden:
            found.add(node.lineno)
        elif isinstance(node, ast.Attribute) and node.attr == name and not local:
            found.add(node.end_lineno or node.lineno)
        elif isinstance(node, (ast.Import, ast.ImportFrom)):
            found.update(getattr(a, "lineno", node.lineno) for a in node.names if name in a.name.split("."))
        # Decorators and default values belong to the scope outside a function.
        inner = {id(s) for s in node.body} if isinstance(node, FUNCTIONS) and node is not tree else set()
        hides = bool(inner) and binds(node, name)
        stack += [(child, hidden or hides and id(child) in inner) for child in ast.iter_child_nodes(node)]
    return sorted(found)


def binds(function: ast.AST, name: str) -> bool:
    """Reports whether name is a parameter or a variable of the function itself."""
    bound, stack = False, list(ast.iter_child_nodes(function))
    while stack:
        node = stack.pop()
        if isinstance(node, (ast.Global, ast.Nonlocal)) and name in node.names:
            return False
        if isinstance(node, ast.Name):
            bound = bound or node.id == name and isinstance(node.ctx, ast.Store)
        elif isinstance(node, ast.arg):
            bound = bound or node.arg == name
        elif not isinstance(node, (*FUNCTIONS, ast.ClassDef, ast.Lambda, ast.comprehension)):
            stack += ast.iter_child_nodes(node)
    return bound


def local_scope(tree: ast.AST, name: str, line: int) -> ast.AST | None:
    """Returns the innermost function around a line in which name is a local variable."""
    around = [n for n in ast.walk(tree) if isinstance(n, FUNCTIONS) and n.lineno <= line <= (n.end_lineno or 0)]
    if any(node.name == name and node.lineno == line for node in around):
        return None
    return next((node for node in reversed(around) if binds(node, name)), None)
