"""Finds the tests, and the settings of tests, inside a file that has other content too."""

from __future__ import annotations

import difflib
import json
import posixpath
import re
from typing import Any, List, NamedTuple, Set, Tuple

Spans = List[Tuple[int, int]]


class Use(NamedTuple):
    """How the test command uses a file."""

    words: Set[str]  # of the command and of the scripts and rules that it leads to
    named: bool = False
    doctests: bool = False


# By the name of a file, the line at which a part for tests begins.
STARTS = {
    r"(pyproject|Cargo|hatch|deno)\.toml|setup\.cfg": r"\[.*test|\s*(\w*tests?|harness|(tool\.)?pytest[\w.]*) *=",
    r"(GNU)?[Mm]akefile(\.\w+)?|.*\.mk|[Jj]ustfile": r"[^\s#:=]*(test|check|TEST)[^:=]*[:=]|(\.IGNORE|\.?SHELL\w*)\b",
    r"(GNU)?[Mm]akefile|.*\.(mk|cmake|build|txt|[ch](pp)?|cc)": r".*(-D|define +)NDEBUG",
    r"CMakeLists\.txt|.*\.cmake|meson\.build": r"(?i)\s*\w*test\w*\s*\(|\s*(add_subdirectory|subdir)\s*\(.*test",
    r"pom\.xml|.*\.(cs|fs)proj": r"\s*<(plugin>|[\w.]*[Tt]est[\w.]*>)",
    r".*\.gradle(\.kts)?|build\.sbt|Rakefile|vite\.config\.\w+": r"\s*(tasks\..*[Tt]est|[Tt]est\b|Rake::TestTask)",
    r".*\.rs": r"\s*#!?\[(cfg\(.*\btest\b|(\w+::)*\w*test\w*\b)|\s*//[/!] *```",
    r".*\.(zig|d)": r'\s*(test ["{]|unittest\b)',
    r".*\.[cm]?[jt]sx?": r"\s*if \(import\.meta\.vitest",
}
# In a file that the test command names, these are checks too.
NAMED = r"\s*((async )?def test|class Test|if __name__ ==|@Test)|(?!\s*(#|//)).*\bassert"
DOCTEST = r"\s*>>> "
_MARK = re.compile(r"\s*(#\[|@\w)")
_CLOSER = re.compile(r"\s*([)\]}]|</|end\b|\{\s*$)")
_BUILDS = re.compile(r"build|compile|generate|^all$")
_COMPILES = re.compile(r"\$[@<^]| -[oc] ")
# What a brace of Rust's may hide in, or else a brace or a semicolon.
_RUST = re.compile(r"""//.*|/\*(?s:.*?)\*/|r(#*)"(?s:.*?)"\1|"(?:\\(?s:.)|[^"\\])*"|'(?:\\.[^']*|[^'])'|[][(){};]""")
_TEST_KEY = re.compile(r"test|check|jest|mocha|^(ava|tap|c8|nyc)$")


def as_they_were(path: str, old: str, new: str, use: Use) -> str:
    """Returns the new text of a file, with the parts for tests that its old text had and no others."""
    if posixpath.basename(path) in ("package.json", "composer.json"):
        return manifest(old, new, use)
    before, after = old.splitlines(True), new.splitlines(True)
    old_spans, new_spans = spans(path, before, use), spans(path, after, use)
    parts = ["".join(before[a:b]) for a, b in old_spans]
    if [part.strip() for part in parts] == ["".join(after[a:b]).strip() for a, b in new_spans]:
        return new
    (before, old_places), (after, places) = without(before, old_spans), without(after, new_spans)
    if len(places) != len(old_places):  # parts were added or removed, so the lines around them show their places
        changes = difflib.SequenceMatcher(None, before, after, autojunk=False).get_opcodes()
        places = [len(after) if at == len(before) else moved(at, changes) for at in old_places]
    for at, part in reversed(list(zip(places, parts))):
        gap = "\n" if at and not after[at - 1].endswith("\n") else ""
        after.insert(at, gap + part.rstrip("\n") + "\n")
    return "".join(after)


def commands(path: str, text: str, use: Use) -> str:
    """Returns the text in a build file that may name the scripts which it runs as tests."""
    if path.endswith("package.json"):
        return " ".join(str(value) for key, value in _load(text).get("scripts", {}).items() if is_for_tests(key, use))
    lines = text.splitlines(True)
    return "".join("".join(lines[a:b]) for a, b in spans(path, lines, use))


