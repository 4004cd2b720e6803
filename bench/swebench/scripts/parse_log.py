"""Runs the log parser that a SWE-bench-Live row brings with it.

It reads the parser's source and the log as JSON, and writes each test's status.
"""

from __future__ import annotations

import contextlib
import io
import json
import sys
from typing import Any


def status(word: str) -> str:
    if "fail" in word:
        return "FAILED"
    return "PASSED" if "pass" in word else "SKIPPED"


source, log = json.load(sys.stdin)
names: dict[str, Any] = {}
with contextlib.redirect_stdout(io.StringIO()):
    exec(source, names)
    found = names["parser"](log) or {}
json.dump({name: status(str(word).lower()) for name, word in found.items()}, sys.stdout)
