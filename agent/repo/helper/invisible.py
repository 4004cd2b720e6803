"""Names the characters in which old_str differs from a passage that looks the same."""

from __future__ import annotations

import itertools
import os
import unicodedata

# What looks like an ASCII character, and has no decomposition that says so.
LOOKALIKES = {
    "'": "\u2018\u2019\u201a\u201b\u2032\u02bc",
    '"': "\u201c\u201d\u201e\u201f",
    "-": "\u2010\u2011\u2012\u2013\u2014\u2015\u2212",
    "": "\u240d\u2408\u241b",  # as read_file shows control characters
    **dict(zip("aceopxy", "\u0430\u0441\u0435\u043e\u0440\u0445\u0443")),  # Cyrillic
}
# Unicode gives control characters no name.
NAMES = {
    "\t": "TAB",
    "\n": "LINE FEED",
    "\r": "CARRIAGE RETURN",
    "\f": "FORM FEED",
    "\b": "BACKSPACE",
    "\x1b": "ESCAPE",
}
MAX_DIFFERENCES = 4


class Shapes(dict):  # type: ignore[type-arg]
    """A table for str.translate that leaves of each character only what a reader would tell apart."""

    def __missing__(self, code: int) -> str:
        parts = unicodedata.normalize("NFKD", chr(code))
        self[code] = shape = "".join(c for c in parts if unicodedata.category(c)[0] not in "CZM")
        return shape


SHAPES = Shapes({ord(char): shape for shape, chars in LOOKALIKES.items() for char in chars})


def differences(text: str, old: str) -> tuple[int, list[str]]:
    """Returns the line at which text looks like old, and the first differences. There are none if it nowhere does."""
    wanted = old.translate(SHAPES)
    at = text.translate(SHAPES).find(wanted) if wanted else -1
    if at < 0:
        return 0, []
    text_lines, first = text.split("\n"), 0
    while at >= len(text_lines[first].translate(SHAPES)):
        at -= len(text_lines[first].translate(SHAPES))
        first += 1
    first, before = (first - 1, text_lines[first - 1]) if first else (0, "")  # old may begin with that line's end
    at += len(before.translate(SHAPES))
    have, want = pieces("\n".join(text_lines[first:]), at + len(wanted)), pieces(old, len(wanted))
    line = first + 1 + "".join(have[:at]).count("\n")
    start, found = line + have[at].count("\n"), []
    for i, (ours, theirs) in enumerate(zip(have[at:], want)):
        # The passage has no marked ends, so the file may have more before it and after it.
        if i == 0 and not ours.endswith(theirs):
            kept = "\n".join(ours.split("\n")[-theirs.count("\n") - 1 :])
            found.append(describe(start - kept.count("\n"), kept, theirs))
        elif i == len(wanted) and not ours.startswith(theirs):
            kept = "\n".join(ours.split("\n")[: theirs.count("\n") + 1])
            found.append(describe(line, kept.rstrip() if theirs == theirs.rstrip() else kept, theirs))
        elif 0 < i < len(wanted) and ours != theirs:
            found.append(describe(line, ours, theirs))
        line += ours.count("\n")
    return start, found[:MAX_DIFFERENCES]


def pieces(text: str, count: int) -> list[str]:
    """Splits text before each of its first visible characters, so that texts of one shape have as many pieces."""
    found = [""]
    for char in text:
        width = len(char.translate(SHAPES))
        if not width:
            found[-1] += char
        elif len(found) > count:
            break
        else:
            found += [char, *[""] * (width - 1)]
    return found


def describe(line: int, ours: str, theirs: str) -> str:
    head = len(os.path.commonprefix([ours, theirs]))
    line += ours.count("\n", 0, head)
    ours, theirs = ours[head:], theirs[head:]
    tail = len(os.path.commonprefix([ours[::-1], theirs[::-1]]))
    where = " at its end" if tail and ours[-tail] == "\n" else ""
    ours, theirs = ours[: len(ours) - tail], theirs[: len(theirs) - tail]
    return f"line {line} has {spell(ours)}{where} where old_str has {spell(theirs)}"


def spell(text: str) -> str:
    words = []
    for char, run in itertools.islice(itertools.groupby(text), 4):
        count = len(list(run))
        name = f"U+{ord(char):04X} {NAMES.get(char) or unicodedata.name(char, '')}".rstrip()
        words.append(f"{count} x {name}" if count > 1 else name)
    return ", ".join(words) or "nothing"
