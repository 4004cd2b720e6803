"""The short forms of the long strings that host functions return.

Code gets a plain string, and may do with it what it likes. Only where that string is written unchanged to the step's
output does the short form take its place. A subclass of str with a __str__ of its own would lose data in str(text).
"""

from __future__ import annotations

from .shims import Any

# The strings are kept for later steps, which may print a variable. These bound the memory that this holds on to.
_MAX_COUNT = 256
_MAX_LENGTH = 16 << 20

_short: dict[str, str] = {}  # by the whole string, oldest first
_streams: list[Any] = []


def watch(streams: list[Any]) -> None:
    """Name the step's output streams, which stay as they are until there is something to shorten."""
    _streams[:] = streams
    if _short:
        _intercept()


def remember(whole: str, short: str) -> None:
    whole = whole.strip()  # so that the code may strip it too
    _short.pop(whole, None)
    _short[whole] = short
    while len(_short) > _MAX_COUNT or sum(map(len, list(_short))) > _MAX_LENGTH:
        _short.pop(list(_short)[0], None)  # over a copy, since threads call host functions too
    _intercept()


def shorten(text: str) -> str:
    """Return text with the short form of each string that it holds whole, as it is or as its repr."""
    fitting = [pair for pair in list(_short.items()) if len(pair[0]) <= len(text)]
    for whole, short in sorted(fitting, key=lambda pair: -len(pair[0])):  # one may be a part of another
        text = text.replace(whole, short)
        if len(whole) < len(text) and "\\n" in text:
            text = text.replace(repr(whole)[1:-1], repr(short)[1:-1])
    return text


def _intercept() -> None:
    for stream in _streams:
        if "write" not in vars(stream):
            stream.write = _shortening(stream.write)


def _shortening(write: Any) -> Any:
    def shortened(text: str) -> int:
        write(shorten(text) if isinstance(text, str) else text)
        return len(text)

    return shortened
