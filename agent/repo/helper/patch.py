"""Makes the patch: the difference between the starting tree and the workspace, less litter."""

from __future__ import annotations

import re

import git
import litter
import scratch
import snapshot
from workspace import Refusal

MAX_PATCH = 8 << 20
INDEX = "patch-index"


def collect(subdir: str) -> dict[str, object]:
    now = snapshot.stage()
    state = snapshot.load()
    kept, omitted = [], dict(state["skipped"])
    changes = git.changes(state["base"], now)
    trials = scratch.find(changes, state["base"], now, subdir)
    for change in changes:
        reason = litter.reason(change, state) or ("a scratch file" if change.path in trials else "")
        if reason:
            omitted[change.path] = reason
        else:
            kept.append(change)
    for path in set(state["ignored_edits"]) - {change.path for change in kept}:
        omitted[path] = "ignored by git"
    return {
        "patch": diff(state["base"], kept) if kept else "",
        "files": [change.path for change in kept],
        "omitted": [f"{path} ({reason})" for path, reason in sorted(omitted.items())],
    }


def diff(base: str, changes: list[git.Change]) -> str:
    git.run("read-tree", base, index=INDEX)
    entries = git.join(f"{change.mode} {change.blob}\t{change.path}" for change in changes)
    git.run("update-index", "-z", "--index-info", stdin=entries, index=INDEX)
    command = ["diff-tree", "-r", "-p", "--binary", "--no-renames", base, snapshot.write_tree(INDEX)]
    patch = git.run(*command)
    if len(patch) > MAX_PATCH:
        raise Refusal(f"the patch is over {MAX_PATCH >> 20} MiB: undo the changes that do not belong to the fix")
    if not portable(patch):
        binary = sections(git.run("-c", "diff.plain.binary=true", *command))
        patch = b"".join(text if portable(text) else other for text, other in zip(sections(patch), binary))
    git.run("read-tree", base, index=INDEX)
    git.run("apply", "--cached", "--check", "--whitespace=nowarn", stdin=patch, index=INDEX)
    return patch.decode()


def sections(patch: bytes) -> list[bytes]:
    return re.split(rb"(?m)^(?=diff --git )", patch)


def portable(patch: bytes) -> bool:
    """Reports whether a patch survives JSON and a database."""
    return b"\0" not in patch and patch.decode(errors="ignore").encode() == patch
