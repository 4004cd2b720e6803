"""Tells the faults that edits have brought into a file from those that it had."""

from __future__ import annotations

import contextlib
import json
import os
import re
import zlib

import syntax
from source import Source
from workspace import STATE, Refusal, contents, short, some


class Watch:
    """Is made before a file changes. While a fault of an edit stands, later edits are compared with the file as it was
    before that one. So each repeats the warning, and one that mends the syntax does not hide an undefined name.
    """

    def __init__(self, path: str) -> None:
        self.path, self.record = path, f"{STATE}/faults-{zlib.crc32(os.fsencode(path))}.json"
        self.error, self.text = "", ""
        if os.path.exists(self.record):
            self.error, self.text = json.loads(contents(self.record))
        elif os.path.exists(path):
            self.error, self.text = syntax.check(path), python_in(path)

    def warnings(self) -> list[str]:
        error, name = syntax.check(self.path), short(self.path)
        found = []
        # An error that differs only in its numbers was there before, and the edit has moved it.
        if error and re.sub(r"\d+", "", self.error) != re.sub(r"\d+", "", error):
            found.append(f"Warning: {name} now has a syntax error: {error}")
        new = [] if error else self.new_names()
        if new:
            found.append(f"Warning: {name} now uses undefined names: {some(new, 5)}.")
        with contextlib.suppress(OSError):  # the edit is made, even if the disk is now full
            if found:
                with open(self.record + ".new", "w") as file:
                    json.dump([self.error, self.text], file)
                os.replace(file.name, self.record)
            else:
                os.unlink(self.record)
        return found

    def new_names(self) -> list[str]:
        text = python_in(self.path)
        if not text:
            return []
        import undefined

        now = undefined.names(text)
        if not now:
            return []
        # Of a file that could not be parsed, only the words are known.
        before = re.findall(r"\w+", self.text) if self.error else undefined.names(self.text)
        return [f"{name} (line {now[name]})" for name in sorted(now, key=now.__getitem__) if name not in before]


def python_in(path: str) -> str:
    try:
        return Source(path).text if path.endswith(".py") else ""
    except Refusal:
        return ""
