"""How imports behave in steps: the allowlist, and hooks that fit some modules to the sandbox."""

from __future__ import annotations

import builtins
import sys

from . import ipython
from .shims import Any, Callable, NoReturn, suppress


def restricted(patterns: list[str]) -> dict[str, Any]:
    """Return builtins for the steps' own code. Libraries keep the real ones.

    The allowlist guides a model, and stops nobody who means to get round it.
    """

    def allowed(name: str) -> bool:
        return name in ("__future__", ipython.__name__) or any(_matches(name, pattern) for pattern in patterns)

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
    after("multiprocessing", _choose_fork)


def _choose_fork(module: Any) -> None:
    choose = module.set_start_method
    choose("fork", force=True)
    module.set_start_method = lambda method, force=False: choose(method, force=True)  # the code has not chosen yet


def after(name: str, adapt: Callable[[Any], None]) -> None:
    """Call adapt with the module of that name once it is imported, which a server may have done already."""
    if _hook not in sys.meta_path:
        sys.meta_path.insert(0, _hook)
    _hook.adapters[name] = adapt
    if name in sys.modules:
        _hook.adapt(sys.modules[name])


class _Hook:
    """A finder that leaves the finding to the others, and adds to what their loaders do."""

    def __init__(self) -> None:
        self.adapters: dict[str, Callable[[Any], None]] = {}

    def adapt(self, module: Any) -> None:
        with suppress(AttributeError, KeyError):  # a file in the workspace may have that name, or a loader many modules
            self.adapters[module.__name__](module)

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> Any:
        if name not in self.adapters:
            return None
        later = sys.meta_path[sys.meta_path.index(self) + 1 :]
        specs = (finder.find_spec(name, path, target) for finder in later if hasattr(finder, "find_spec"))
        spec: Any = next(filter(None, specs), None)
        if spec is None or not hasattr(spec.loader, "exec_module"):
            return spec
        load = spec.loader.exec_module

        def exec_module(module: Any) -> None:
            load(module)
            self.adapt(module)

        spec.loader.exec_module = exec_module
        return spec


_hook = _Hook()
