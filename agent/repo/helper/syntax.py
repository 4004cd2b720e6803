"""Finds syntax errors, with the parsers at hand."""

import ast
import importlib
import json
import os
import re
import subprocess
import warnings

from workspace import contents, short

CHECKERS = {
    ".go": "gofmt -l",
    ".js": "node --check",
    ".cjs": "node --check",
    ".mjs": "node --check",
    ".sh": "bash -n",
    ".bash": "bash -n",
    ".rb": "ruby -c",
    ".php": "php -l",
}


def check(path: str) -> str:
    """Returns the first syntax error of a file, or "". A language without a parser here has none."""
    suffix = os.path.splitext(path)[1]
    try:
        if suffix in CHECKERS:
            return run(CHECKERS[suffix], os.path.join(".", short(path)))  # a name may begin with a dash
        if suffix in (".py", ".pyi"):
            warnings.simplefilter("ignore")
            # Compiling finds more than parsing does, such as a return outside a function.
            compile(contents(path), "<file>", "exec", dont_inherit=True)
        elif suffix == ".ipynb":
            return check_notebook(contents(path))
        elif suffix == ".json":
            json.loads(contents(path))
        elif suffix == ".toml":
            importlib.import_module("tomllib").loads(contents(path).decode("utf-8-sig"))  # from Python 3.11
    except SyntaxError as error:
        return f"line {error.lineno}: {error.msg}\n{(error.text or '').rstrip()[:200]}".rstrip()
    except ValueError as error:
        return str(error)
    except (ImportError, MemoryError, RecursionError, OSError, subprocess.TimeoutExpired):
        pass  # the parser is missing or gave up, which says nothing about the file
    return ""


def check_notebook(data: bytes) -> str:
    """Checks the JSON, and the cells that are plain Python. The errors of all cells are one text."""
    from notebook import Notebook, joined

    book = Notebook(data.decode(json.detect_encoding(data), "surrogateescape"))
    if "python" not in json.dumps(book.data.get("metadata")).lower():
        return ""
    warnings.simplefilter("ignore")
    errors = []
    for number, cell in enumerate(book.cells, 1):
        source = joined(cell["source"])
        if cell["cell_type"] == "code" and not re.search(r"(?m)^\s*(?:[%!?]|cd |ls\b|pip )|= *[%!]|\?$", source):
            try:
                compile(source.lstrip(), "<cell>", "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT, dont_inherit=True)
            except SyntaxError as error:
                errors.append(f"cell {number}: {error.msg}")
    return "; ".join(errors[:5])


def run(checker: str, path: str) -> str:
    done = subprocess.run([*checker.split(), path], stdin=subprocess.DEVNULL, capture_output=True, timeout=20)
    report = (done.stderr or done.stdout).decode(errors="replace").strip()
    if done.returncode <= 0 or os.path.basename(path) not in report:  # the checker itself may be broken
        return ""
    return "\n".join(line[:200] for line in report.splitlines()[:5])
