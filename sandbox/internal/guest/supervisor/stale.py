"""Keeps an import from giving the old code of a file in the workspace that has changed.

A changed file outdates its top-level package, and every package that has imported that one. They leave sys.modules
only when one is next imported from outside, since until then their objects work best with the modules they came from.
Nothing here runs, in a step or an import statement, before a module has been loaded from the workspace.
"""

from __future__ import annotations

import _thread
import builtins
import os
import sys
import time

from . import imports
from .shims import Any, Callable, suppress

# A file's time is coarse, so one that is younger than this may change again and keep it.
_SETTLED_NS = 2_000_000_000


class Tracker:
    def __init__(self, workspace: str, names: dict[str, Any]) -> None:
        self.prefix, self.names = workspace.rstrip("/") + "/", names
        self.files: dict[str, tuple[str, object, int]] = {}  # by path: the package, the stamp and the content's hash
        self.importers: dict[str, set[str]] = {}  # by the package that they have imported
        self.outdated: set[str] = set()  # packages that are still in sys.modules
        self.changed: list[str] = []  # files of which the model has not been told
        self.old: dict[str, int] = {}  # the variables that hold old code, with the id of their value
        self.importing: set[int] = set()  # threads
        self.real_import: Any = None
        self._watch_loader(sys.modules["_frozen_importlib_external"].SourceFileLoader)
        imports.after("importlib", self._watch_importlib)

    def notes(self, source: str) -> list[str]:
        """Return what the model should know once the step with that source has ended."""
        if not self.real_import:
            return []
        self._scan()
        self.old = {name: was for name, was in self.old.items() if name in self.names and id(self.names[name]) == was}
        changed, self.changed = list(dict.fromkeys(self.changed)), []
        if changed:
            held = f" ({_some(list(self.old))})" if self.old else ""
            return [
                f"{_some(changed)} changed after being imported. A new import gives the new code; "
                f"names and objects from before{held} keep the old."
            ]
        words = "".join(c if c.isalnum() or c in "_." else " " for c in source).split() if self.old else []
        used = sorted(self.old.keys() & {word.partition(".")[0] for word in words})
        return [f"Still the code from before its file changed: {_some(used)}. Import it again."] if used else []

    def _watch_loader(self, loader: Any) -> None:
        real = loader.get_code

        def get_code(loader: Any, name: str) -> Any:
            if self._in_workspace(loader.path):
                with suppress(OSError):  # which the loader will raise in its own way
                    self._track(_package(name or loader.name), loader.path)
            return real(loader, name)

        loader.get_code = get_code

    def _watch_importlib(self, importlib: Any) -> None:
        real_import, real_reload = importlib.import_module, importlib.reload

        def import_module(name: str, package: str | None = None) -> Any:
            if self.real_import:
                caller, target = sys._getframe(1), package if package and name.startswith(".") else name
                self._prepare(target, caller.f_globals, in_function=caller.f_code.co_name != "<module>")
            return self._nested(real_import, name, package)

        def reload(module: Any) -> Any:
            if not self._in_workspace(getattr(module, "__file__", None)):
                return real_reload(module)
            self._refresh()
            parent = module.__name__.rpartition(".")[0]
            if parent:
                real_import(parent)
            sys.modules[module.__name__] = module  # reload refuses one that has been dropped
            if parent:
                setattr(sys.modules[parent], module.__name__.rpartition(".")[2], module)
            self.old = {name: was for name, was in self.old.items() if was != id(module)}
            return self._nested(real_reload, module)

        importlib.import_module, importlib.reload = import_module, reload

    def _import(self, name: str, globals: Any = None, locals: Any = None, fromlist: Any = (), level: int = 0) -> Any:
        caller = globals if isinstance(globals, dict) else sys._getframe(1).f_globals
        # An import from C is left alone, as when pickle looks for the class of an object.
        if not level and fromlist != []:
            self._prepare(name, caller, in_function=locals is None)
        return self._nested(self.real_import, name, globals, locals, fromlist, level)

    def _prepare(self, name: str, caller: dict[str, Any], in_function: bool) -> None:
        """Note who imports name, and drop what is outdated, unless the workspace's modules are in the midst of work."""
        importer, path = _package(caller.get("__name__")), caller.get("__file__", "")
        if importer != "__main__" and self._in_workspace(path):
            self.importers.setdefault(_package(name), set()).add(importer)
            if in_function:
                return
            if caller.get("__spec__") and path not in self.files:  # it has another loader, such as pytest's
                with suppress(OSError):
                    self._track(importer, path)
        if _thread.get_ident() not in self.importing:
            if name not in sys.modules or self._in_workspace(_location(sys.modules[name])):
                self._refresh()

    def _nested(self, load: Callable[..., Any], *args: object) -> Any:
        thread = _thread.get_ident()
        if thread in self.importing:
            return load(*args)
        try:
            self.importing.add(thread)
            return load(*args)
        finally:
            self.importing.discard(thread)

    def _in_workspace(self, path: object) -> bool:
        if not isinstance(path, str) or "/site-packages/" in path:
            return False
        return (path if path.startswith("/") else os.path.abspath(path)).startswith(self.prefix)

    def _track(self, package: str, path: str) -> None:
        path = os.path.abspath(path)
        self.files[path] = package, _stamp(path), _digest(path)
        if not self.real_import:
            self.real_import, builtins.__import__ = builtins.__import__, self._import
        # Python trusts bytecode after a change of equal size within a second.
        cached = sys.modules["_frozen_importlib_external"].cache_from_source(path)
        if os.stat(cached).st_mtime_ns <= os.stat(path).st_mtime_ns:
            os.unlink(cached)

    def _scan(self) -> None:
        """Mark the packages that changed files have outdated, and the variables that hold their code."""
        pending = []
        for path, (package, stamp, digest) in list(self.files.items()):
            with suppress(OSError):  # a file that is gone has changed
                now = _stamp(path)
                if now and now == stamp or _digest(path) == digest:
                    self.files[path] = package, now, digest
                    continue
            self.files.pop(path, None)
            self.changed.append(path[len(self.prefix) :])
            pending.append(package)
        if not pending:
            return
        while pending:
            package = pending.pop()
            self.outdated.add(package)
            pending += self.importers.pop(package, ())
        self.old.update({name: id(value) for name, value in list(self.names.items()) if _home(value) in self.outdated})

    def _refresh(self) -> None:
        self._scan()
        outdated, self.outdated = self.outdated - {"__main__"}, set()
        if not outdated:
            return
        for name in [name for name in list(sys.modules) if _package(name) in outdated]:
            sys.modules.pop(name, None)
        self.files = {path: entry for path, entry in list(self.files.items()) if entry[0] not in outdated}


def _package(module: object) -> str:
    return module.partition(".")[0] if isinstance(module, str) else ""


def _location(module: Any) -> object:
    """Return a module's file, or the first folder of a namespace package, without waking a lazy module."""
    with suppress(Exception):
        fields = object.__getattribute__(module, "__dict__")
        return fields.get("__file__") or next(iter(fields["__path__"])) + "/"
    return None


def _home(value: Any) -> str:
    """Return the package of a module, a function, a class or an object's class."""
    kind = type(value)
    if kind is type(sys):
        return _package(vars(value).get("__name__"))
    return _package(getattr(value if kind is type(_home) or issubclass(kind, type) else kind, "__module__", ""))


def _stamp(path: str) -> object:
    """Return what changes with a file's content, or None if it is too soon to rely on that."""
    info = os.stat(path)
    return (info.st_ctime_ns, info.st_size, info.st_ino) if time.time_ns() - info.st_ctime_ns > _SETTLED_NS else None


def _digest(path: str) -> int:
    with open(path, "rb") as file:
        return hash(file.read())


def _some(names: list[str]) -> str:
    return ", ".join(names[:3]) + (f" and {len(names) - 3} more" if len(names) > 3 else "")
