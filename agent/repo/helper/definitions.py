"""search_function_or_class_definition_in_code: by Python's syntax tree, the host's index, or else blocks.py."""

from __future__ import annotations

import ast
import functools
import os
import re
from typing import Iterator

import blocks
from blocks import Definition
from source import lines, numbered
from symbols import FUNCTIONS, PYTHON, Hit, Indexed, in_test, listed, needs_index, parse, parts, sources, text_of
from workspace import MAX_OUTPUT, ROOT, Reply, fitting, reply, some

MAX_BODIES = 8  # more definitions than this are only listed
MAX_BODY = 120  # lines, for all bodies together
MIN_BODY = 20
MAX_CLASSES = 30  # that are looked up as bases


def find(name: str, indexed: Indexed | None = None) -> Reply:
    """Prefers functions and classes to assignments, and code to its tests."""
    *owners, last = parts(name)
    if owners and owners[-1] in ("", "self", "cls", "this", "prototype"):
        owners = []
    if not needs_index(last):
        indexed = None  # the host may have sent it unasked
    elif indexed is None:
        return {"wants": [*owners[-2:], last]}
    known, remarks = from_index(indexed, owners, last) if indexed else ([], [])
    found = everywhere(last)
    if not found and not known:
        return reply([f"No definition of {last} was found. It may come from a dependency, or be spelled otherwise."])
    if owners and found:
        found, theirs = belonging(found, owners, last)
        if not known:
            remarks = theirs
        elif theirs:  # the index knows better what is inherited
            found = []
    if known:  # the patterns add what the index lacks, such as constants
        found = [each for each in found if not any(covers(other, each) for other in known)]
        found = sorted([*found, *known], key=lambda each: (each.path, each.line))
    found = [each for each in found if not each.is_assignment] or found
    found.sort(key=lambda each: in_test(each.path))
    whole = [line for each in found for line in with_body(each)]
    if len(found) > MAX_BODIES:
        hits = [Hit(each.path, each.line, lines_of(each.path)[each.line - 1]) for each in found]
        short = [*listed(hits, "Narrow it"), "[For a body, give it as Class.name or module.name.]"]
    else:
        short = [line for each in found for line in abridged(each, len(found))]
    return reply(short + remarks, whole + remarks)


def covers(outer: Definition, inner: Definition) -> bool:
    return outer.path == inner.path and outer.first <= inner.line <= outer.last


def from_index(indexed: Indexed, owners: list[str], name: str) -> tuple[list[Definition], list[str]]:
    """Returns the index's definitions, and a remark if they are not the last of owners' own."""
    found: list[Definition] = []
    for symbol in indexed["definitions"] or []:
        path, first, last = symbol["path"], symbol["start_line"], symbol["end_line"]
        named = [line for line in indexed["uses"].get(path) or [] if first <= line <= last]
        if named and last <= len(lines_of(path)):
            is_class = symbol["kind"] in ("class", "type")
            members = blocks.members(lines_of(path), named[0] - 1, last - 1) if is_class else ()
            found.append(Definition(path, named[0], first, last, tuple(symbol["name"].split(".")[:-1]), members))
    bases = sorted({each.owners[-1] for each in found if each.owners and owners and owners[-1] not in each.owners})
    return found, [f"[{owners[-1]} inherits {name} from {some(bases, 8)}.]"] if bases else []


@functools.lru_cache(maxsize=None)
def lines_of(path: str) -> list[str]:
    return lines(text_of(path))


def everywhere(name: str, likely: str = r"(?:def|class)\s+NAME\b|^\s*NAME\s*[:=]") -> list[Definition]:
    """Parsing is the slow part, so a Python file is passed over unless it has what is likely."""
    sign = re.compile(likely.replace("NAME", re.escape(name)), re.MULTILINE)
    found: list[Definition] = []
    for path, text in sources(name):
        if path.endswith(PYTHON) and not sign.search(text):
            continue
        tree = parse(path, text)
        found += in_tree(path, tree, name) if tree else blocks.definitions(path, lines(text), name)
    return found


@functools.lru_cache(maxsize=None)
def classes_named(name: str) -> list[Definition]:
    """Returns those classes, or else the assignments that give another class that name."""
    found = everywhere(name, r"class\s+NAME\b|^(?:\w+ = )?NAME = [\w. =]+$") if name else []
    return [each for each in found if each.is_class] or [each for each in found if each.bases]


def belonging(found: list[Definition], owners: list[str], name: str) -> tuple[list[Definition], list[str]]:
    """Returns those of found that the last of owners has or inherits, and a remark if it has none of its own."""
    owner = owners[-1]

    def in_module(some_of: list[Definition]) -> list[Definition]:
        return [each for each in some_of if owners[1:] and owners[-2] in re.split(r"[/.]", each.path)]

    own = [each for each in found if owner in each.owners]
    if own and (in_module(own) or not in_module(classes_named(owner) if owners[1:] else [])):
        return in_module(own) or own, []
    classes = in_module(classes_named(owner)) or classes_named(owner)
    inherited: dict[Definition, str] = {}
    for child in classes[:MAX_BODIES]:
        for base, definition in ancestry(child, []):
            theirs = [each for each in found if base in each.owners and is_in(each, definition)]
            inherited.update(dict.fromkeys(theirs, base))
            if theirs:
                break
    if inherited:
        return list(inherited), [f"[{owner} inherits {name} from {some(sorted(set(inherited.values())), 8)}.]"]
    # A package may hand the name on, as django.db.models does.
    within = [each for each in found if owner in each.path.split("/") and each.owners == blocks.modules_of(each.path)]
    if within and not classes:
        return within, []
    why = f"neither {owner} nor a base of it in the repository has one" if classes else f"there is no class {owner}"
    others = some(list(dict.fromkeys(each.owners[0] for each in found)), 12)
    return [], [f"No definition of {owner}.{name} was found: {why}. These have one: {others}."]


