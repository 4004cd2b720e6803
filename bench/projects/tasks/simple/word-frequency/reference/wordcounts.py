"""Counts words."""

from __future__ import annotations

import re
from collections import Counter


def count_words(text: str) -> dict[str, int]:
    return dict(Counter(word.lower() for word in re.findall("[A-Za-z]+", text)))


def top_words(text: str, n: int) -> list[tuple[str, int]]:
    return sorted(count_words(text).items(), key=lambda item: (-item[1], item[0]))[:n]
