"""Finds definitions without a parser: by the look of their first line, their brackets and their indentation."""

from __future__ import annotations

import os
import re
from typing import Iterator, NamedTuple

KEYWORDS = (
    "def|defp|defmodule|class|func|function|fn|fun|sub|struct|enum|union|interface|trait|type|module|mod|namespace"
    "|object|record|protocol|macro_rules!|define"
)
MODIFIERS = r"(?:(?:async|static|get|set|public|private|protected|override|abstract|readonly)\s+)*"
# The ways in which a line defines NAME.
FORMS = (
    rf"\b(?:{KEYWORDS})\*?\s+(?:\w+[.:])*NAME(?![\w$.]|\s*[,}}])",
    r"^func\s*\(.*?\)\s*NAME\b",  # a method in Go
    r"^\s*NAME\s+(?:struct|interface)\b",  # in a group of Go types
    r"\bNAME\s*(?::[^=]+)?[=:]\s*(?:async\s+)?(?:function\b|(?:<.*>)?(?:\(.*\)|\w+)\s*(?::[^=]+)?=>)",  # JavaScript
    r"^(?:(?:export|pub)\s+)?(?:const|let|var|static(?!\s+NAME[\s*&]+\w))\s+NAME\b",
    # C, C++, Java and C#: types, the name, and parameters that end no statement.
    r"^\s*(?!\s|(?:return|new|else|await|throw|go|defer|if|for|case|yield|assert|switch|range|match|while)\b)"
    r"(?:[\w<][\w:<>,.\[\]?]*[\s*&]+)+(?:\w+::)*NAME\s*\((?:[^;]*$|[^;]*\)[\w\s]*\{)",
    r"^\w+::NAME\s*\([^;]*$",
    r"^\}\s*NAME\s*;",  # the end of a typedef
)
# A method without a keyword, or a shell function. Only what follows its parameters tells it from a call.
METHOD = rf"\s*{MODIFIERS}[*#]?NAME\??\s*(?:<.*>)?\s*(?:=\s*(?:async\s*)?)?(?=\()"
AFTER_PARAMETERS = re.compile(r"\s*\{|[ \t]*(?::[ \t]*\S|=>)")
# A line that defines NAME only where it stands directly in a group of Go's declarations, or in an interface.
MEMBER = r"\s+(?:NAME\b(?![.:])|(?:[\w<>,.\[\]?]+\s+)+NAME\()"
GROUP = re.compile(r"(?:const|var|type) \($|.*\binterface\b.*\{$")
# What names the owner on a method's own line: a Go receiver, Class::name, Class.prototype.name or Table:name.
QUALIFIER = (
    r"^func\s*\((?:\w+\s+)?\*?(\w+)[^)]*\)\s*NAME\b|(?!self\b)\b(\w+)(?:<[^<>]*>)?(?:::|\.prototype\.|[.:])NAME\b"
)
CLASS_KEYWORDS = "class|struct|interface|trait|enum|object|record|module|defmodule|mod|namespace|protocol|extension"
CONTAINER = re.compile(
    rf"\b(?:{CLASS_KEYWORDS})\s+"
    r"(?:\w+(?:::|\.))*(?!extends\b)([\w$]+)|([\w$]+)\s*(?::[^=]+)?=\s*(?:class\b|\{)|(\w+)(?:\[.*\])?\s+(?:struct|interface)\b"
)
GENERICS = re.compile(r"<(?:[^<>]|<(?:[^<>]|<[^<>]*>)*>)*>")
BASES = re.compile(r"(?:\bextends\s|\bimplements\s|\s<\s|(?<!:):(?!:))\s*((?:[\w$.:]+[\s,()]*)+)")
STRINGS = r'"""[\s\S]*?"""|"(?:\\.|[^"\\\n])*"'
HASH_COMMENTS = (".py", ".pyi", ".ipynb", ".rb", ".sh", ".bash", ".pl", ".ex", ".exs", ".jl", ".r", ".pyx", "")
# A line that belongs to the definition above it, although it is indented no further.
CONTINUES = re.compile(r"\s*(?:[{)\]]|(?:where|rescue|ensure|else|public:|private:|protected:)(?!\w))")
MAX_LINE = 500  # the patterns backtrack, so they are kept from longer ones


class Definition(NamedTuple):
    path: str
    line: int  # of its name
    first: int  # with its decorators
    last: int
    owners: tuple[str, ...]  # what may stand before its name: the class around it, or else its module
    members: tuple[int, ...] = ()  # the lines that outline a class
    bases: tuple[str, ...] = ()  # in Python with their modules, as far as the imports tell
    is_class: bool = False
    is_assignment: bool = False


