"""Keep multiprocessing working in steps."""

from __future__ import annotations

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class ForkByDefault:
    """An import hook that keeps multiprocessing forking, as it did before Python 3.14.

    Any other start method looks for a step's functions in the main module's file, and there is none.
    """

    @classmethod
    def install(cls) -> None:
        if "multiprocessing" in sys.modules:
            cls.configure(sys.modules["multiprocessing"])
        else:
            sys.meta_path.insert(0, cls())

    @staticmethod
    def configure(module: Any) -> None:
        choose = module.set_start_method
        choose("fork", force=True)
        module.set_start_method = lambda method, force=False: choose(method, force=True)  # the code has not chosen yet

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
                self.configure(module)

        spec.loader.exec_module = exec_module
        return spec
