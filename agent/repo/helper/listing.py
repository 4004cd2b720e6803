"""list_files, and the overview of the repository in the prompt."""

from __future__ import annotations

import collections
import os

import git
import globs
from source import resolve
from workspace import MAX_WALK, ROOT, Refusal, Reply, fitting, inside, reply, short, some, walk

MAX_FILES = 200


def list_files(directory: str = "", pattern: str = "") -> Reply:
    path = existing_directory(directory)
    prefix = "" if path == ROOT else short(path).rstrip("/") + "/"
    names = [name[len(prefix) :] for name in git.files() if name.startswith(prefix)] if inside(path) else []
    names = names or walk(path)  # a directory that git ignores, or one elsewhere
    notes = [f"[Only the first {MAX_WALK} files were looked at.]"] if len(names) == MAX_WALK else []
    if pattern:
        forms = globs.variants(globs.literal_brackets(pattern, [prefix + name for name in names]))
        names = [n for n in names if any(globs.matches(n, form) or globs.matches(prefix + n, form) for form in forms)]
    if not names:
        return reply([f"No files match {pattern!r}." if pattern else "No files.", *notes])
    whole = [prefix + name for name in names]
    shown = whole if fitting(whole, MAX_FILES) == whole else overview(prefix, names)
    return reply(shown + notes, whole + notes)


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
