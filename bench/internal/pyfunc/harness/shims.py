"""Stand-ins for the names in annotations, since every run of tests would pay twice for importing typing.

A type checker sees the real names. Annotations are never evaluated, so at run time they need only exist.
"""

__all__ = ["Any", "Callable", "Iterable", "Link"]

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Callable, Iterable

    from .link import Link
else:
    Any = Callable = Iterable = Link = None
