"""Describe a Python of at least the version that is the argument: this one, or else another in the sandbox."""

from __future__ import annotations

import contextlib
import glob
import json
import os
import subprocess
import sys

DESCRIBE = """
import importlib.machinery, os, sys
try:
    libc = os.confstr("CS_GNU_LIBC_VERSION")
except (OSError, ValueError):
    libc = ""
print(*sys.version_info[:2], importlib.machinery.EXTENSION_SUFFIXES[0], libc)
"""


def candidates() -> list[str]:
    folders = [*os.get_exec_path(), "/usr/local/bin", "/usr/bin", *sorted(glob.glob("/opt/*/bin"))]
    # A relative folder would be the repository's.
    patterns = [f"{glob.escape(f)}/{name}" for f in folders if os.path.isabs(f) for name in ("python3", "python3.??")]
    return [sys.executable, *(path for pattern in patterns for path in sorted(glob.glob(pattern)))]


def main(oldest: str) -> None:
    for path in candidates():
        with contextlib.suppress(OSError, ValueError, subprocess.SubprocessError):
            platform = subprocess.check_output([path, "-I", "-S", "-c", DESCRIBE], stderr=subprocess.DEVNULL, text=True)
            if [int(n) for n in platform.split()[:2]] >= [int(n) for n in oldest.split(".")]:
                print(json.dumps({"Path": path, "Platform": platform.strip()}))
                return
    here = ".".join(map(str, sys.version_info[:2]))
    sys.exit(f"it needs Python {oldest} or later, and the sandbox has {here}: choose another image or interpreter")


main(sys.argv[1])