def definitions(path: str, text_lines: list[str], name: str) -> Iterator[Definition]:
    def compiled(pattern: str) -> re.Pattern[str]:
        return re.compile(pattern.replace("NAME", re.escape(name)))

    forms, method, qualifier = compiled("|".join(FORMS)), compiled(METHOD), compiled(QUALIFIER)
    suspects = [at for at, line in enumerate(text_lines) if name in line and len(line) < MAX_LINE]
    member = compiled(MEMBER)
    suspects = [
        at
        for at in suspects
        if forms.search(text_lines[at]) or method.match(text_lines[at]) or member.match(text_lines[at])
    ]
    code = masked(path, "\n".join(text_lines)).split("\n") if suspects else []
    for at in suspects:
        start = method.match(code[at])
        is_method = start and has_body("\n".join(code[at : at + 60])[start.end() :])
        is_member = member.match(code[at]) and GROUP.match(code[next(enclosing(code, at), at)].rstrip())
        if not (forms.search(code[at]) or is_method or is_member):
            continue
        first, last, qualified = at, end_of(code, at), qualifier.search(code[at].partition("{")[0])
        while first and code[first - 1].lstrip().startswith(("@", "#[")) and code[first - 1].count("{") == 0:
            first -= 1
        owners = (qualified[1] or qualified[2],) if qualified else owners_of(code, at) or modules_of(path)
        if name not in declared(code[at]):
            yield Definition(path, at + 1, first + 1, last + 1, owners)
            continue
        header = GENERICS.sub("", " ".join(code[at : min(at + 3, last) + 1]).partition("{")[0])
        header = header if "{" in "".join(code[at : at + 4]) else code[at]
        bases = tuple(word for found in BASES.findall(header) for word in re.findall(r"\b[A-Z][\w$]*", found))
        if path.endswith(".go"):  # whose embedded types are as good as bases
            bases = tuple(re.findall(r"(?m)^\t\*?([\w.]+)\s*$", "\n".join(code[at:last])))
        yield Definition(path, at + 1, first + 1, last + 1, owners, members(code, at, last), bases, True)


def modules_of(path: str) -> tuple[str, ...]:
    """Returns the names under which a file's top level goes: its own, and that of its folder or package."""
    folder, name = os.path.split(path)
    return name.partition(".")[0], os.path.basename(folder)


def masked(path: str, text: str) -> str:
    """Returns text with its comments blank and each string as "", on the same lines."""
    suffix = os.path.splitext(path)[1].lower()
    comments = r"(?<!\S)#.*|'''[\s\S]*?'''" if suffix in HASH_COMMENTS else r"//.*|/\*[\s\S]*?\*/"
    comments = r"--.*" if suffix in (".lua", ".sql", ".hs") else comments
    # In Rust an apostrophe also starts a lifetime, and in Go a raw string may end in a backslash.
    quotes = r"""'(?:\\[^']*|[^'\\\n])'|r#"[\s\S]*?"#""" if suffix == ".rs" else r"'(?:\\.|[^'\\\n])*'"
    ticks = r"`[^`]*`" if suffix == ".go" else r"`(?:\\[\s\S]|[^`\\])*`|(?<=[(=,] )/(?:\\.|[^/\\\n])+/|(?<=\()/\S+?/"
    found = re.compile(f"({comments})|{STRINGS}|{quotes}|{ticks}")
    return found.sub(lambda match: ("" if match[1] else '""') + "\n" * match[0].count("\n"), text)


def has_body(rest: str) -> bool:
    """Reports whether the parameters with which rest begins are those of a definition."""
    depth = 0
    for at, char in enumerate(rest):
        depth += (char == "(") - (char == ")")
        if not depth:
            return bool(AFTER_PARAMETERS.match(rest, at + 1))
    return False


def indent(line: str) -> int:
    return len(line) - len(line.lstrip())


def end_of(code: list[str], start: int) -> int:
    """Returns the last line of a definition: where its brackets are closed and nothing further belongs to it."""
    depth, last, margin, braces = 0, start, indent(code[start]), False
    for at in range(start, len(code)):
        line = code[at]
        if not line.strip():
            continue
        if at > start and depth <= 0 and indent(line) <= margin:
            if re.match(r"\s*end\b", line) and indent(line) == margin:
                return at
            if braces or indent(line) < margin or not CONTINUES.match(line):
                break
        depth += sum(map(line.count, "{([")) - sum(map(line.count, "})]"))
        last, braces = at, line.rstrip().endswith(("}", ";"))
    return last


def declared(line: str) -> tuple[str, ...]:
    """Returns the names of the class or the like that a line opens. Rust's impl has a trait's and a type's."""
    impl = re.match(r"\s*(?:unsafe\s+)?impl\b(.*)", GENERICS.sub("", line[:MAX_LINE].replace("->", "")))
    if impl:
        return tuple(re.findall(r"\b(?!for\b|dyn\b|mut\b)(\w+)\b(?!::)", re.split(r"\bwhere\b|\{", impl[1])[0]))
    found = CONTAINER.search(line[:MAX_LINE].partition("(")[0])
    return (found[1] or found[2] or found[3],) if found else ()


def enclosing(code: list[str], at: int) -> Iterator[int]:
    """Yields the lines above one that are each indented less, nearest first."""
    margin = indent(code[at])
    while margin and at:
        at -= 1
        if code[at].strip() and indent(code[at]) < margin and not CONTINUES.match(code[at]):
            margin = indent(code[at])
            yield at


def owners_of(code: list[str], at: int) -> tuple[str, ...]:
    """Returns the names of the nearest class around a line."""
    return next((declared(code[i]) for i in enclosing(code, at) if declared(code[i]) and end_of(code, i) >= at), ())


def members(code: list[str], start: int, last: int) -> tuple[int, ...]:
    inner = [at for at in range(start + 1, last) if re.match(r"\s*(?!end\b)[\w$#*~]", code[at])]
    inner = [at for at in inner if indent(code[at]) > indent(code[start])]
    margin = min((indent(code[at]) for at in inner), default=0)
    return tuple(at + 1 for at in inner if indent(code[at]) == margin)
