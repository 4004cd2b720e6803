"""Third-party packages: their names, found without importing or reading any, and those of the sandbox's config."""

from __future__ import annotations

import os
import sys

_MAX_NAMES = 2000  # of one folder
_ENVIRONMENT = "AGENTSMITH_PACKAGES"  # the variable that names a folder of sandbox/internal/packages

_listings: dict[str, tuple[int, str]] = {}  # by folder, with the time of its last change


def installed(python_path: str = "") -> str:
    """Return the names to import, between spaces. A relative folder of python_path is the code's own."""
    folders = [path for path in sys.path if path.endswith("-packages")]
    folders += [path for path in python_path.split(":") if path.startswith("/")]
    if _ENVIRONMENT in os.environ:
        folders.append(os.environ[_ENVIRONMENT] + "/site-packages")
    return " ".join([_listing(folder) for folder in folders])


def activate() -> None:
    """Add the config's packages to a worker, at its first step. It runs the code of their .pth files."""
    root = os.getenv(_ENVIRONMENT)
    if not root:
        return
    # What the interpreter has loaded at its start would otherwise win over the version that was asked for.
    names = set(_listing(root + "/site-packages").split())
    for name in [name for name in sys.modules if name.partition(".")[0] in names]:
        del sys.modules[name]
    path = root + "/startup/sitecustomize.py"
    with open(path, "rb") as file:
        exec(compile(file.read(), path, "exec"), {"__name__": "startup", "__file__": path})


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
