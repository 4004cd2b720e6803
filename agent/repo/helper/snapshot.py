"""Records the workspace as git trees, byte for byte, and puts it back. Edits to ignored files are recorded as copies.

The host runs one of these operations at a time, so the state and the index need no lock.
"""

from __future__ import annotations

import contextlib
import filecmp
import functools
import glob
import json
import os
import shutil
from typing import Dict, List, TypedDict

import git
from workspace import ROOT, STATE, Refusal, contents, folders, short

CONFIG = b"""\
[core]
    looseCompression = 1
    fsync = none
    ignoreCase = false
"""
# These outrank the project's own attributes, so nothing is converted or filtered.
ATTRIBUTES = b"* -text -eol -ident -filter -working-tree-encoding diff=plain\n"
# What tools leave behind in projects that do not ignore it.
ALWAYS_IGNORED = b"""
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
    test_output: Dict[str, str]  # the blob that the tests left at a path
    skipped: Dict[str, str]  # why the last staging passed over a new file


def load() -> State:
    state: State = json.loads(contents(f"{STATE}/state.json"))
    return state


def save(state: State) -> None:
    replace(f"{STATE}/state.json", json.dumps(state).encode())


def replace(path: str, data: bytes) -> None:
    """Writes a file whole or not at all, and keeps its mode."""
    os.makedirs(os.path.dirname(path), exist_ok=True)
    temporary = os.path.join(os.path.dirname(path), f".{os.getpid()}.swp")
    try:
        with open(temporary, "wb") as file:
            file.write(data)
        if os.path.exists(path):
            shutil.copymode(path, temporary)
        os.replace(temporary, path)
    except OSError as error:
        with contextlib.suppress(OSError):
            os.unlink(temporary)
        raise Refusal(f"cannot write {short(path)}: {error.strerror}") from None


def take(objects: str = "", commit: str = "") -> dict[str, object]:
    """Records the starting tree, and tells the host how to search it.

    If a read-only directory of objects has a commit that is much like the workspace, only what differs is stored anew.
    """
    program = shutil.which("git")
    if not program:
        raise Refusal("git is not on the sandbox's PATH: install it, or use an image that has it")
    git.run("init", "--quiet", "--template=", *(["--object-format=sha256"] if len(commit) == 64 else []))
    own_rules = contents(".git/info/exclude") if os.path.isfile(".git/info/exclude") else b""
    replace(f"{git.DIR}/config", contents(f"{git.DIR}/config") + CONFIG)
    replace(f"{git.DIR}/info/attributes", ATTRIBUTES)
    replace(f"{git.DIR}/info/exclude", b"\n".join([*ALWAYS_IGNORED, own_rules]))
    with open(RESERVE, "wb") as reserve, contextlib.suppress(OSError):
        os.posix_fallocate(reserve.fileno(), 0, RESERVE_SIZE)
    paths = [path for path in starting_files("") if storable(path)]
    if objects:
        start_from(objects, commit, paths)
    add(paths)
    status = git.split(git.run("status", "-z", "--no-renames", "--untracked-files=all", "--ignored=matching"))
    ignored = [entry[3:] for entry in status if entry.startswith(("!!", "??"))]
    save({"base": git.write_tree(), "ignored": ignored, "ignored_edits": [], "test_output": {}, "skipped": {}})
    # With nothing to search, a git that has Perl's expressions finds no match, and any other fails.
    has_perl = git.attempt("grep", "-P", r"\d+", "--", ".git").returncode == 1
    return {
        "shell": shell(),
        "syntax": "-P" if has_perl else "-E",
        "git": [program, *git.OPTIONS],
        "env": [f"{name}={value}" for name, value in git.ENV.items()],
    }


def start_from(objects: str, commit: str, paths: list[str]) -> None:
    """Fills the index with those of paths that are as the commit has them, which takes a hash of each and no copy."""
    replace(f"{git.DIR}/objects/info/alternates", os.fsencode(objects) + b"\n")
    git.run("read-tree", commit)
    git.attempt("update-index", "-q", "--refresh")
    unfit = set(git.split(git.run("diff-files", "-z", "--name-only", "--ignore-submodules")))
    entries = [record.split("\t", 1) for record in git.split(git.run("ls-files", "-z", "--stage"))]
    blobs = "".join(about.split()[1] + "\n" for about, _ in entries)
    kinds = git.run("cat-file", "--buffer", "--batch-check=%(objecttype)", stdin=blobs.encode()).splitlines()
    wanted = set(paths)
    # The directory lacks the versions that are withheld from the history.
    unfit.update(path for (_, path), kind in zip(entries, kinds) if kind != b"blob" or path not in wanted)
    git.run("update-index", "--force-remove", "-z", "--stdin", stdin=git.join(unfit))


def shell() -> str:
    return shutil.which("bash") or "sh"


def starting_files(prefix: str) -> list[str]:
    """Lists what a directory's own repository tracks, and the rest that is not ignored, submodules included."""
    there = ["-C", os.path.join(ROOT, prefix), "--work-tree", "."]
    own = git.attempt(*there, "--git-dir", ".git", "-c", "core.fsmonitor=", "ls-files", "-z")
    others = git.attempt(*there, "ls-files", "-zo", "--exclude-standard")
    found = []
    for path in {prefix + name.rstrip("/") for name in git.split(own.stdout + others.stdout)}:
        found += starting_files(path + "/") if os.path.isdir(path) and not os.path.islink(path) else [path]
    return found


