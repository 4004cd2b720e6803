"""The import allowlist. It guides a model and stops nobody who means to get round it."""

from __future__ import annotations

import builtins

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Callable, NoReturn


def restricted(patterns: list[str]) -> dict[str, Any]:
    """Return builtins for the steps' own code. Libraries keep the real ones."""

    def allowed(name: str) -> bool:
        return name == "__future__" or any(_matches(name, pattern) for pattern in patterns)

    def checked(name: str, globals: Any = None, locals: Any = None, fromlist: Any = (), level: int = 0) -> Any:
        from_c = fromlist == [] and globals is not None  # as when datetime.strptime loads its helper
        if not (from_c or allowed(name) or fromlist and all(allowed(f"{name}.{item}") for item in fromlist)):
            listed = ", ".join(patterns) or "none"
            raise ImportError(f"import of {name!r} is not allowed. Allowed imports: {listed}", name=name)
        return builtins.__import__(name, globals, locals, fromlist, level)

    return {**vars(builtins), "__import__": checked, **{name: _refusal(name) for name in ("eval", "exec", "compile")}}


def _matches(name: str, pattern: str) -> bool:
    stem = pattern.rstrip("*")
    if not any(c in stem for c in "*?["):
        return name == pattern if stem == pattern else name.startswith(stem)
    import fnmatch

    return fnmatch.fnmatchcase(name, pattern)


def _refusal(name: str) -> Callable[..., NoReturn]:
    def refuse(*args: object, **kwargs: object) -> NoReturn:
        raise PermissionError(f"{name}() is not allowed in this sandbox")

    return refuse
