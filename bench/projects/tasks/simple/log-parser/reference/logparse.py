"""Reads log lines."""

from __future__ import annotations

from collections import Counter
from datetime import datetime
from typing import Any, Iterable

LEVELS = ("DEBUG", "INFO", "WARNING", "ERROR")


def parse_line(line: str) -> dict[str, Any] | None:
    try:
        day, clock, level, message = line.strip().split(None, 3)
        time = datetime.strptime(f"{day} {clock}", "%Y-%m-%d %H:%M:%S")
    except ValueError:
        return None
    return {"time": time, "level": level, "message": message} if level in LEVELS else None


def count_levels(lines: Iterable[str]) -> dict[str, int]:
    return dict(Counter(entry["level"] for entry in map(parse_line, lines) if entry))
