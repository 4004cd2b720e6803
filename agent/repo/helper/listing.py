"""list_files, and the overview of the repository in the prompt."""

from __future__ import annotations

import collections
import fnmatch
import os
import re

import git
from source import resolve
from workspace import ROOT, Refusal, fitting, inside, short, some, walk

MAX_FILES = 200


def list_files(directory: str = "", pattern: str = "") -> str:
    path = existing_directory(directory)
    prefix = "" if path == ROOT else short(path).rstrip("/") + "/"
    names = [name[len(prefix) :] for name in git.files() if name.startswith(prefix)] if inside(path) else []
    names = names or walk(path)  # a directory that git ignores, or one elsewhere
    if pattern:
        globs = variants(pattern)
        names = [name for name in names if any(matches(name, glob) or matches(prefix + name, glob) for glob in globs)]
    if not names:
        return f"No files match {pattern!r}." if pattern else "No files."
    shown = fitting([prefix + name for name in names], MAX_FILES)
    return "\n".join(shown if len(shown) == len(names) else overview(prefix, names))


def existing_directory(directory: str = "") -> str:
    path = resolve(directory)
    if not os.path.isdir(path):
        top = sorted(name + "/" for name in os.listdir(ROOT) if os.path.isdir(name) and not name.startswith("."))
        raise Refusal(f"there is no directory {directory}. The repository's root, '.', has: {some(top, 30) or 'none'}")
    return path


def layout() -> str:
    """Lists a small repository, or the top level of a large one."""
    names = git.files()
    return "\n".join(names if len(names) <= 40 else overview("", names)[:-1][:60])


def variants(glob: str) -> list[str]:
    """Expands the first {a,b} of a glob, and lets **/ stand for no directory too."""
    braces = re.match(r"(.*?)\{([^{}]*,[^{}]*)\}(.*)", glob)
    globs = [braces[1] + choice + braces[3] for choice in braces[2].split(",")] if braces else [glob]
    return globs + [each.replace("**/", "") for each in globs if "**/" in each]


def matches(name: str, glob: str) -> bool:
    return fnmatch.fnmatchcase(name, glob) or fnmatch.fnmatchcase(os.path.basename(name), glob)


def overview(prefix: str, names: list[str]) -> list[str]:
    """Lists the top level of too many files, with a count for each directory."""
    shared = os.path.commonpath([os.path.dirname(name) for name in names])
    if shared:
        prefix, names = f"{prefix}{shared}/", [name[len(shared) + 1 :] for name in names]
    counts = collections.Counter(name.split("/")[0] for name in names if "/" in name)
    entries = [f"{prefix}{name}/ ({count} files)" for name, count in counts.items()]
    entries += [prefix + name for name in names if "/" not in name]
    advice = f"[{len(names)} files are too many to list. Give a deeper directory or a narrower pattern.]"
    return [*fitting(entries, MAX_FILES), advice]
