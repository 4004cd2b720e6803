"""Runs git on the snapshot: a private repository outside the workspace, with the workspace as its work tree."""

from __future__ import annotations

import os
import subprocess
from typing import Iterable, NamedTuple

from workspace import ROOT, STATE, Refusal, walk

DIR = os.path.join(STATE, "git")
OPTIONS = ["--git-dir", DIR, "--work-tree", ROOT]
# No configuration but the snapshot's own.
ENV = {"HOME": STATE, "XDG_CONFIG_HOME": STATE, "GIT_CONFIG_NOSYSTEM": "1", "LC_ALL": "C"}
# The modes of a path that a tree lacks, and of a repository inside the tree.
ABSENT, GITLINK = "000000", "160000"
# An index for building trees, which leaves the workspace's index and its cached file times alone.
SPARE_INDEX = "spare-index"


class Change(NamedTuple):
    """How a path differs between two trees, in the order of git's raw diff."""

    path: str
    old_mode: str
    mode: str
    old_blob: str
    blob: str


def has_snapshot() -> bool:
    """Reports whether there is a snapshot. The tools for a plain workspace take none, and may have no git."""
    return os.path.isdir(DIR)


def attempt(*args: str, stdin: bytes = b"", index: str = "") -> subprocess.CompletedProcess[bytes]:
    """Runs a command whose failure is an answer, or does not matter."""
    env = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    env.update(ENV)
    if index:
        env["GIT_INDEX_FILE"] = os.path.join(DIR, index)
    return subprocess.run(["git", *OPTIONS, *args], input=stdin, env=env, capture_output=True)


def run(*args: str, stdin: bytes = b"", index: str = "") -> bytes:
    done = attempt(*args, stdin=stdin, index=index)
    if done.returncode != 0:
        raise Refusal(f"git failed (status {done.returncode}): {done.stderr.decode(errors='replace').strip()[-1000:]}")
    return done.stdout


def split(output: bytes) -> list[str]:
    """Returns the records of a command with -z."""
    return os.fsdecode(output).split("\0")[:-1]


def join(records: Iterable[str]) -> bytes:
    return b"".join(os.fsencode(record) + b"\0" for record in records)


def unignored(*options: str) -> list[str]:
    """Lists the files that are new since the last staging and not ignored, and those that the options add."""
    return split(run("ls-files", "-z", "--others", "--exclude-standard", *options))


def files() -> list[str]:
    """Lists the files that exist and are not ignored."""
    return sorted(filter(os.path.lexists, unignored("--cached"))) if has_snapshot() else walk(ROOT)


def paths_in(tree: str) -> list[str]:
    return split(run("ls-tree", "-r", "-z", "--name-only", tree))


def changes(old: str, new: str) -> list[Change]:
    fields = split(run("diff-tree", "-r", "-z", "--no-renames", old, new))
    return [Change(path, *record[1:].split()[:4]) for record, path in zip(fields[::2], fields[1::2])]


def write_tree(index: str = "") -> str:
    return run("write-tree", index=index).decode().strip()


def tree_with(tree: str, entries: dict[str, str]) -> str:
    """Returns a tree in which some paths have another "MODE BLOB". The mode ABSENT removes one."""
    run("read-tree", tree, index=SPARE_INDEX)
    records = join(f"{entry}\t{path}" for path, entry in entries.items())
    run("update-index", "-z", "--index-info", stdin=records, index=SPARE_INDEX)
    return write_tree(SPARE_INDEX)
