"""Finds definitions and references: in the syntax tree for Python, and by text for other languages."""

from __future__ import annotations

import ast
import os
import re
import warnings
from typing import Iterator, NamedTuple

import git
from source import Source, cut, existing_file, lines
from workspace import ROOT, Refusal, fitting, short, some

MAX_HITS = 100
PYTHON = (".py", ".pyi")
FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
PROSE = tuple(".md .rst .txt .po .pot .html .json .csv .svg .lock .map .min.js".split())
KEYWORDS = (
    "def|class|func|function|fn|fun|sub|struct|enum|union|interface|trait|type|module|mod|namespace|object|record"
    "|protocol|macro_rules!|define"
)
# The ways in which a line defines NAME.
DEFINITIONS = (
    rf"\b(?:{KEYWORDS})\*?\s+(?:self\.)?NAME\b",
    r"^func\s*\(.*?\)\s*NAME\b",  # a method in Go
    r"^\s*NAME\s+(?:struct|interface)\b",  # in a group of Go types
    r"\bNAME\s*(?::[^=]+)?[=:]\s*(?:async\s+)?(?:function\b|(?:\(.*\)|\w+)\s*(?::[^=]+)?=>)",  # JavaScript
    r"^(?:(?:export|pub)\s+)?(?:const|let|var|static)\s+NAME\b",
    r"^\s*(?:(?:async|static|get|set)\s+)*NAME\s*\([^()]*\)\s*(?::[^;{]+)?\{",  # a method, a shell function
    # C, C++, Java and C#: types, the name, and parameters that end no statement.
    r"^\s*(?!\s|(?:return|new|else|await|throw|go|defer|if|for|case|yield|assert)\b)"
    r"(?:\w[\w:<>,.\[\]?]*[\s*&]+)+(?:\w+::)*NAME\s*\((?:[^;]*$|[^;]*\)[\w\s]*\{)",
    r"^\}\s*NAME\s*;",  # the end of a typedef
)
COMMENT = re.compile(r"\s*(?://|/\*|\* |#(?!\s*define)|--)")


class Hit(NamedTuple):
    path: str
    line: int
    text: str


def definitions(name: str) -> str:
    """Prefers those in the class or module that name gives, and functions and classes to assignments."""
    *owners, last = parts(name)
    pattern = re.compile("|".join(f"(?:{form})" for form in DEFINITIONS).replace("NAME", re.escape(last)))
    likely = re.compile(rf"(?m)(?:def|class)\s+{re.escape(last)}\b|^\s*{re.escape(last)}\s*[:=]")
    hits: list[Hit] = []
    owned: list[Hit] = []
    assigned: list[Hit] = []
    for path, text in sources(last):
        if path.endswith(PYTHON) and not likely.search(text):  # parsing is the slow part
            continue
        tree, text_lines = parse(path, text), lines(text)
        if tree:
            module = os.path.basename(re.sub(r"(/__init__)?\.pyi?$", "", path))
            for line, owner, is_assignment in defined_in(tree, last):
                hit = Hit(path, line, text_lines[line - 1])
                (assigned if is_assignment else hits).append(hit)
                if owners and owners[-1] == (owner or module):
                    owned.append(hit)
        else:
            matched = [hit for hit in matching(path, text_lines, last) if defines(pattern, hit.text)]
            hits += matched
            owned += [hit for hit in matched if owners and owners[-1] in hit.text]
    if not hits and not assigned:
        return f"No definition of {last} was found. It may come from a dependency, or be spelled otherwise."
    return describe(sorted(owned or hits or assigned, key=in_test), "Give it as Class.method")


