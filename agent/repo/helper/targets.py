"""Reads what a model names as the tests to run: files, folders, or tests as any runner's log spells them."""

from __future__ import annotations

import os
import re
from typing import NamedTuple

import git
import testfiles
from source import resolve, suggest
from workspace import Refusal, inside, short

MAX_FILES = 20


class Target(NamedTuple):
    path: str  # of a file or a folder, from the root; "" is all that the command runs
    node: str = ""  # the exact name within the file, as Class::test
    pattern: str = ""  # a part of the names of the tests


def read(text: str, cwd: str) -> list[Target]:
    """Returns the targets in text. Paths start at the root, or at cwd, where the tests run and their log starts."""
    text = text.strip()
    place, option, pattern = f" {text}".partition(" -k ")
    if option:
        return [Target(target.path, "", pattern.strip("'\" ")) for target in read(place or ".", cwd)]
    words = text.split()
    several = [exact(word, cwd) for word in words]
    found = exact(text, cwd)
    if found:
        return [found]
    if all(several):
        return [target for target in several if target]
    if any(word.startswith("-") for word in words):
        raise Refusal("a target is a file, a folder or the name of a test. To pass options, use a shell command")
    for word in words:
        path = word.partition(":")[0]
        if re.fullmatch(r"\S*\.(py|go|rs|[cm]?[jt]sx?|java|kt|rb|php)", path):
            raise Refusal(f"there is no file {path}.{suggest(resolve(path))}")
    return by_name(text)


def exact(text: str, cwd: str) -> Target | None:
    """Returns the target that starts with a path or with a module."""
    path, node = [*re.split(r"::| > |:(?=[A-Za-z_])", text, maxsplit=1), ""][:2]
    for folder in ("", cwd):
        full = resolve(os.path.join(folder, re.sub(r"/?\.\.\.$", "", path)))
        if inside(full) and os.path.exists(full):
            return Target(short(full), node)
    logged = re.fullmatch(r"(\w+) \(([\w.]+)\).*", text)  # by unittest, which since Python 3.11 repeats the name
    if logged:
        text = logged[2] if logged[2].endswith("." + logged[1]) else f"{logged[2]}.{logged[1]}"
    return in_module(text.split("."), cwd) if re.fullmatch(r"\w+(\.\w+)*", text) else None


def in_module(parts: list[str], cwd: str) -> Target | None:
    for folder in ("", "tests", "test", "src"):
        for count in range(len(parts), 0, -1):
            path = os.path.join(cwd, folder, *parts[:count])
            if os.path.isfile(path + ".py"):
                return Target(os.path.normpath(path + ".py"), "::".join(parts[count:]))
            if count == len(parts) and os.path.isdir(path):
                return Target(os.path.normpath(path))
    return None


def by_name(text: str) -> list[Target]:
    """Finds the files that define a test, since a large project takes long even to list all of its tests."""
    name = re.sub(r"^([A-Z]\S+) \(\S+\)$", r"\1", text)  # without Go's package
    if not re.fullmatch(r"\w+((\.|::|#)\w+)*(/\S+|\[.*\])?", name):
        return [Target("", "", name.replace(" › ", " "))]  # as Jest matches a name with its suite
    last = re.split(r"\.|::|#", re.split(r"[/\[]", name)[0])[-1]
    defined = rf"(def|class|func|fn|void|fun) +{last}([^[:alnum:]_]|$)"
    found = git.split(git.attempt("grep", "-lzE", "--untracked", defined).stdout)
    paths = [path for path in found if testfiles.has_test_name(path) or path.endswith(".rs")]
    pattern = name if "/" in name else last
    return [Target(path, "", pattern) for path in (paths if 0 < len(paths) <= MAX_FILES else [""])]
