"""Shows a Jupyter notebook as the text of its cells, and turns an edit of that text into one of its JSON.

The JSON is never written anew. What an edit leaves alone keeps its bytes, whichever program saved the file.
"""

from __future__ import annotations

import hashlib
import json
import re
from typing import Any, NamedTuple

from workspace import Refusal

HEADER = re.compile(r"# %% \[(?:cell (\d+): )?(code|markdown|raw)\]\s*")
OUTPUT = "#> "
MAX_OUTPUT_LINES = 10
SEPARATOR = re.compile(r"[\s,:]*")


class Line(NamedTuple):
    role: str  # "header", "source" or "output"
    text: str
    cell: int = -1  # the index of the cell that a header starts, if that is in the file already


class Notebook:
    HELP = (
        "[A notebook, by cell. edit_file takes this text. A line '# %% [code]' or '# %% [markdown]' starts a new cell, "
        "and deleting a header with its lines deletes one.]"
    )

    def __init__(self, raw: str) -> None:
        """Raises ValueError if raw is not a notebook of format 4."""
        self.raw = raw
        try:
            self.data = json.loads(raw)
            self.cells: list[dict[str, Any]] = self.data["cells"]
            if not isinstance(self.cells, list):
                raise TypeError
            self.lines = [line for index, cell in enumerate(self.cells) for line in shown(index, cell)]
        except (KeyError, TypeError, AttributeError, RecursionError):
            raise ValueError('a notebook needs a list of "cells", each with a "cell_type" and a "source"') from None
        self.lines = self.lines or [Line("header", "# %% [code]")]  # something for an edit to match
        self.text = "".join(line.text + "\n" for line in self.lines)

    def without_outputs(self) -> str:
        """Returns the text with outputs blotted out. They often repeat the code, which then would not occur once."""
        return "".join(("\0" * len(line.text) if line.role == "output" else line.text) + "\n" for line in self.lines)

    def edited(self, start: int, end: int, new: str) -> str:
        """Returns the JSON with new in place of a passage of the text."""
        first, last = self.text.count("\n", 0, start), self.text.count("\n", 0, end)
        old = self.lines[first : last + 1]
        written = (self.text[:start].rpartition("\n")[2] + new + self.text[end:].partition("\n")[0]).split("\n")
        if last == len(self.lines) and not written[-1]:  # what follows the last line end is no line
            written.pop()
        cells: list[tuple[Line, list[str]]] = []
        for line in [*self.lines[:first], *(classify(text, old) for text in written), *self.lines[last + 1 :]]:
            if line.role == "header":
                again = any(header.cell == line.cell for header, _ in cells)
                cells.append((line._replace(cell=-1) if again else line, []))
            elif line.role == "source" and cells:
                cells[-1][1].append(line.text)
            elif line.role == "source" and line.text:
                raise Refusal(f"nothing was written: the text would begin outside a cell. {self.HELP}")
        return Layout(self).with_cells([(h.cell, kind_of(h.text), "\n".join(source)) for h, source in cells])


def joined(text: Any) -> str:
    """The format allows a string or a list of lines."""
    return "".join(text).replace("\r\n", "\n")


def shown(index: int, cell: dict[str, Any]) -> list[Line]:
    printed = "\n".join(map(summary, cell.get("outputs") or []))
    output = [line.rstrip("\r").rpartition("\r")[2][:200] for line in printed.split("\n")] if printed else []
    if len(output) > MAX_OUTPUT_LINES:
        output[MAX_OUTPUT_LINES - 3 : -2] = [f"[... {len(output) - MAX_OUTPUT_LINES + 1} lines]"]
    return [
        Line("header", f"# %% [cell {index + 1}: {cell['cell_type']}]", index),
        *(Line("source", text.rstrip("\r")) for text in joined(cell["source"]).split("\n")),
        *(Line("output", OUTPUT + text.rstrip("\r")) for text in output),
    ]


def summary(output: dict[str, Any]) -> str:
    if "ename" in output:
        return f"{output['ename']}: {output.get('evalue', '')}"
    data = output.get("data", {})
    text = joined(output.get("text") or data.get("text/plain", "")).rstrip("\n")
    others = [f"[{kind}]" for kind in data if kind != "text/plain" and (not text or kind.startswith("image/"))]
    return re.sub(r"\x1b\[[\d;]*m", "", " ".join([text, *others] if text else others))


def kind_of(header: str) -> str:
    return header.rstrip().rstrip("]").rpartition("[")[2].rpartition(": ")[2]


