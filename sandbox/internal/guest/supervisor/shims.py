"""Stand-ins for the little that the supervisor uses of typing and contextlib, which are slow to import.

A type checker sees the real names. Annotations are never evaluated, so at run time the types need only exist.
"""

__all__ = ["Any", "Callable", "CodeType", "FrameType", "Iterator", "NoReturn", "suppress"]

TYPE_CHECKING = False
if TYPE_CHECKING:
    from contextlib import suppress
    from types import CodeType, FrameType
    from typing import Any, Callable, Iterator, NoReturn
else:
    Any = Callable = CodeType = FrameType = Iterator = NoReturn = None

    class suppress:
        """Costs more than a try statement, so the walk of files and the flush of streams do without it."""

        def __init__(self, *kinds):
            self.kinds = kinds

        def __enter__(self):
            """Do nothing."""

        def __exit__(self, kind, error, trace):
            return isinstance(error, self.kinds)