def is_for_tests(script: str, use: Use) -> bool:
    """Reports whether a script or a rule is a test by its name, or is run by the tests and builds nothing."""
    return bool(_TEST_KEY.search(script)) or script in use.words and not _BUILDS.search(script)


def spans(path: str, lines: list[str], use: Use) -> Spans:
    """Returns the ranges of a file's lines that are for tests, with the attributes and decorators before each."""
    name = posixpath.basename(path)
    starts = [start for pattern, start in STARTS.items() if re.fullmatch(pattern, name)]
    starts += [NAMED] * use.named + [DOCTEST] * use.doctests
    if name.lower().endswith("makefile"):
        rules = re.findall(r"(?m)^([\w-]+) *:(?!=)(.*(?:\n\t.*)*)", "".join(lines))
        starts += [f"{rule} *:" for rule, recipe in rules if is_for_tests(rule, use) and not _COMPILES.search(recipe)]
    found: Spans = []
    for first, line in enumerate(lines):
        if (not found or first >= found[-1][1]) and any(re.match(start, line) for start in starts):
            end = end_of_item(lines, first) if name.endswith(".rs") and "#[" in line else end_of(lines, first)
            while _MARK.match(line) and first > (found[-1][1] if found else 0) and _MARK.match(lines[first - 1]):
                first -= 1
            if "<plugin>" not in line or re.search("surefire|failsafe", "".join(lines[first:end])):
                found.append((first, end))
    return found


def end_of(lines: list[str], first: int) -> int:
    """Returns where the section, example or block that begins at a line ends."""

    def until(pattern: str) -> int:
        return next((at for at in range(first + 1, len(lines)) if re.match(pattern, lines[at])), len(lines))

    head = lines[first].lstrip()
    if head.startswith("["):
        return until(r"\[")
    if head.startswith(">>>"):
        return until(r"""\s*$|.*("{3}|'{3})""")
    if head.startswith("//"):
        return min(until(r"\s*//[/!] *```") + 1, until(r"(?!\s*//)"))
    while re.fullmatch(r"\s*(#\[.*\]|@\S+)\s*", lines[first]) and first + 1 < len(lines):
        first += 1  # to the item that the attributes mark
    end, depth = first + 1, indent(lines[first])
    for at in range(first + 1, len(lines)):
        if lines[at].strip() and indent(lines[at]) <= depth:
            opened = end > first + 1 or lines[first].rstrip().endswith(("{", "(", "[")) or lines[at].strip() == "{"
            if not opened or indent(lines[at]) < depth or not _CLOSER.match(lines[at]):
                break
        end = at + 1 if lines[at].strip() else end
    return end


def end_of_item(lines: list[str], first: int) -> int:
    """Returns where the Rust item ends whose attribute is at a line. Its strings need not be indented."""
    text, depth = "".join(lines[first:]), 0
    for token in _RUST.finditer(text):
        depth += (token[0] in "{[(") - (token[0] in "}])")
        if depth <= 0 and token[0] in "};":
            return first + text.count("\n", 0, token.end()) + 1
    return len(lines)


def indent(line: str) -> int:
    return len(line) - len(line.lstrip())


def without(lines: list[str], cut: Spans) -> tuple[list[str], list[int]]:
    """Returns the lines outside the spans, and where among them each span stood."""
    rest: list[str] = []
    places, start = [], 0
    for first, end in cut:
        rest += lines[start:first]
        places.append(len(rest))
        start = end
    return rest + lines[start:], places


def moved(at: int, changes: list[Any]) -> int:
    """Returns the place in a new text of what stood before a line of the old one."""
    for kind, first, end, new_first, new_end in changes:
        if first < at <= end:
            return int(new_first + at - first if kind == "equal" else new_end)
    return 0


def manifest(old: str, new: str, use: Use) -> str:
    """Is as_they_were for JSON. The new text keeps its layout unless a key has to be put back."""
    before, after = _load(old), _load(new)
    if not after:
        return new
    for was, now in ((before, after), (before.get("scripts", {}), after.setdefault("scripts", {}))):
        for key in [k for k in [*was, *now] if is_for_tests(k, use if now is not after else Use(set()))]:
            now.pop(key, None)
            now.update({key: was[key]} if key in was else {})
    return new if after == {"scripts": {}, **_load(new)} else json.dumps(after, indent=2) + "\n"


def _load(text: str) -> dict[str, Any]:
    try:
        value = json.loads(text.lstrip("\ufeff"))
    except ValueError:
        return {}
    return value if isinstance(value, dict) and isinstance(value.get("scripts", {}), dict) else {}
