"""Source text as code, and its exceptions as words."""

from __future__ import annotations

import sys
from types import ModuleType

from .shims import Any


def new_module(name: str) -> dict[str, Any]:
    """Return the names of an empty module. It is registered, since dataclasses look their module up."""
    sys.modules[name] = ModuleType(name)
    return vars(sys.modules[name])


def load(name: str, source: Any) -> Any:
    """Compile text or a tree, with its asserts, and without this file's future imports."""
    return compile(source, name, "exec", dont_inherit=True, optimize=0)


def headline(error: BaseException) -> str:
    return f"{type(error).__name__}: {error}".rstrip(": ")[:300]
