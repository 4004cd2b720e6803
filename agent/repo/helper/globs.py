"""The patterns of list_files and search_code."""

from __future__ import annotations

import fnmatch
import os
import re

# A route's parameter in Next.js, SvelteKit and their kin: [slug], [...slug], [[...slug]] or [id=integer].
PARAMETER = re.compile(r"\[\[?(?:\.\.\.)?[\w=. -]+\]\]?")


def literal_brackets(glob: str, names: list[str]) -> str:
    """Escapes the brackets that some name has as they stand. Any others are a class of characters."""
    if "[" not in glob:
        return glob
    everything = "\0".join(name for name in names if "[" in name)
    glob = PARAMETER.sub(lambda found: found[0].replace("[", "[[]") if found[0] in everything else found[0], glob)
    return glob.replace("\\[", "[[]").replace("\\]", "]")  # fnmatch knows no backslash


def variants(glob: str) -> list[str]:
    """Expands the first {a,b} of a glob, and lets **/ stand for no directory too."""
    braces = re.match(r"(.*?)\{([^{}]*,[^{}]*)\}(.*)", glob)
    globs = [braces[1] + choice + braces[3] for choice in braces[2].split(",")] if braces else [glob]
    return globs + [each.replace("**/", "") for each in globs if "**/" in each]


def matches(name: str, glob: str) -> bool:
    return fnmatch.fnmatchcase(name, glob) or fnmatch.fnmatchcase(os.path.basename(name), glob)


def selected(names: list[str], glob: str) -> list[str]:
    """Returns the names that glob fits at any depth, as a file or as a folder above one."""
    forms = [form for each in variants(glob) for form in (each, f"{each}/*", f"*/{each}", f"*/{each}/*")]
    return list(filter(re.compile("|".join(map(fnmatch.translate, forms))).match, names))


def stem(glob: str) -> str:
    """Returns the longest start of glob that is a path which exists, or ""."""
    while glob.strip("/") and not os.path.exists(glob):
        glob = os.path.dirname(glob)
    return glob.rstrip("/")
