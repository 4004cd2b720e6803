"""Knows how each common test runner is told to run only some tests."""

from __future__ import annotations

import os
import re
from typing import Callable, NamedTuple

from targets import Target, in_module

JS = (".js", ".jsx", ".cjs", ".mjs", ".ts", ".tsx", ".cts", ".mts")


class Call(NamedTuple):
    """A runner's place, and the tests that are wanted of it."""

    cwd: str
    program: str
    targets: list[Target]

    def paths(self, start: str = "") -> list[str]:
        """Returns the targets' paths from the folder start in cwd. None can pass for an option."""
        found = (os.path.relpath(t.path, os.path.join(self.cwd, start) or ".") for t in self.targets if t.path)
        return [re.sub(r"^-", "./-", path) for path in found]

    def names(self) -> list[str]:
        """Returns the tests' own names, or none if some file is wanted whole."""
        names = [t.pattern or re.split("::| > ", t.node)[-1] for t in self.targets]
        return list(dict.fromkeys(names)) if all(names) else []

    def nodes(self) -> list[str]:
        return [t.node for t in self.targets if t.path]

    def patterns(self) -> list[str]:
        return list(dict.fromkeys(t.pattern for t in self.targets if t.pattern))


def pytest(call: Call) -> list[str]:
    ids = [f"{path}::{node}" if node else path for path, node in zip(call.paths(), call.nodes())]
    return ids + option("-k", " or ".join(call.patterns()))


def labels(call: Call, start: str = "") -> list[str]:
    """Returns dotted names, as unittest and Django take them."""
    modules = [re.sub(r"\.py$", "", path).replace("/", ".") for path in call.paths(start)]
    dotted = [f"{module}.{node}".replace("::", ".").strip(".") for module, node in zip(modules, call.nodes())]
    return [word for pattern in call.patterns() for word in ("-k", pattern)] + list(filter(None, dotted))


def unittest(call: Call) -> list[str]:
    if len(call.targets) > 1 or not os.path.isdir(call.targets[0].path or "."):
        return labels(call)
    folder = [*call.paths(), "."][0]
    top = ["-t", "."] if os.path.exists(os.path.join(call.cwd, folder, "__init__.py")) else []
    return ["discover", "-s", folder, *top, *option("-k", "".join(call.patterns()))]


def django(call: Call) -> list[str]:
    return labels(call, os.path.dirname(call.program) if call.program.endswith(".py") else "")


def sympy(call: Call) -> list[str]:
    return call.paths() + (["-k", *call.names()] if call.names() else [])


def go(call: Call) -> list[str]:
    """Only under -v does Go tell a test that passed from one that was skipped."""
    paths = [os.path.join(".", path) if path != "." else path for path in call.paths()]
    packages = [os.path.dirname(path) if path.endswith(".go") else path + "/..." for path in paths]
    run = "|".join(f"^{name}$" if paths else name for name in call.names())
    return ["-v", *option("-run", run)] + list(dict.fromkeys(packages))


def cargo(call: Call) -> list[str]:
    crates = [re.fullmatch(r"tests/([\w-]+)\.rs", path) for path in call.paths()]
    return [f"--test={crate[1]}" for crate in crates if crate and all(crates)] + call.names()[:1]


def javascript(flag: str) -> Callable[[Call], list[str]]:
    return lambda call: option(flag, "|".join(map(escape, call.names()))) + call.paths()


def vitest(call: Call) -> list[str]:
    return ["--run", *javascript("-t")(call)]


def classes(call: Call, separator: str) -> list[str]:
    """Returns patterns for Java's runners, which take classes and methods."""
    found = []
    for target in call.targets:
        stem, name = os.path.splitext(os.path.basename(target.path))[0], target.pattern or target.node
        stem = stem if os.path.isfile(target.path) else "*"
        found.append(stem + separator + name if name and name != stem else stem)
    return found


def maven(call: Call) -> list[str]:
    return ["-Dtest=" + ",".join(classes(call, "#")), "-Dsurefire.failIfNoSpecifiedTests=false"]


def gradle(call: Call) -> list[str]:
    return [word for name in classes(call, ".") for word in ("--tests", name)]


def option(flag: str, value: str) -> list[str]:
    return [flag, value] if value else []


def escape(name: str) -> str:
    """Is re.escape for JavaScript, which under its flag u refuses an escaped space."""
    return re.sub(r"[][\\^$.*+?(){}|]", r"\\\g<0>", name)


class Runner(NamedTuple):
    start: str  # matches the words that start it
    suffixes: tuple[str, ...]  # of its files of tests
    select: Callable[[Call], list[str]]
    selectors: str = ""  # its options that choose tests, and are replaced


RUNNERS = [
    Runner(r"py\.?test(-3)?", (".py", ".rst", ".txt"), pytest, "-k"),
    Runner(r"-m unittest", (".py",), unittest, "-k -s -p -t --start-directory --pattern --top-level-directory"),
    Runner(r"runtests\.py|(manage\.py|django-admin|-m django) test", (".py",), django, "-k"),
    Runner(r"bin/test", (".py",), sympy, "-k"),
    Runner(r"go test", (".go",), go, "-run"),
    Runner(r"cargo (test|nextest run)", (".rs",), cargo, "--test"),
    Runner(r"vitest( run)?", JS, vitest, "-t"),
    Runner(r"jest(\.js)?|bun test|react-scripts test", JS, javascript("-t"), "-t"),
    Runner(r"_?mocha", JS, javascript("-g"), "-g --grep"),
    Runner(r"(node|tsx)( \S+)*? --test", JS, javascript("--test-name-pattern"), "--test-name-pattern"),
    Runner(r"mvnw?( \S+)*? (test|verify)", (".java", ".kt"), maven, "-Dtest"),
    Runner(r"gradlew?( \S+)*? test", (".java", ".kt", ".groovy"), gradle, "--tests"),
    Runner(r"rspec", (".rb",), javascript("-E"), "-e -E"),
    Runner(r"phpunit", (".php",), javascript("--filter"), "--filter"),
]


def selects_tests(word: str, cwd: str) -> bool:
    """Reports whether a runner's argument names tests, and is not the value of an option."""
    path = re.split(r"::|/\.\.\.$", word)[0]
    return "*" in word or os.path.exists(os.path.join(cwd, path)) or bool(in_module(word.split("."), cwd))
