"""How imports behave in steps: the allowlist, and a hook that keeps multiprocessing working."""

from __future__ import annotations

import builtins
import sys

from .shims import Any, Callable, NoReturn


def restricted(patterns: list[str]) -> dict[str, Any]:
    """Return builtins for the steps' own code. Libraries keep the real ones.

    The allowlist guides a model, and stops nobody who means to get round it.
    """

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
    stem = pattern.rstrip("*")  # the usual patterns do without fnmatch, which compiles a regular expression
    if not any(c in stem for c in "*?["):
        return name == pattern if stem == pattern else name.startswith(stem)
    import fnmatch

    return fnmatch.fnmatchcase(name, pattern)


def _refusal(name: str) -> Callable[..., NoReturn]:
    def refuse(*args: object, **kwargs: object) -> NoReturn:
        raise PermissionError(f"{name}() is not allowed in this sandbox")

    return refuse


def fork_by_default() -> None:
    """Keep multiprocessing forking, as it did before Python 3.14, without the cost of importing it.

    Any other start method looks for a step's functions in the main module's file, and there is none.
    """
    if "multiprocessing" in sys.modules:
        _choose_fork(sys.modules["multiprocessing"])
    else:
        sys.meta_path.insert(0, _MultiprocessingHook())


def _choose_fork(module: Any) -> None:
    choose = module.set_start_method
    choose("fork", force=True)
    module.set_start_method = lambda method, force=False: choose(method, force=True)  # the code has not chosen yet


class _MultiprocessingHook:
    def find_spec(self, name: str, path: Any = None, target: Any = None) -> Any:
        if name != "multiprocessing":
            return None
        from importlib.machinery import PathFinder

        spec: Any = PathFinder.find_spec(name)
        if spec is None:
            return None
        load = spec.loader.exec_module

        def exec_module(module: Any) -> None:
            load(module)
            if hasattr(module, "set_start_method"):  # a file in the workspace may have that name
                _choose_fork(module)

        spec.loader.exec_module = exec_module
        return spec
