"""Runs git on the snapshot: a private repository outside the workspace, with the workspace as its work tree."""

from __future__ import annotations

import os
import subprocess
from typing import Iterable, NamedTuple

from workspace import ROOT, STATE, Refusal

DIR = os.path.join(STATE, "git")
COMMAND = ["git", "--git-dir", DIR, "--work-tree", ROOT]
# No configuration but the snapshot's own.
ENV = {"HOME": STATE, "XDG_CONFIG_HOME": STATE, "GIT_CONFIG_NOSYSTEM": "1", "LC_ALL": "C"}
ABSENT = "000000"


class Change(NamedTuple):
    path: str
    old_mode: str
    mode: str
    blob: str


def attempt(command: list[str], stdin: bytes = b"", index: str = "") -> subprocess.CompletedProcess[bytes]:
    env = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    env.update(ENV)
    if index:
        env["GIT_INDEX_FILE"] = os.path.join(DIR, index)
    return subprocess.run(command, input=stdin, env=env, capture_output=True)


def run(*args: str, stdin: bytes = b"", index: str = "") -> bytes:
    done = attempt([*COMMAND, *args], stdin, index)
    if done.returncode != 0:
        raise Refusal(f"git failed (status {done.returncode}): {done.stderr.decode(errors='replace').strip()[-1000:]}")
    return done.stdout


def split(output: bytes) -> list[str]:
    return os.fsdecode(output).split("\0")[:-1]


def join(paths: Iterable[str]) -> bytes:
    return b"".join(os.fsencode(path) + b"\0" for path in paths)


def files(*options: str) -> list[str]:
    """Lists the files that exist and are not ignored."""
    names = split(run("ls-files", "-z", "--cached", "--others", "--exclude-standard", *options))
    return sorted(name for name in names if os.path.lexists(name))


def changes(old: str, new: str) -> list[Change]:
    fields = split(run("diff-tree", "-r", "-z", "--no-renames", old, new))
    records = (record[1:].split() for record in fields[::2])
    return [Change(path, record[0], record[1], record[3]) for record, path in zip(records, fields[1::2])]


def unlock() -> None:
    """Removes the locks of a git that was killed. The host runs one writer at a time."""
    for name in os.listdir(DIR):
        if name.endswith(".lock"):
            os.unlink(os.path.join(DIR, name))
