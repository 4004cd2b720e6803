"""What all operations share: where things lie, how to refuse, and how much a tool may say."""

from __future__ import annotations

import itertools
import os
from typing import Dict

ROOT = os.getcwd()
# The helper's own directory, outside the workspace, holds the snapshot too.
STATE = os.path.dirname(os.path.abspath(__file__))
MAX_OUTPUT = 10_000
MAX_WHOLE = 4 << 20  # bytes, of what a tool returns to code
MAX_WALK = 100_000

# The fields of an agent.Report.
Reply = Dict[str, object]


class Refusal(Exception):
    """Why an operation cannot be done, in words for the model."""


def inside(path: str) -> bool:
    return (path + "/").startswith(ROOT + "/")


def short(path: str) -> str:
    """Returns a path relative to the workspace, if it lies there."""
    return os.path.relpath(path, ROOT) if inside(path) else path


def folders(path: str) -> list[str]:
    """Returns the directories above a relative path, outermost first."""
    return [path[:at] for at, char in enumerate(path) if char == "/"]


def walk(path: str) -> list[str]:
    """Lists the files under a directory without git's help, up to a bound."""
    found = (
        os.path.relpath(os.path.join(parent, name), path)
        for parent, _, names in os.walk(path)
        if ".git" not in parent[len(path) :].split("/")
        for name in names
    )
    return sorted(itertools.islice(found, MAX_WALK))


def some(names: list[str], few: int) -> str:
    return ", ".join(names[:few]) + (f" and {len(names) - few} more" if len(names) > few else "")


def fitting(lines: list[str], most: int, room: int = MAX_OUTPUT) -> list[str]:
    """Returns the first lines that fit in a tool's output, and at least one."""
    size = 0
    for count, line in enumerate(lines[:most]):
        size += len(line.encode(errors="replace")) + 1
        if size > room and count:
            return lines[:count]
    return lines[:most]


def reply(shown: list[str], whole: list[str] | None = None) -> Reply:
    """Returns a tool's result: the lines that the model reads, and those that its code gets if they are more."""
    # The host cuts what is over the bound, and says so.
    return {"text": "\n".join(shown), "whole": "\n".join(whole or [])[: MAX_WHOLE + 1]}


def contents(path: str, limit: int = -1) -> bytes:
    with open(path, "rb") as file:
        return file.read(limit)