def is_in(member: Definition, owner: Definition) -> bool:
    """Outside Python a method need not lie in its class, as in C++."""
    return not owner.path.endswith(PYTHON) or member.path == owner.path and owner.line < member.line <= owner.last


def ancestry(child: Definition, visited: list[Definition]) -> list[tuple[str, Definition]]:
    """Returns a class's bases with their names, nearest first. One that two share follows both, as in Python."""
    found: list[tuple[str, Definition]] = []
    for dotted in child.bases:
        base = resolve(child, dotted)
        if base and base not in visited and len(visited) < MAX_CLASSES:
            found += [(dotted.rpartition(".")[2], base), *ancestry(base, [*visited, child])]
    return [each for at, each in enumerate(found) if each not in found[at + 1 :]]


@functools.lru_cache(maxsize=None)
def resolve(child: Definition, dotted: str) -> Definition | None:
    """Returns the class that a base's name stands for: the one in its module, or else the nearest."""
    module, _, name = dotted.rpartition(".")
    classes = [each for each in classes_named(name) if each != child]
    target = module.replace(".", "/") if module else os.path.splitext(child.path)[0]
    if module:  # a package may hand on what lies below it, or beside it
        classes = [each for each in classes if target.partition("/")[0] in re.split(r"[/.]", each.path)]

    def nearness(each: Definition) -> tuple[bool, bool, int]:
        path = "/" + os.path.splitext(each.path)[0] + "/"
        return path.endswith(f"/{target}/"), f"/{target}/" in path, len(os.path.commonprefix([each.path, target]))

    return max(classes, key=nearness, default=None)


def in_tree(path: str, tree: ast.Module, name: str) -> Iterator[Definition]:
    def visit(node: ast.AST, owners: tuple[str, ...], in_function: bool) -> Iterator[Definition]:
        for child in ast.iter_child_nodes(node):
            if isinstance(child, (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)):
                if child.name == name:
                    first = min(each.lineno for each in [child, *child.decorator_list])
                    found = Definition(path, child.lineno, first, child.end_lineno or first, owners)
                    yield as_class(found, child, tree) if isinstance(child, ast.ClassDef) else found
                yield from visit(child, (child.name,), isinstance(child, FUNCTIONS))
            elif isinstance(child, ast.Name):
                if child.id == name and isinstance(child.ctx, ast.Store) and not in_function:
                    last = getattr(node, "end_lineno", child.lineno)
                    alias = node.value if isinstance(node, ast.Assign) else None
                    bases = dotted_names(path, tree, [alias]) if isinstance(alias, (ast.Name, ast.Attribute)) else ()
                    yield Definition(path, child.lineno, child.lineno, last, owners, bases=bases, is_assignment=True)
            elif (
                isinstance(node, ast.ClassDef) and isinstance(child, ast.If) and "TYPE_CHECKING" in ast.dump(child.test)
            ):
                # Its methods are stubs for a type checker, and would hide the inherited ones that run.
                yield from visit(ast.Module(child.orelse, []), owners, in_function)
            elif not isinstance(child, ast.expr):
                yield from visit(child, owners, in_function)

    return visit(tree, blocks.modules_of(path), False)


def as_class(found: Definition, node: ast.ClassDef, tree: ast.Module) -> Definition:
    members = tuple(each.lineno for each in node.body if not isinstance(each, ast.Expr))
    return found._replace(members=members, bases=dotted_names(found.path, tree, node.bases), is_class=True)


def dotted_names(path: str, tree: ast.Module, bases: list[ast.expr]) -> tuple[str, ...]:
    """Returns the names of classes with their modules, as far as the file's imports tell."""
    imported = {}
    for statement in ast.walk(tree):
        if isinstance(statement, ast.Import):
            imported.update({alias.asname: alias.name for alias in statement.names if alias.asname})
        elif isinstance(statement, ast.ImportFrom):
            package = path.split("/")[: -statement.level] if statement.level else []
            module = package + ([statement.module] if statement.module else [])
            imported.update({alias.asname or alias.name: ".".join([*module, alias.name]) for alias in statement.names})

    def dotted(base: ast.expr) -> str:
        if isinstance(base, ast.Attribute):
            return f"{dotted(base.value)}.{base.attr}"
        if isinstance(base, ast.Subscript):
            return dotted(base.value)
        return imported.get(base.id, base.id) if isinstance(base, ast.Name) else ""

    return tuple(base for base in map(dotted, bases) if base not in ("", "object"))


def with_body(found: Definition, width: int = 0) -> list[str]:
    """Words a definition. The line of its name comes first, and again after its decorators if it has some."""
    text = lines_of(found.path)
    start = found.first if found.first < found.line else found.line + 1
    head = f"{os.path.join(ROOT, found.path)}:{found.line} {text[found.line - 1][: width or None]}"
    return [head, *numbered(text, start, found.last, width)]


def abridged(found: Definition, count: int) -> list[str]:
    """Words one of count definitions. A long class is outlined, and any other long body is cut."""
    head, *body = with_body(found, 200)
    most, room = max(MAX_BODY // count, MIN_BODY), (MAX_OUTPUT - 1000) // count
    shown, start = fitting(body, most, room), found.last - len(body) + 1
    if len(shown) == len(body):
        return [head, *body]
    if not found.members:
        return [head, *shown, f"[The rest: read_file({found.path!r}, {start + len(shown)}, {found.last})]"]
    outline = fitting([body[line - start] for line in found.members if line >= start], most, room)
    return [head, *outline, f"[An outline. All of it: read_file({found.path!r}, {found.first}, {found.last})]"]
