"""Keeps track of edits to files that git ignores, which no patch can hold."""

from __future__ import annotations

import filecmp
import os
import shutil

import git
import snapshot
from workspace import STATE, drop_bytecode


def is_ignored(name: str) -> bool:
    if ".git" in name.split("/") or snapshot.was_ignored(name, set(snapshot.load()["ignored"])):
        return True
    return git.attempt([*git.COMMAND, "check-ignore", "--quiet", "--", "./" + name]).returncode == 0


def remember(name: str, data: bytes) -> None:
    """Notes that data is about to replace a file, and keeps what the edits started from."""
    state = snapshot.load()
    names = state["ignored_edits"]
    if name not in names:
        names.append(name)
        snapshot.save(state)
    original, edited = copies(names.index(name))
    if not same(name, edited):
        if os.path.exists(name):
            shutil.copy2(name, original + ".new")
            os.replace(original + ".new", original)
        elif os.path.exists(original):
            os.unlink(original)
    with open(edited, "wb") as file:
        file.write(data)


def undo() -> list[str]:
    """Takes back the edits, but for those that a build has overwritten, and returns the files' names."""
    undone = []
    for number, name in enumerate(snapshot.load()["ignored_edits"]):
        original, edited = copies(number)
        if same(name, edited) and is_ignored(name):
            os.unlink(edited)
            os.unlink(name)
            if os.path.exists(original):
                shutil.copy2(original, name)  # with its old time, so that a build can tell that it is stale
            drop_bytecode(name)
            undone.append(name)
    return undone


def copies(number: int) -> tuple[str, str]:
    return os.path.join(STATE, f"{number}.original"), os.path.join(STATE, f"{number}.edited")


def same(a: str, b: str) -> bool:
    return os.path.isfile(a) and os.path.isfile(b) and filecmp.cmp(a, b, shallow=False)
