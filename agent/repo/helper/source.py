"""Text files, decoded in a way that gives the same bytes back."""

from __future__ import annotations

import codecs
import os
import re

from workspace import Refusal, short

MAX_FILE = 32 << 20
MARKS = (codecs.BOM_UTF8, "utf-8"), (codecs.BOM_UTF16_LE, "utf-16-le"), (codecs.BOM_UTF16_BE, "utf-16-be")
DECLARATION = re.compile(rb"(?:.*\n)?[ \t]*#.*?coding[:=][ \t]*([-\w.]+)")


class Source:
    """A file's text, with its own line ends and without its byte order mark."""

    def __init__(self, path: str) -> None:
        self.name = short(path)
        if os.path.getsize(path) > MAX_FILE:
            raise Refusal(f"{self.name} is over {MAX_FILE >> 20} MiB: use a shell command on it")
        with open(path, "rb") as file:
            data = file.read()
        self.mark, self.encoding = next((m for m in MARKS if data.startswith(m[0])), (b"", ""))
        data = data[len(self.mark) :]
        self.encoding = self.encoding or guess(data)
        if not reversible(data, self.encoding):
            self.encoding = "latin-1"
        self.text = data.decode(self.encoding, "surrogateescape")
        if "\0" in self.text[:8000]:
            raise Refusal(f"{self.name} is a binary file of {len(self.mark) + len(data)} bytes")

    def encode(self, text: str) -> bytes:
        try:
            return self.mark + text.encode(self.encoding, "surrogateescape")
        except UnicodeEncodeError as error:
            char = text[error.start]
            raise Refusal(f"{self.name} is in {self.encoding}, which has no {char!r}: use an escape") from None


def guess(data: bytes) -> str:
    declared = DECLARATION.match(data[:500])
    if declared and reversible(data, declared[1].decode()):
        return declared[1].decode()
    # One stray byte does not make the rest of a UTF-8 file something else.
    return "utf-8" if data.isascii() or not data.decode(errors="ignore").isascii() else "cp1252"


def reversible(data: bytes, encoding: str) -> bool:
    try:
        return data.decode(encoding, "surrogateescape").encode(encoding, "surrogateescape") == data
    except (LookupError, UnicodeError):
        return False


def lines(text: str) -> list[str]:
    """Splits text as git and compilers count lines."""
    found = text.replace("\r\n", "\n").split("\n")
    return found if found[-1] else found[:-1]


def numbered(all_lines: list[str], first: int, last: int, width: int = 2000) -> list[str]:
    """Words the lines from first to last, counted from 1."""
    first = max(first, 1)
    return [f"{number}: {cut(line, width)}" for number, line in enumerate(all_lines[first - 1 : last], first)]


def cut(line: str, width: int) -> str:
    return line if len(line) <= width else f"{line[:width]}[... {len(line) - width} more characters]"