def storable(path: str) -> bool:
    """Reports whether a path is a link or a readable file, and does not lie behind a link."""
    parent = os.path.dirname(os.path.join(ROOT, path))
    return real_path(parent) == parent and (os.path.islink(path) or os.path.isfile(path) and os.access(path, os.R_OK))


real_path = functools.lru_cache(maxsize=None)(os.path.realpath)


def add(paths: list[str]) -> None:
    git.run("update-index", "--add", "--remove", "--replace", "-z", "--stdin", stdin=git.join(sorted(paths)))


def was_ignored(path: str, ignored: set[str]) -> bool:
    """Reports whether a path was ignored at the start. It stays so, whatever the model does to the rules."""
    return path in ignored or any(folder + "/" in ignored for folder in folders(path))


def stage() -> str:
    """Records the workspace as it is now, and returns the tree."""
    for lock in glob.glob(glob.escape(git.DIR) + "/*.lock"):  # of a git that was killed
        os.unlink(lock)
    if shutil.disk_usage(STATE).free < RESERVE_SIZE // 2:
        os.truncate(RESERVE, 0)
    state = load()
    git.attempt("add", "--update", "--ignore-errors")
    ignored, new, state["skipped"] = set(state["ignored"]), [], {}
    for name in git.unignored():
        if was_ignored(name, ignored):
            continue
        for path in starting_files(name) if name.endswith("/") else [name]:  # git names only the top of a repository
            if not storable(path):
                state["skipped"][path] = "unreadable"
            elif os.lstat(path).st_size > MAX_NEW_FILE:
                state["skipped"][path] = f"new, and over {MAX_NEW_FILE >> 20} MiB"
            else:
                new.append(path)
    if new:
        add(new)
    save(state)
    return git.write_tree()


def check_out(tree: str) -> None:
    """Makes the workspace that tree, but for the files that git ignores."""
    changes = git.changes(stage(), tree)
    if changes:
        git.run("read-tree", "--reset", "-u", tree)
    for change in changes:
        drop_bytecode(change.path)


def apply(patch: str) -> None:
    git.run("apply", "--index", "--whitespace=nowarn", stdin=patch.encode())


def drop_bytecode(path: str) -> None:
    """Removes a module's cached bytecode, which Python would trust after a change of equal size within a second."""
    folder, name = os.path.split(glob.escape(path))
    for cached in glob.glob(os.path.join(folder, "__pycache__", name[:-2] + "*")) if name.endswith(".py") else []:
        os.unlink(cached)


def is_ignored(name: str) -> bool:
    if ".git" in name.split("/") or was_ignored(name, set(load()["ignored"])):
        return True
    return git.attempt("check-ignore", "--quiet", "--", "./" + name).returncode == 0


def record_ignored_edit(name: str, data: bytes) -> None:
    """Notes that data is about to replace an ignored file, and saves what the edits started from."""
    state = load()
    if name not in state["ignored_edits"]:
        state["ignored_edits"].append(name)
        save(state)
    saved = f"{STATE}/{state['ignored_edits'].index(name)}"
    if not same(name, saved + ".edited"):  # this is the first edit, or a build has written the file since the last
        if os.path.exists(name):
            os.replace(shutil.copy2(name, saved + ".new"), saved + ".original")
        elif os.path.exists(saved + ".original"):
            os.unlink(saved + ".original")
    replace(saved + ".edited", data)


def undo_ignored_edits() -> list[str]:
    """Takes back the edits, but for those that a build has overwritten, and returns the files' names."""
    undone = []
    for number, name in enumerate(load()["ignored_edits"]):
        original, edited = f"{STATE}/{number}.original", f"{STATE}/{number}.edited"
        if same(name, edited) and is_ignored(name):
            os.unlink(edited)
            os.unlink(name)
            if os.path.exists(original):
                shutil.copy2(original, name)  # with its old time, so that a build can tell that it is stale
            drop_bytecode(name)
            undone.append(name)
    return undone


def same(a: str, b: str) -> bool:
    return os.path.isfile(a) and os.path.isfile(b) and filecmp.cmp(a, b, shallow=False)
