"""Prepares search_code for the files that git grep reads otherwise than read_file does, or not at all.

Each gets a view: its text as read_file shows it, in a file outside the workspace. One engine then searches everything,
and the host can do without this module until such a file changes.

Searches overlap, so files here appear whole and are never removed. The reply says which views count.
"""

from __future__ import annotations

import contextlib
import itertools
import json
import os
import shutil
from typing import Iterator

import git
import globs
import snapshot
from source import MARKS, MAX_FILE, Source, encoding_of
from workspace import MAX_WALK, STATE, Refusal, contents

DIR = os.path.join(STATE, "views")
# A copy of the snapshot's index that staging leaves alone, so that git can tell what has changed since it was made.
INDEX = "search-index"
UNUSUAL = os.path.join(STATE, "unusual.json")  # the files of that index that may need a view
MAX_BEHIND = 500  # files behind a link that the pattern does not name
MAX_VIEWS = 128 << 20  # bytes, for one search


def prepare(glob: str = "") -> dict[str, object]:
    """Brings the views up to date, with those of the ignored or linked files that glob names."""
    unusual = set(frozen_unusual())
    entries = git.split(
        git.run("ls-files", "-zt", "--cached", "--modified", "--others", "--exclude-standard", index=INDEX)
    )
    listed = list(dict.fromkeys(entry[2:] for entry in entries))
    changed = {entry[2:] for entry in entries if entry[0] in "C?"}
    new = [entry[2:] for entry in entries if entry[0] == "?"]
    links = [name for name in sorted(unusual | changed) if os.path.islink(name)]
    known = set(listed)
    extra = [name for link in links for name in only_behind(link, known)]
    fits = True
    if glob:
        named, glob, fits = named_by(glob, listed, known.difference(links))
        extra += named
    views, plain, room = [], [], MAX_VIEWS
    for name in sorted({*unusual, *changed, *extra}.difference(links).union(extra)):
        view = os.path.join(DIR, name.lstrip("/"))
        with contextlib.suppress(Refusal, OSError):  # read_file would not show it either
            if not is_current(view, name) and not needs_view(name):
                plain += [name] if name not in known else []
            elif room > 0:
                render(name, view)
                views.append(name)
                room -= os.path.getsize(view)
    viewed = set(views)
    return {
        "index": os.path.join(git.DIR, INDEX),
        "dir": DIR,
        "views": views,
        "unlisted": globs.selected([*new, *plain], glob) if glob else [*new, *plain],
        "lasting": not extra and viewed.isdisjoint(changed),
        "glob": glob,
        "fits": fits,
        "partial": room <= 0 or len(extra) >= MAX_WALK,
    }


def only_behind(link: str, known: set[str]) -> list[str]:
    """Returns the files behind a link, unless they are searched under their own names, or are too many."""
    target = os.path.relpath(os.path.realpath(link))
    if target in known or os.path.isdir(link) and any(name.startswith(target + "/") for name in known):
        return []
    found = list(itertools.islice(below(link), MAX_BEHIND + 1))
    return found if len(found) <= MAX_BEHIND and not leads_back(link) else []


def leads_back(path: str) -> bool:
    """Reports whether path is a link to a folder that holds it."""
    return (os.path.realpath(os.path.dirname(path)) + "/").startswith(os.path.realpath(path).rstrip("/") + "/")


def named_by(glob: str, listed: list[str], files: set[str]) -> tuple[list[str], str, bool]:
    """Returns the files beyond git's that glob asks for, glob as git must get it, and whether anything fits it."""
    stem = globs.stem(glob)
    hidden = bool(stem) and stem not in files and not any(name.startswith(stem + "/") for name in files)
    beyond = list(below(stem)) if hidden else []
    exact = globs.literal_brackets(glob, listed + beyond)
    if not hidden and not globs.selected(listed, exact):  # so it can only mean ignored files
        beyond = list(below(stem or "."))
        exact = globs.literal_brackets(glob, beyond)
    named = [name for name in globs.selected(beyond, exact) if name not in files]
    return named, exact, bool(named or globs.selected(listed, exact))


def below(path: str) -> Iterator[str]:
    """Yields the files at or under path, also behind links, up to a bound."""

    def walk() -> Iterator[str]:
        seen = set()
        for parent, folders, names in os.walk(path, followlinks=True):
            seen.add(os.path.realpath(parent))
            inner = [name for name in folders if os.path.realpath(os.path.join(parent, name)) not in seen]
            folders[:] = sorted(name for name in inner if name != ".git" and not leads_back(os.path.join(parent, name)))
            yield from (os.path.normpath(os.path.join(parent, name)) for name in names)

    return itertools.islice(walk(), MAX_WALK) if os.path.isdir(path) else iter([path] if os.path.isfile(path) else [])


def frozen_unusual() -> list[str]:
    """Returns the files of INDEX that may need a view. The first call makes INDEX, and reads them all."""
    if not os.path.exists(UNUSUAL):
        os.makedirs(DIR, exist_ok=True)
        own = f"{INDEX}.{os.getpid()}"
        shutil.copy2(os.path.join(git.DIR, "index"), os.path.join(git.DIR, own))
        # Git reads a file that is as new as the index at each look for changes, until the index is written again.
        git.attempt("update-index", "-q", "--refresh", "--force-write-index", index=own)
        found = git.split(git.run("ls-files", "-z", "--modified", index=own))
        for name in git.split(git.run("ls-files", "-z", index=own)):
            with contextlib.suppress(OSError):
                found += [name] if os.path.islink(name) or os.path.isfile(name) and is_unusual(name) else []
        os.replace(os.path.join(git.DIR, own), os.path.join(git.DIR, INDEX))
        snapshot.replace(UNUSUAL, json.dumps(found).encode())
    names: list[str] = json.loads(contents(UNUSUAL))
    return names


def is_unusual(name: str) -> bool:
    """Reports whether read_file shows a file otherwise than as its bytes, which git takes for UTF-8."""
    head = contents(name, 8000)
    if name.endswith(".ipynb") or head.startswith(tuple(MARKS)):
        return True
    if b"\0" in head or os.path.getsize(name) > MAX_FILE:
        return False
    data = head if len(head) < 8000 else contents(name)
    if data.isascii():
        return False
    return encoding_of(b"", data).lower() != "utf-8" or data.decode(errors="replace").encode() != data


def is_linked(name: str) -> bool:
    return os.path.isabs(name) or os.path.realpath(name) != os.path.abspath(name)


def needs_view(name: str) -> bool:
    return os.path.isfile(name) and (is_linked(name) or is_unusual(name))


def is_current(view: str, name: str) -> bool:
    """The file's own time says nothing of a link on the way to it."""
    return os.path.isfile(view) and os.stat(view).st_mtime_ns > os.stat(name).st_ctime_ns and not is_linked(name)


def render(name: str, view: str) -> None:
    if not is_current(view, name):
        snapshot.replace(view, Source(os.path.abspath(name)).shown().encode(errors="replace"))
