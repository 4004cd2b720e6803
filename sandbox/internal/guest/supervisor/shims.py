"""Stand-ins for the little that the supervisor uses of typing and contextlib, which are slow to import.

A type checker sees the real names. Annotations are never evaluated, so at run time the types need only exist.
"""

import signal

__all__ = [
    "SIG_DFL",
    "Any",
    "Callable",
    "CodeType",
    "FrameType",
    "Iterator",
    "NoReturn",
    "set_handler",
    "set_mask",
    "suppress",
]

# The signal module's wrappers make enums of what they return, which costs a fork more than the calls do.
_signal = getattr(signal, "_signal", signal)
set_handler, set_mask, SIG_DFL = _signal.signal, _signal.pthread_sigmask, _signal.SIG_DFL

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
