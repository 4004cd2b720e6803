"""Reads what a repository asks of those who change it."""

from __future__ import annotations

import os
import re
import subprocess

import git
from source import Source, existing_file, lines
from workspace import Refusal, folders

NAME = "agents.md"


def read(subdir: str) -> dict[str, object]:
    """Returns the AGENTS.md files that govern subdir, outermost first, the paths of others, and recent subjects."""
    paths = [path for path in git.files() if os.path.basename(path).lower() == NAME]
    above = ["", *folders(subdir + "/")]
    texts = {path: text_of(path) for path in sorted(paths, key=len) if os.path.dirname(path) in above}
    guides = [{"path": path, "text": text} for path, text in texts.items() if text]
    return {"guides": guides, "others": [path for path in paths if path not in texts], "subjects": subjects()}


def text_of(path: str) -> str:
    try:
        return "\n".join(lines(Source(existing_file(path)).text)).strip()[:1_000_000]
    except (Refusal, OSError):  # such as a link that leads out of the sandbox
        return ""


def subjects() -> list[str]:
    """Returns those of the latest commits that people wrote."""
    command = ["git", "-c", "safe.directory=*", "--git-dir=.git", "log", "--no-merges", "-n60", "--format=%ae %s"]
    log = subprocess.run(command, capture_output=True).stdout.decode(errors="replace")
    # A forge adds the number of the pull request, which a model would only make up.
    commits = [re.sub(r" \([#!]\d+\)$", "", line).partition(" ") for line in log.splitlines()]
    by_people = [subject for author, _, subject in commits if "[bot]" not in author and "agentsmith@" not in author]
    return [subject[:200] for subject in by_people[:20]]
