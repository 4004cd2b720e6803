"""Paths in the workspace, and what all operations share."""

from __future__ import annotations

import os

ROOT = os.getcwd()
STATE = os.path.dirname(os.path.abspath(__file__))
MAX_OUTPUT = 10_000


class Refusal(Exception):
    """Why an operation cannot be done, in words for the model."""


def resolve(path: str) -> str:
    """Returns the absolute form of a path that the model wrote."""
    if "\0" in path:
        raise Refusal("the path holds a NUL character")
    if not inside(path) and (path + "/").startswith("/testbed/"):
        path = "." + path[len("/testbed") :]
    for prefix, variable in ("$TMPDIR/", "TMPDIR"), ("${TMPDIR}/", "TMPDIR"), ("~/", "HOME"):
        if path.startswith(prefix):
            path = os.path.join(os.environ.get(variable, "/tmp"), path[len(prefix) :])
    return os.path.normpath(os.path.join(ROOT, path))


def inside(path: str) -> bool:
    return (path + "/").startswith(ROOT + "/")


def short(path: str) -> str:
    """Returns a path relative to the workspace, if it lies there."""
    return os.path.relpath(path, ROOT) if inside(path) else path


def existing_file(filepath: str) -> str:
    path = resolve(filepath)
    if os.path.isdir(path):
        raise Refusal(f"{short(path)} is a directory, which holds: {some(sorted(os.listdir(path)), 30)}")
    if not os.path.exists(path):
        raise Refusal(f"there is no file {filepath}.{suggest(path)}")
    if not os.path.isfile(path):
        raise Refusal(f"{short(path)} is not an ordinary file")
    return path


def existing_directory(directory: str = "") -> str:
    path = resolve(directory)
    if not os.path.isdir(path):
        top = sorted(name + "/" for name in os.listdir(ROOT) if os.path.isdir(name) and not name.startswith("."))
        raise Refusal(f"there is no directory {directory}. The repository's root, '.', has: {some(top, 30) or 'none'}")
    return path


def suggest(path: str) -> str:
    """Names the files that a wrong path may have meant."""
    import difflib

    import git

    files, name = git.files(), os.path.basename(path)
    names = difflib.get_close_matches(name, {os.path.basename(file) for file in files}, 3, 0.75)
    near = [file for file in files if os.path.basename(file) in (names[:1] if name in names else names)]
    if near:
        return f" Did you mean: {', '.join(difflib.get_close_matches(short(path), near, 5, 0))}?"
    return f" The repository has: {some(files, 20)}" if 0 < len(files) <= 20 else ""


def some(names: list[str], few: int) -> str:
    return ", ".join(names[:few]) + (f" and {len(names) - few} more" if len(names) > few else "")


def fitting(lines: list[str], most: int) -> list[str]:
    """Returns the first lines that fit in a tool's output."""
    size = 0
    for count, line in enumerate(lines[:most]):
        size += len(line.encode(errors="replace")) + 1
        if size > MAX_OUTPUT and count:
            return lines[:count]
    return lines[:most]


def drop_bytecode(path: str) -> None:
    """Removes a module's cached bytecode, which Python would trust after a change of equal size within a second."""
    cache, name = os.path.join(os.path.dirname(path), "__pycache__"), os.path.basename(path)
    if name.endswith(".py") and os.path.isdir(cache):
        for cached in os.listdir(cache):
            if cached.startswith(name[:-2]):
                os.unlink(os.path.join(cache, cached))
