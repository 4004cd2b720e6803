"""The sitecustomize module of pip's processes. It has the host fetch a path in the mirror before pip looks at it.

This takes no socket, which a sandbox may lack, and nothing of pip's insides, which change.
"""

from __future__ import annotations

import fcntl
import os
import sys
from typing import Any

_MIRROR, _PIPES = os.environ["AGENTSMITH_MIRROR"] + "/", os.path.dirname(__file__)
_stat = os.stat


def _demand(path: object) -> None:
    name = os.fspath(path) if isinstance(path, os.PathLike) else path
    if isinstance(name, str) and name.startswith(_MIRROR):
        with open(_PIPES + "/requests", "wb", 0) as requests, open(_PIPES + "/replies", "rb", 0) as replies:
            fcntl.flock(requests, fcntl.LOCK_EX)  # so that the next reply is ours
            requests.write(os.fsencode(name[len(_MIRROR) :]) + b"\n")
            replies.read(1)


def stat(path: Any, **options: Any) -> os.stat_result:
    _demand(path)
    return _stat(path, **options)


def _audit(event: str, args: tuple[Any, ...]) -> None:
    if event == "open":
        _demand(args[0])


class _Stat:
    """Calls stat, and unlike a function does not become a method of a class that holds it, as pathlib's once did."""

    __call__ = staticmethod(stat)


os.stat = _Stat()
for _able in (os.supports_dir_fd, os.supports_fd, os.supports_follow_symlinks):  # shutil asks
    if _stat in _able:
        _able.add(os.stat)
sys.addaudithook(_audit)
