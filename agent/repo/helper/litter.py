"""Tells the work of the model from what builds and tests leave behind."""

from __future__ import annotations

import os

import git
import snapshot
from workspace import drop_bytecode

# The first bytes of ELF, Mach-O, Java class, ar, WebAssembly and PE files.
COMPILED = (b"\x7fELF", b"\xcf\xfa\xed\xfe", b"\xca\xfe\xba\xbe", b"!<arch>\n", b"\0asm", b"MZ\x90\0")


def after_tests(before: str, restore: bool) -> None:
    """Undoes what the tests did since the tree before, or notes it as litter."""
    made = git.changes(before, snapshot.stage())
    if not made:
        return
    if restore:
        git.run("read-tree", "--reset", "-u", before)
        for change in made:
            drop_bytecode(change.path)
        return
    state = snapshot.load()
    litter = state["litter"]
    edited = {change.path for change in git.changes(state["base"], before) if litter.get(change.path) != change.blob}
    for change in made:
        # After an edit, the tests may rightly bring a lock file or generated source up to date.
        follows_edit = edited and change.old_mode != git.ABSENT and change.path not in litter
        if change.path not in edited and not (follows_edit and b"\0" not in start(change.path)):
            litter[change.path] = change.blob
    snapshot.save(state)


def reason(change: git.Change, state: snapshot.State) -> str:
    """Says why a change does not belong in the patch, if it does not."""
    if state["litter"].get(change.path) == change.blob:
        return "made by the tests"
    if change.mode == "160000":
        return "a nested repository"
    if change.path.endswith((".pyc", ".pyo")) or start(change.path).startswith(COMPILED):
        return "a build product"
    if change.old_mode == git.ABSENT and generated(os.path.dirname(change.path)):
        return "in a cache or virtualenv"
    return ""


def generated(directory: str) -> bool:
    marks = ("CACHEDIR.TAG", "pyvenv.cfg", "CMakeCache.txt")
    while directory:
        if any(os.path.exists(os.path.join(directory, mark)) for mark in marks):
            return True
        directory = os.path.dirname(directory)
    return False


def start(path: str) -> bytes:
    if os.path.islink(path) or not os.path.isfile(path) or not os.access(path, os.R_OK):
        return b""
    with open(path, "rb") as file:
        return file.read(8000)
