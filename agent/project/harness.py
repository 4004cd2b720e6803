"""Writes a project into the working directory and runs pytest on it.

The job comes as JSON on standard input. Events go to standard output, one a line
behind the job's token, as they happen; all other output goes to standard error.
"""

from __future__ import annotations

import ast
import hashlib
import importlib
import importlib.util
import json
import os
import re
import sys
from pathlib import Path, PurePosixPath
from typing import Any


class Recorder:
    """A pytest plugin that reports what was collected and how each test ended."""

    def __init__(self, token: str) -> None:
        self.token = token
        self.pid = os.getpid()
        self.channel = os.fdopen(os.dup(1), "w")
        os.dup2(2, 1)

    def tell(self, event: str, **fields: object) -> None:
        if os.getpid() == self.pid:  # not from a fork of the project's
            self.channel.write(f"\n{self.token}{json.dumps({'event': event, **fields})}\n")
            self.channel.flush()

    def pytest_collectreport(self, report: Any) -> None:
        if not report.passed:
            self.tell(
                "uncollected", name=report.nodeid, outcome=report.outcome, why=cause(report), text=account(report)
            )

    def pytest_collection_finish(self, session: Any) -> None:
        self.tell("collected", names=[item.nodeid for item in session.items])

    def pytest_runtest_logreport(self, report: Any) -> None:
        if report.when == "call" or not report.passed:
            self.tell("test", name=report.nodeid, outcome=report.outcome, why=cause(report), text=account(report))


def cause(report: Any) -> str:
    """Returns the line that says why a test or a module failed."""
    if not report.failed:
        return ""
    crash = getattr(report.longrepr, "reprcrash", None)
    lines = [line[1:].strip() for line in str(report.longrepr).splitlines() if line.startswith("E  ")]
    if report.when == "collect" and lines:
        return lines[-1][:300]
    return str(crash.message if crash else report.longrepr).partition("\n")[0][:300]


def account(report: Any) -> str:
    return str(report.longrepr)[-2000:] if report.failed else ""


def sources(body: list[ast.stmt], prefix: str) -> dict[str, str]:
    """Returns a digest of each test's code, which its layout and comments do not change."""
    found = {}
    for node in body:
        if isinstance(node, ast.ClassDef):
            found.update(sources(node.body, f"{prefix}::{node.name}"))
        elif isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef)) and node.name.startswith("test"):
            found[f"{prefix}::{node.name}"] = hashlib.sha256(ast.dump(node).encode()).hexdigest()[:16]
    return found


def unparsed(text: str, prefix: str) -> dict[str, str]:
    """Returns the tests that a file with a syntax error seems to define, without digests."""
    found, owner = {}, ""
    for kind, indent, name in re.findall(r"(?m)^(?:(class) |([ \t]*)(?:async )?def (?=test))(\w+)", text):
        if kind:
            owner = f"::{name}"
        else:
            found[f"{prefix}{owner if indent else ''}::{name}"] = ""
    return found


def write(folder: Path, files: dict[str, str]) -> None:
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text.encode())


def roots(project: Path) -> list[str]:
    return [str(project), str(project / "src")]


def is_source(name: str) -> bool:
    path = PurePosixPath(name)
    test = path.name.startswith("test_") or path.name.endswith("_test.py") or {"test", "tests"} & set(path.parts)
    return path.suffix == ".py" and not test and path.name not in ("conftest.py", "setup.py")


def run_own(pytest: Any, recorder: Recorder, project: Path, files: dict[str, str], options: list[str]) -> int:
    """Runs the project's tests with its own settings, and measures their coverage."""
    for name, text in files.items():
        if name.endswith(".py") and not is_source(name):
            try:
                recorder.tell("sources", sources=sources(ast.parse(text).body, name))
            except (SyntaxError, ValueError):
                recorder.tell("sources", sources=unparsed(text, name))
    meter: Any = None
    if importlib.util.find_spec("coverage"):
        meter = importlib.import_module("coverage").Coverage(data_file=None, config_file=False, include=f"{project}/*")
        meter.clear_exclude()
        meter.set_option("run:disable_warnings", ["no-data-collected"])
        meter.start()
    sys.path[:0] = roots(project)
    status = int(pytest.main([*options, "-o", "addopts=", f"--rootdir={project}", "."], plugins=[recorder]))
    if meter:
        meter.stop()
        try:
            counts = [meter.analysis2(str(project / name)) for name in files if is_source(name)]
        except Exception:  # a file that does not parse has no statements to count
            return status
        statements = sum(len(c[1]) for c in counts)
        recorder.tell("coverage", statements=statements, covered=statements - sum(len(c[3]) for c in counts))
    return status


def run_hidden(pytest: Any, recorder: Recorder, project: Path, tests: dict[str, str], options: list[str]) -> int:
    """Runs tests from outside the project, where its conftest.py, settings and plugins do not apply."""
    hidden = project.with_name("hidden")
    write(hidden, {"pytest.ini": "[pytest]\n", **tests})
    os.environ["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
    # Last on the path, the project cannot stand in for a module that the tests rely on.
    sys.path += roots(project)
    place = ["-c", str(hidden / "pytest.ini"), f"--rootdir={hidden}", f"--confcutdir={hidden}", str(hidden)]
    return int(pytest.main([*options, *place], plugins=[recorder]))


def main() -> None:
    sys.path[:] = [entry for entry in sys.path if entry]
    job = json.loads(sys.stdin.buffer.read())
    recorder = Recorder(job["token"])
    missing = [name for name in job["needs"] if not importlib.util.find_spec(name)]
    if missing or not job["files"]:
        recorder.tell("missing" if missing else "ready", names=missing)
        return
    pytest = importlib.import_module("pytest")
    project = Path("project").resolve()
    write(project, job["files"])
    os.chdir(project)
    for name in ("PYTEST_ADDOPTS", "PYTEST_PLUGINS"):
        os.environ.pop(name, None)
    os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [*roots(project), os.environ.get("PYTHONPATH")]))
    options = ["-qq", "-rN", "--tb=short", "--color=no", "--disable-warnings", "--continue-on-collection-errors"]
    options += ["-p", "no:cacheprovider", "-o", "verbosity_assertions=0"]
    recorder.tell("ready")
    if job["hidden"]:
        status = run_hidden(pytest, recorder, project, job["hidden"], options)
    else:
        status = run_own(pytest, recorder, project, job["files"], options)
    recorder.tell("finished", status=status)
    sys.stdout.flush()
    os._exit(0)  # a thread that the project left running must not hold the verdict up


main()