def references(name: str, filepath: str = "", line: int = 0) -> str:
    """Lists the uses in the definition's own file first, and those in tests last."""
    last = parts(name)[-1]
    home = short(existing_file(filepath)) if filepath else ""
    if line and home.endswith(PYTHON):
        text = Source(home).text
        tree = parse(home, text)
        scope = tree and local_scope(tree, last, line)
        if scope:
            return describe(at_lines(home, text, used_in(scope, last, local=True)), "Read it")
    hits = []
    for path, text in sources(last):
        tree = parse(path, text)
        hits += at_lines(path, text, used_in(tree, last)) if tree else matching(path, lines(text), last)
    hits = [hit for hit in hits if (hit.path, hit.line) != (home, line)]
    hits.sort(key=lambda hit: (hit.path != home, in_test(hit)))
    return describe(hits, "Search those files for the name") if hits else f"No references to {last} were found."


def parts(name: str) -> list[str]:
    """Splits 'Class.method', forgiving a keyword before it and parameters after it."""
    words = name.split("(")[0].split()
    found = re.split(r"\.|::|#", words[-1].rstrip(":")) if words else [""]
    if not re.fullmatch(r"[\w$]{1,500}[?!]?", found[-1]):
        raise Refusal(f"{name[:100]!r} is not a name such as 'parse' or 'Parser.parse'")
    return found


def sources(name: str) -> Iterator[tuple[str, str]]:
    """Yields the path and the text of each file of code that may have name in it."""
    # git grep sees only the files in the index, so all newer ones are read.
    for path in sorted(git.split(git.attempt("grep", "-lzIwF", "-e", name).stdout) + git.unignored()):
        try:
            text = Source(path).text if os.path.isfile(path) and not path.endswith(PROSE) else ""
        except (Refusal, OSError):
            continue
        if name in text:
            yield path, text


def matching(path: str, text_lines: list[str], name: str) -> list[Hit]:
    word = re.compile(rf"(?<![\w$]){re.escape(name)}(?![\w$])")
    return [Hit(path, number, line) for number, line in enumerate(text_lines, 1) if word.search(line)]


def defines(pattern: re.Pattern[str], line: str) -> bool:
    # The patterns backtrack, so they are kept from long lines.
    return len(line) < 500 and not COMMENT.match(line) and bool(pattern.search(line))


def at_lines(path: str, text: str, numbers: list[int]) -> list[Hit]:
    text_lines = lines(text)
    return [Hit(path, number, text_lines[number - 1]) for number in numbers]


def in_test(hit: Hit) -> bool:
    return bool(re.search(r"(?:^|[/_.])(?:tests?|spec)[/_.]", hit.path))


def describe(hits: list[Hit], advice: str) -> str:
    shown = fitting([f"{os.path.join(ROOT, hit.path)}:{hit.line} {cut(hit.text, 200)}" for hit in hits], MAX_HITS)
    rest = list(dict.fromkeys(hit.path for hit in hits[len(shown) :]))
    if rest:
        shown.append(f"[{len(shown)} of {len(hits)} shown. The rest are in {some(rest, 8)}. {advice}.]")
    return "\n".join(shown)


def parse(path: str, text: str) -> ast.Module | None:
    """Returns nothing for a file that this interpreter cannot parse, or whose lines it counts unlike git."""
    if not path.endswith(PYTHON) or re.search("\r(?!\n)", text):
        return None
    warnings.simplefilter("ignore")
    try:
        return ast.parse(text)
    except (SyntaxError, ValueError, MemoryError, RecursionError):
        return None


def defined_in(node: ast.AST, name: str, owner: str = "", in_function: bool = False) -> Iterator[tuple[int, str, bool]]:
    """Yields each definition's line, the class or function around it, and whether it is an assignment."""
    for child in ast.iter_child_nodes(node):
        if isinstance(child, (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)):
            if child.name == name:
                yield child.lineno, owner, False
            yield from defined_in(child, name, child.name, isinstance(child, FUNCTIONS))
        elif isinstance(child, ast.Name):
            if child.id == name and isinstance(child.ctx, ast.Store) and not in_function:
                yield child.lineno, owner, True
        elif not isinstance(child, ast.expr):
            yield from defined_in(child, name, owner, in_function)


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
