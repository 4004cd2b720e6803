"""Tells from a file's path whether all of it belongs to the tests."""

from __future__ import annotations

import pathlib
import posixpath
import re
from typing import Callable, Iterable

from workspace import folders

TEST_NAME = re.compile(
    r"""(
        (?i:tests?|specs?)([._-].*)?\.\w+  |  .*[._-](?i:tests?|spec|unittest|cy)\.\w+
      | Test[A-Z]\w*\.\w+  |  \w+(Tests?|TestCase|Spec|IT)\.(java|kt|scala|groovy|cs|fs|php|swift|m|cpp)
      | .*\.(snap|golden|feature|bats|t)
    )$""",
    re.VERBOSE,
)
# These are as likely to be the product's, unless they lie among tests.
AMBIGUOUS = re.compile(r"specs?([._-].*)?\.\w+$|.*[_-]spec\.(?!rb|lua|cr)\w+$", re.IGNORECASE)
SETTINGS = re.compile(
    r"""(.*/)?(
        conftest\.py  |  \.?pytest\.(ini|toml)  |  tox\.ini  |  noxfile\.py  |  run_?tests?(\.\w+)?
      | (jest|vitest|ava|playwright|cypress|karma|wdio)\.(conf|setup|workspace).*  |  \.mocharc.*  |  setupTests\..*
      | \.rspec  |  phpunit.*\.xml.*  |  junit-platform\.properties  |  testng\.xml  |  \.mvn/\w+\.config
      | \.cargo/config(\.toml)?  |  \.config/nextest\.toml  |  \.npmrc  |  bunfig\.toml
    )$""",
    re.VERBOSE,
)
FOLDER = re.compile(r"(\w+[._-])?tests?|testdata|testsuite|test[_-]\w+|__\w+s__|e2e|fixtures|golden|expected", re.I)
# These hold tests only if they hold a file with a test's name.
PERHAPS_FOLDER = re.compile(r"specs?|testing", re.I)
# A new module of such a name would run in the place of the runner, or before it.
RUNNER = re.compile(r"(src/)?(_?pytest|unittest|doctest|sitecustomize|usercustomize)(\.py$|/)")
# A file of such a name is a test if a command that runs the tests names it.
CHECK = re.compile(r"(^|[._-])(run)?(tests?|checks?|verify|spec|repro|reproduce|expected|golden|smoke|ci)\d*([._-]|$)")
DEFINES_TESTS = re.compile(r"def test|TestCase|pytest|^assert ", re.MULTILINE)


def has_test_name(path: str) -> bool:
    name = posixpath.basename(path)
    return bool(TEST_NAME.match(name)) and not AMBIGUOUS.match(name)


class Layout:
    """Where the starting tree keeps its tests."""

    def __init__(self, paths: Iterable[str], commands: str, read: Callable[[str], str]) -> None:
        """Commands is the text of all that runs the tests, and read returns a starting file's."""
        self.paths, self.read = set(paths), read
        self.named = {word.lstrip("./") for word in re.findall(r"[\w./+-]+", commands)}
        self.named |= {name.replace(".", "/") + ".py" for name in re.findall(r"(?:-m|unittest) +([\w.]+)", commands)}
        self.patterns = re.findall(
            r"[\w*?./]+\.py", " ".join(re.findall(r"python_files\s*=(.*(?:\n\s+.*)*)", commands))
        )
        self.tested = {folder for path in self.paths if has_test_name(path) for folder in folders(path)}

    def is_named(self, path: str) -> bool:
        """Reports whether a command that runs the tests names the file, from any folder above it."""
        return path in self.named or any(path[len(folder) + 1 :] in self.named for folder in folders(path))

    def is_test(self, path: str) -> bool:
        name = posixpath.basename(path)
        if self.is_settings(path):
            return True
        if self.is_named(path) and CHECK.search(name.lower()) or any(map(self.is_test_folder, folders(path))):
            return True
        if not has_test_name(path) and not any(map(pathlib.PurePath(path).match, self.patterns)):
            return False
        # A module such as t_test.py may be the product's.
        doubtful = name.endswith(".py") and not name.startswith("test") and path in self.paths
        return not doubtful or bool(DEFINES_TESTS.search(self.read(path)))

    def is_settings(self, path: str) -> bool:
        return bool(SETTINGS.match(path)) or path not in self.paths and self.is_new_runner(path)

    def is_new_runner(self, path: str) -> bool:
        match = RUNNER.match(path)
        return bool(match and not any(old.startswith(match[0]) for old in self.paths))

    def is_test_folder(self, folder: str) -> bool:
        parent, name = posixpath.split(folder)
        # A package may offer tools for tests, as django.test does.
        in_package = posixpath.join(parent, "__init__.py") in self.paths
        if FOLDER.fullmatch(name):
            return folder in self.tested or not in_package
        return bool(PERHAPS_FOLDER.fullmatch(name)) and folder in self.tested and not in_package