def classify(text: str, old: list[Line]) -> Line:
    """Tells what a line of an edit is. One that was there before stays what it was, whatever it looks like."""
    for line in old:
        if line.text == text:
            return line
    header = HEADER.fullmatch(text)
    if header:
        index = int(header[1] or 0) - 1
        return Line("header", text, index if any(line.cell == index for line in old) else -1)
    if text.startswith(OUTPUT) and any(line.role == "output" for line in old):
        raise Refusal(f"nothing was written: lines with {OUTPUT!r} are a cell's output, which only running it changes")
    return Line("source", text)


def spans(raw: str, at: int) -> list[tuple[int, int]]:
    """Returns where each item of the valid array at an offset lies, or each key and each value of the object."""
    found: list[tuple[int, int]] = []
    decode, at = json.JSONDecoder().raw_decode, at + 1
    while True:
        start = SEPARATOR.match(raw, at).end()  # type: ignore[union-attr]
        if raw[start] in "]}":
            return found
        at = decode(raw, start)[1]
        found.append((start, at))


def member(raw: str, name: str) -> tuple[int, int]:
    """Returns where a value of the object in raw lies."""
    parts = spans(raw, raw.index("{"))
    return {json.loads(raw[a:b]): value for (a, b), value in zip(parts[::2], parts[1::2])}[name]


class Layout:
    """Writes cells as the file's other cells are written."""

    def __init__(self, book: Notebook) -> None:
        self.book, raw = book, book.raw
        self.start, self.end = member(raw, "cells")
        self.written = [raw[a:b] for a, b in spans(raw, self.start)]
        indented = re.match(r"\s*\{(\r?\n)([ \t]*)", raw)
        self.newline, self.indent = (indented[1], indented[2]) if indented else ("", "")
        self.spaced = bool(indented or re.match(r'\s*\{\s*"[^"]*": ', raw))
        self.ascii = raw.isascii() and not json.dumps(book.data, ensure_ascii=False).isascii()

    def with_cells(self, cells: list[tuple[int, str, str]]) -> str:
        """Returns the JSON with these cells, each given as its old index or -1, its kind and its source."""
        written: list[str] = []
        for index, kind, source in cells:
            kept = index >= 0 and self.book.cells[index]["cell_type"] == kind
            written.append(self.changed(index, source) if kept else self.created(index, kind, source, len(written)))
        if written == self.written:
            return self.book.raw
        return self.book.raw[: self.start] + self.array(written, 1) + self.book.raw[self.end :]

    def changed(self, index: int, source: str) -> str:
        raw, old = self.written[index], self.book.cells[index]["source"]
        if source == "\n".join(line.rstrip("\r") for line in joined(old).split("\n")):
            return raw
        if "\r\n" in "".join(old):
            source = source.replace("\n", "\r\n")
        start, end = member(raw, "source")
        if isinstance(old, str):
            return raw[:start] + self.dumps(source) + raw[end:]
        spelled = {line: raw[a:b] for line, (a, b) in zip(old, spans(raw, start))}  # some programs escape more
        return raw[:start] + self.array([spelled.get(s) or self.dumps(s) for s in split(source)], 3) + raw[end:]

    def created(self, index: int, kind: str, source: str, position: int) -> str:
        old = self.book.cells[index] if index >= 0 else {}
        cell = {"cell_type": kind, "metadata": old.get("metadata", {}), "source": split(source)}
        if kind == "code":
            cell.update(execution_count=None, outputs=[])
        elif "attachments" in old:
            cell["attachments"] = old["attachments"]
        if self.book.data.get("nbformat_minor", 0) >= 5:  # which requires an id, where older ones forbid it
            cell["id"] = old.get("id") or hashlib.sha256(f"{position}{self.book.raw!a}".encode()).hexdigest()[:8]
        return self.dumps(cell).replace("\n", self.newline + self.indent * 2)

    def dumps(self, value: object) -> str:
        separators = ", " if self.spaced and not self.newline else ",", ": " if self.spaced else ":"
        indent = self.indent if self.newline else None
        return json.dumps(value, ensure_ascii=self.ascii, indent=indent, separators=separators, sort_keys=True)

    def array(self, items: list[str], depth: int) -> str:
        if not items or not self.newline:
            return "[" + (", " if self.spaced else ",").join(items) + "]"
        margin = self.newline + self.indent * depth
        return "[" + ",".join(margin + self.indent + item for item in items) + margin + "]"


def split(source: str) -> list[str]:
    return re.findall(r".*\n|.+", source)
