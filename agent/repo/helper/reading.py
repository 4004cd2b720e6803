"""read_file."""

from __future__ import annotations

from source import Source, lines, numbered
from workspace import Refusal, existing_file, fitting

MAX_LINES = 500


def read(filepath: str, start_line: int = 0, end_line: int = 0) -> str:
    """Returns numbered lines. A negative number counts from the end."""
    source = Source(existing_file(filepath))
    text = lines(source.text)
    if not text:
        return f"[{source.name} is empty.]"
    first = max(start_line + len(text) + 1 if start_line < 0 else start_line, 1)
    last = min(end_line + len(text) + 1 if end_line < 0 else end_line or len(text), len(text))
    if first > len(text):
        raise Refusal(f"start_line is {first}, but {source.name} has {len(text)} lines")
    if last < first:
        raise Refusal(f"end_line ({end_line}) is before start_line ({first})")
    shown = fitting(numbered(text, first, min(last, first + MAX_LINES)), MAX_LINES)
    following = first + len(shown)
    if following <= last:
        shown.append(f"[Lines {first}-{following - 1} of {len(text)} shown. Go on with start_line={following}.]")
    return "\n".join(shown)
