"""Finds the file that a model names and reads it, in a way that gives the same bytes back. Holds read_file."""

from __future__ import annotations

import codecs
import os
import re
from typing import TYPE_CHECKING

from workspace import MAX_WHOLE, ROOT, Refusal, Reply, contents, fitting, inside, reply, short, some

if TYPE_CHECKING:
    from notebook import Notebook

MAX_FILE = 32 << 20
MAX_LINES = 500
MARKS = {codecs.BOM_UTF8: "utf-8", codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}
# Python's and Ruby's way to name an encoding, in one of the first two lines.
DECLARATION = re.compile(rb"(?:.*\n)?[ \t]*#.*?coding[:=][ \t]*([-\w.]+)")
# What the error handler surrogateescape makes of a byte that is not text.
UNDECODED = re.compile("[\udc80-\udcff]")


def read(filepath: str, start_line: int = 0, end_line: int = 0) -> Reply:
    """Returns numbered lines. A negative number counts from the end."""
    source = Source(existing_file(filepath))
    book = source.notebook()
    text = lines(book.text if book else source.text)
    if not text:
        return reply([f"[{source.name} is empty.]"])
    first = max(start_line + len(text) + 1 if start_line < 0 else start_line, 1)
    last = min(end_line + len(text) + 1 if end_line < 0 else end_line or len(text), len(text))
    if first > len(text):
        raise Refusal(f"start_line is {first}, but {source.name} has {len(text)} lines")
    if last < first:
        raise Refusal(f"end_line ({end_line}) is before start_line ({first})")

    def with_notes(shown: list[str]) -> list[str]:
        following = first + len(shown)
        notes = [book.HELP] if book else source.encoding_note(first, following - 1)
        notes += [f"[This is no sound notebook, so it is shown as it is: {source.flaw}.]"] if source.flaw else []
        if following <= last:
            notes.append(f"[Lines {first}-{following - 1} of {len(text)} shown. Go on with start_line={following}.]")
        return shown + notes

    shown = fitting(numbered(text, first, min(last, first + MAX_LINES)), MAX_LINES)
    most = MAX_WHOLE // 4  # no numbered line is shorter
    whole = fitting(numbered(text, first, min(last, first + most), 0), most, MAX_WHOLE - 1000)
    return reply(with_notes(shown), with_notes(whole))


class Source:
    """A file's text, with its own line ends and without its byte order mark.

    The encoding is the one that the file states, or else UTF-8: it is never guessed. A byte that does not fit is
    U+FFFD in text, which a model sees, and a surrogate at the same offset in exact, which encodes to the byte again.
    """

    def __init__(self, path: str) -> None:
        self.name = short(path)
        self.flaw = ""  # why it is no notebook, once that has been asked
        if os.path.getsize(path) > MAX_FILE:
            raise Refusal(f"{self.name} is over {MAX_FILE >> 20} MiB: use a shell command on it")
        data = contents(path)
        self.mark = next(filter(data.startswith, MARKS), b"")
        self.encoding = encoding_of(self.mark, data)
        self.exact = data[len(self.mark) :].decode(self.encoding, "surrogateescape")
        self.text = self.exact if self.exact.isascii() else UNDECODED.sub("\ufffd", self.exact)
        if "\0" in self.text[:8000]:  # git's own test
            raise Refusal(f"{self.name} is a binary file of {len(data)} bytes")

    def notebook(self) -> Notebook | None:
        """Returns the file as a notebook, if it is a sound one. Any other is shown and edited as its JSON."""
        if not self.name.lower().endswith(".ipynb"):
            return None
        from notebook import Notebook

        try:
            return Notebook(self.exact)
        except ValueError as error:
            self.flaw = str(error)
            return None

    def shown(self) -> str:
        """Returns the text whose lines read_file numbers."""
        book = self.notebook()
        return book.text if book else self.text

    def encode(self, text: str) -> bytes:
        try:
            return self.mark + text.encode(self.encoding, "surrogateescape")
        except UnicodeEncodeError as error:
            char = text[error.start]
            raise Refusal(f"{self.name} is in {self.encoding}, which has no {char!r}: use an escape") from None

    def encoding_note(self, first: int = 1, last: int | None = None) -> list[str]:
        """Returns a note that names the first of these lines with a byte that is not text, if one has."""
        for number, line in enumerate(lines(self.exact)[first - 1 : last] if self.text != self.exact else [], first):
            if UNDECODED.search(line):
                meaning = f"Each \ufffd stands for a byte that an edit keeps; new text is written as {self.encoding}."
                return [f"[{self.name}:{number} is not {self.encoding}. {meaning}]"]
        return []


def encoding_of(mark: bytes, data: bytes) -> str:
    """Returns the encoding that a file states, if Python has it and it gives every byte back, or else UTF-8."""
    declared, body = DECLARATION.match(data[:500]), data[len(mark) :]
    name = MARKS.get(mark) or (declared[1].decode() if declared else "utf-8")
    try:
        return name if body.decode(name, "surrogateescape").encode(name, "surrogateescape") == body else "utf-8"
    except (LookupError, UnicodeError):
        return "utf-8"


def lines(text: str) -> list[str]:
    """Splits text as git and compilers count lines."""
    found = text.replace("\r\n", "\n").split("\n")
    return found if found[-1] else found[:-1]


def numbered(all_lines: list[str], first: int, last: int, width: int = 2000) -> list[str]:
    """Words the lines from first to last, counted from 1. A width of 0 cuts none."""
    first = max(first, 1)
    return [f"{number}: {cut(line, width)}" for number, line in enumerate(all_lines[first - 1 : last], first)]


def cut(line: str, width: int) -> str:
    return line if not width or len(line) <= width else f"{line[:width]}[... {len(line) - width} more characters]"


def resolve(path: str) -> str:
    """Returns the absolute form of a path that the model wrote. The sandbox decides what can be reached, not this."""
    if "\0" in path:
        raise Refusal("the path holds a NUL character")
    if not inside(path) and (path + "/").startswith("/testbed/"):
        path = "." + path[len("/testbed") :]
    for prefix, variable in ("$TMPDIR/", "TMPDIR"), ("${TMPDIR}/", "TMPDIR"), ("~/", "HOME"):
        if path.startswith(prefix):
            path = os.path.join(os.environ.get(variable, "/tmp"), path[len(prefix) :])
    return os.path.normpath(os.path.join(ROOT, path))


def existing_file(filepath: str) -> str:
    path = resolve(filepath)
    if os.path.isdir(path):
        raise Refusal(f"{short(path)} is a directory, which holds: {some(sorted(os.listdir(path)), 30)}")
    if not os.path.exists(path):
        raise Refusal(f"there is no file {filepath}.{suggest(path)}")
    if not os.path.isfile(path):  # reading a pipe would wait for ever
        raise Refusal(f"{short(path)} is not an ordinary file")
    return path


def suggest(path: str) -> str:
    """Names the files that a wrong path may have meant."""
    import difflib

    import git

    files, name = git.files(), os.path.basename(path)
    names = difflib.get_close_matches(name, {os.path.basename(file) for file in files}, 3, 0.75)
    near = [file for file in files if os.path.basename(file) in (names[:1] if name in names else names)]
    if near:
        return f" Did you mean: {', '.join(difflib.get_close_matches(short(path), near, 5, 0))}?"
    return f" The repository has: {some(files, 20)}" if 0 < len(files) <= 20 else ""
