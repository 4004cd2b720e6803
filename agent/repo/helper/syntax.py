"""Finds syntax errors, with the parsers at hand."""

from __future__ import annotations

import importlib
import json
import os
import re
import subprocess
import warnings
from typing import NamedTuple

from workspace import short

CHECKERS = {
    ".go": ["gofmt", "-l"],
    ".js": ["node", "--check"],
    ".cjs": ["node", "--check"],
    ".mjs": ["node", "--check"],
    ".sh": ["bash", "-n"],
    ".bash": ["bash", "-n"],
    ".rb": ["ruby", "-c"],
    ".php": ["php", "-l"],
}


class Problem(NamedTuple):
    text: str

    @property
    def kind(self) -> str:
        """What stays the same when an edit elsewhere moves the error."""
        return re.sub(r"\d+", "", self.text)


def check(path: str) -> Problem | None:
    """Returns the first syntax error of a file. A language without a parser here has none."""
    suffix = os.path.splitext(path)[1]
    if suffix in CHECKERS:
        return run([*CHECKERS[suffix], os.path.join(".", short(path))])
    try:
        with open(path, "rb") as file:
            parse(file.read() if suffix in (".py", ".pyi", ".json", ".toml") else b"", suffix)
    except SyntaxError as error:
        return Problem(f"line {error.lineno}: {error.msg}\n{(error.text or '').rstrip()[:200]}".rstrip())
    except ValueError as error:
        return Problem(str(error))
    except (ImportError, MemoryError, RecursionError):
        pass
    return None


def parse(data: bytes, suffix: str) -> None:
    if suffix in (".py", ".pyi"):
        warnings.simplefilter("ignore")
        compile(data, "<file>", "exec", dont_inherit=True)
    elif suffix == ".json":
        json.loads(data)
    elif suffix == ".toml":
        importlib.import_module("tomllib").loads(data.decode("utf-8-sig"))


def run(command: list[str]) -> Problem | None:
    try:
        done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, timeout=20)
    except (OSError, subprocess.TimeoutExpired):
        return None
    report = (done.stderr or done.stdout).decode(errors="replace").strip()
    if done.returncode <= 0 or os.path.basename(command[-1]) not in report:  # the checker itself may be broken
        return None
    return Problem("\n".join(line[:200] for line in report.splitlines()[:5]))
