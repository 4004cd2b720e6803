"""The names of the installed third-party packages, found without importing or reading any of them."""

from __future__ import annotations

import os
import sys

_MAX_NAMES = 2000  # of one folder

_listings: dict[str, tuple[int, str]] = {}  # by folder, with the time of its last change


def installed(python_path: str = "") -> str:
    """Return the names to import, between spaces. A relative folder of python_path is the code's own."""
    folders = [path for path in sys.path if path.endswith("-packages")]
    folders += [path for path in python_path.split(":") if path.startswith("/")]
    return " ".join([_listing(folder) for folder in folders])


def _listing(folder: str) -> str:
    try:
        changed = os.stat(folder).st_mtime_ns
        if folder not in _listings or _listings[folder][0] != changed:
            _listings[folder] = changed, _modules(folder)
    except OSError:
        return ""
    return _listings[folder][1]


def _modules(folder: str) -> str:
    entries = os.listdir(folder)
    if not folder.endswith("-packages") and not any(entry.endswith(".dist-info") for entry in entries):
        return ""  # source code, and not what an installer has filled
    names = {entry.partition(".")[0] if entry.endswith((".py", ".so")) else entry for entry in entries}
    return " ".join(sorted(name for name in names if name.isidentifier() and name[0] != "_")[:_MAX_NAMES])
