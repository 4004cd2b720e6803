"""Records the workspace as git trees, byte for byte."""

from __future__ import annotations

import contextlib
import json
import os
import shutil
from typing import Dict, List, TypedDict

import git
from workspace import ROOT, STATE, Refusal

CONFIG = """\
[core]
    bare = false
    looseCompression = 1
    fsync = none
    ignoreCase = false
"""
# These outrank the project's own attributes, so nothing is converted or filtered.
ATTRIBUTES = "* -text -eol -ident -filter -working-tree-encoding diff=plain\n"
# What tools leave behind in projects that do not ignore it.
LITTER = """
    __pycache__/ *.py[co] .pytest_cache/ .mypy_cache/ .ruff_cache/ .hypothesis/ .tox/ .nox/ .eggs/ *.egg-info/ .venv/
    .coverage .coverage.* htmlcov/ node_modules/ .gradle/ CMakeFiles/ *.o *.class *.gcda *.gcno *.orig *.rej *.swp
    .DS_Store nohup.out
""".split()
MAX_NEW_FILE = 4 << 20
# Room that is given up when the disk is full, so that the patch can still be collected.
RESERVE, RESERVE_SIZE = os.path.join(STATE, "reserve"), 8 << 20


class State(TypedDict):
    base: str  # the starting tree
    ignored: List[str]  # what was there at the start but is not in that tree
    ignored_edits: List[str]  # the ignored files that a tool has written
    litter: Dict[str, str]  # the blob that the tests left at a path
    skipped: Dict[str, str]  # why the last staging passed over a new file


def load() -> State:
    with open(os.path.join(STATE, "state.json")) as file:
        state: State = json.load(file)
    return state


def save(state: State) -> None:
    path = os.path.join(STATE, "state.json")
    with open(path + ".new", "w") as file:
        json.dump(state, file)
    os.replace(path + ".new", path)


def take() -> dict[str, object]:
    """Records the starting tree, and tells the host how to search it."""
    program = shutil.which("git")
    if not program:
        raise Refusal("git is not on the sandbox's PATH: install it, or use an image that has it")
    create()
    with open(RESERVE, "wb") as reserve, contextlib.suppress(OSError):
        os.posix_fallocate(reserve.fileno(), 0, RESERVE_SIZE)
    add([path for path in starting_files("") if storable(path)])
    status = git.split(git.run("status", "-z", "--no-renames", "--untracked-files=all", "--ignored=matching"))
    ignored = [entry[3:] for entry in status if entry.startswith(("!!", "??"))]
    save({"base": write_tree(), "ignored": ignored, "ignored_edits": [], "litter": {}, "skipped": {}})
    has_perl = git.attempt([*git.COMMAND, "grep", "-P", r"\d+", "--", ".git"]).returncode == 1
    return {
        "shell": shutil.which("bash") or "sh",
        "syntax": "-P" if has_perl else "-E",
        "git": [program, *git.COMMAND[1:]],
        "env": [f"{name}={value}" for name, value in git.ENV.items()],
    }


def create() -> None:
    done = git.attempt(["git", "init", "--quiet", "--bare", "--template=", git.DIR])
    if done.returncode != 0:
        raise Refusal("git init failed: " + done.stderr.decode(errors="replace"))
    os.makedirs(os.path.join(git.DIR, "info"), exist_ok=True)
    exclude = "\n".join(LITTER) + "\n"
    if os.path.isfile(".git/info/exclude"):
        with open(".git/info/exclude", errors="surrogateescape") as file:
            exclude += file.read()
    for name, text in ("config", CONFIG), ("info/attributes", ATTRIBUTES), ("info/exclude", exclude):
        with open(os.path.join(git.DIR, name), "a", errors="surrogateescape") as file:
            file.write(text)


def starting_files(prefix: str) -> list[str]:
    """Lists what a directory's own repository tracks, and the rest that is not ignored, submodules included."""
    directory = os.path.join(ROOT, prefix)
    own = ["git", "-C", directory, "--git-dir", ".git", "-c", "core.fsmonitor=", "ls-files", "-z"]
    others = ["git", "-C", directory, "--git-dir", git.DIR, "--work-tree", ".", "ls-files", "-zo", "--exclude-standard"]
    found = []
    for name in {name.rstrip("/") for command in (own, others) for name in git.split(git.attempt(command).stdout)}:
        path = prefix + name
        if os.path.isdir(path) and not os.path.islink(path):
            found += starting_files(path + "/")
        else:
            found.append(path)
    return found


def storable(path: str) -> bool:
    """Reports whether a path is a link or a readable file, and does not lie behind a link."""
    parent = os.path.dirname(os.path.join(ROOT, path))
    if parent not in _real:
        _real[parent] = os.path.realpath(parent) == parent
    return _real[parent] and (os.path.islink(path) or os.path.isfile(path) and os.access(path, os.R_OK))


_real: dict[str, bool] = {}


def add(paths: list[str]) -> None:
    git.run("update-index", "--add", "--remove", "--replace", "-z", "--stdin", stdin=git.join(sorted(paths)))


def write_tree(index: str = "") -> str:
    return git.run("write-tree", index=index).decode().strip()


def was_ignored(path: str, ignored: set[str]) -> bool:
    parents = (path[: at + 1] for at, char in enumerate(path) if char == "/")
    return path in ignored or any(parent in ignored for parent in parents)


def stage() -> str:
    """Records the workspace as it is now, and returns the tree."""
    git.unlock()
    if shutil.disk_usage(STATE).free < RESERVE_SIZE // 2:
        os.truncate(RESERVE, 0)
    state = load()
    git.attempt([*git.COMMAND, "add", "--update", "--ignore-errors"])
    ignored, new, state["skipped"] = set(state["ignored"]), [], {}
    for name in git.split(git.run("ls-files", "-z", "--others", "--exclude-standard")):
        if was_ignored(name, ignored):
            continue
        for path in starting_files(name) if name.endswith("/") else [name]:
            if not storable(path):
                state["skipped"][path] = "unreadable"
            elif os.lstat(path).st_size > MAX_NEW_FILE:
                state["skipped"][path] = f"new, and over {MAX_NEW_FILE >> 20} MiB"
            else:
                new.append(path)
    if new:
        add(new)
    save(state)
    return write_tree()
