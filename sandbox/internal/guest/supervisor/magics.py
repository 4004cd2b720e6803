"""IPython's %magic and !command lines, which models write from habit."""

from __future__ import annotations

import os
import re
import sys

from .shims import Any, Callable

# The name under which a step's code reaches Shell.
SHELL = "__shell__"

# Patterns are compiled on first use, which few sandboxes come to.
_LINE = r"(?s)(\s*)(?:([\w.]+\s*=\s*)?!(?!=)|%%?([a-zA-Z_]\w*))(.*)"
_CELL = r"(?:\s*#.*\n)*\s*%%(?:bash|sh)[ \t]*\n"
_VARIABLE = r"(?<!\$)\{(\w+)\}|\$(\w+)"
# These set up a notebook's display, or change what is said about the code.
_NEEDLESS = ("matplotlib", "load_ext", "reload_ext", "autoreload", "config", "capture", "xmode", "pylab")
_SHELL_NOTE = "A line that starts with ! or %% was run as a shell command."


def replace_cell(source: str, note: Callable[[str], None]) -> str:
    """Return Python for a step that is one shell script, and any other as it is."""
    match = "%%" in source and re.match(_CELL, source)
    if not match:
        return source
    note(_SHELL_NOTE)
    return f"{SHELL}.run({source[match.end() :]!r})"


def replace_line(source: str, number: int, note: Callable[[str], None]) -> str | None:
    """Return source with Python in place of the line with that number, if that line is IPython's."""
    lines = source.split("\n")
    start = end = number - 1
    if not 0 <= start < len(lines):
        return None
    while lines[end].endswith("\\") and end + 1 < len(lines):
        end += 1
    match = re.match(_LINE, "\n".join(lines[start : end + 1]))
    if not match:
        return None
    indent, target, name, rest = match.groups()
    python = _magic(name, rest.strip(), note) if name else _command(target, rest.strip(), note)
    if python is None:
        return None
    # Blank lines fill up, so that a traceback has the line numbers that the model wrote.
    lines[start : end + 1] = [indent + python] + [""] * (end - start - python.count("\n"))
    return "\n".join(lines)


def _command(target: str | None, command: str, note: Callable[[str], None]) -> str:
    note(_SHELL_NOTE)
    expanded = f"{SHELL}.expand({command!r}, {{**globals(), **locals()}})"
    return f"{target}{SHELL}.lines({expanded})" if target else f"{SHELL}.run({expanded})"


def _magic(name: str, rest: str, note: Callable[[str], None]) -> str | None:
    if name in _NEEDLESS:
        plots = " Plots are shown without it." if name == "matplotlib" else ""
        note(f"%{name} was skipped: this is not IPython.{plots}")
        return "pass"
    if name in ("time", "timeit"):
        note(f"%{name} was left out, and its code ran once. To time code, use time.perf_counter().")
        return re.sub(r"^(?:-[nr] *\d+ *)*", "", rest) or "pass"
    if name == "pip":
        return _command(None, f"'{sys.executable}' -m pip {rest}", note)
    if name in ("ls", "pwd", "cat"):
        return _command(None, f"{name} {rest}", note)
    if name == "cd" and rest:
        note("%cd was taken as os.chdir().")
        return f"{SHELL}.enter({rest!r})"
    note(f"This is not IPython, and there is no %{name}. Write plain Python, such as open(), os or subprocess.")
    return None


class Shell:
    """What the rewritten lines call."""

    def __init__(self, load: Callable[[str], Any]) -> None:
        self.load = load  # the steps' own __import__, so that their allowlist holds
        self.failed = 0  # the status of the step's last command that failed

    def expand(self, command: str, names: dict[str, Any]) -> str:
        """Fill in {name} and $name where Python has such a variable, as IPython does."""
        return re.sub(_VARIABLE, lambda m: str(names.get(m[1] or m[2], m[0])), command)

    def lines(self, command: str) -> list[str]:
        return str(self.run(command, capture=True)).splitlines()

    def enter(self, folder: str) -> None:
        self.load("os").chdir(os.path.expanduser(folder.strip("'\"")))

    def run(self, command: str, capture: bool = False) -> Any:
        """Return the output if it is captured, and otherwise None, which gives a step no value."""
        subprocess = self.load("subprocess")
        shell = "/bin/bash" if os.path.exists("/bin/bash") else "/bin/sh"
        sys.stdout.flush()  # the code may have put a buffered stream there
        done = subprocess.run([shell, "-c", command], stdout=subprocess.PIPE if capture else None, errors="replace")
        if done.returncode:
            self.failed = done.returncode if done.returncode > 0 else 128 - done.returncode
            print(f"[exit status {self.failed}]", file=sys.stderr)
        return done.stdout
