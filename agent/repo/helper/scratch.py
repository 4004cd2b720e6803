"""Recognises the files that a model writes to try something, and forgets to remove."""

from __future__ import annotations

import posixpath
import re

import git
import testfiles

_TOPIC = r"(issue|bug|fix|fixed|fixes|repro|reproduce|reproduction|problem|script|edge_cases?)"
_SCRIPT = r"\.(py|sh|[cm]?js|ts|rb|php|pl)"
ANYWHERE = re.compile(rf"repro(duce|ducer|duction)?([_-]?\d+|[_-]({_TOPIC}|error)\w*)?{_SCRIPT}|.*\.(bak|backup)")
AT_THE_ROOT = re.compile(
    rf"""repro(duce|ducer|duction)?([\d_-].*)?\.\w+  |  (tmp|temp|scratch)\d*(\.txt|\.out|{_SCRIPT})
      | .*\.(log|patch|diff)
      | ( (debug|scratch|tmp)[\d_-].*  |  debug  |  (verify|check|demo|try|temp|validate)[_-](\w+_)?{_TOPIC}([\d_]\w*)?
        | (final|quick|simple|minimal|manual|comprehensive)_(test|check|verification|repro)\w*
        ){_SCRIPT}""",
    re.VERBOSE | re.IGNORECASE,
)
_TEST_SCRIPT = re.compile(rf"test[_-].*{_SCRIPT}|test\.py")
_TRIAL = re.compile(rf"test_(\w+_)?(repro|reproduce|reproduction)(_\w+)?{_SCRIPT}|test_(the_)?(fix|issue|bug)\.py")


def find(changes: list[git.Change], base: str, now: str, subdir: str) -> set[str]:
    """Returns the new files that have such a name, and that no other file uses."""
    new = [change.path for change in changes if change.old_mode == git.ABSENT]
    suspects = {path for path in new if is_suspect(path, base, subdir)}
    return {path for path in suspects if not set(users(path, now)) - suspects}


def is_suspect(path: str, base: str, subdir: str) -> bool:
    folder, name = posixpath.split(path)
    if folder not in ("", subdir):
        return bool(ANYWHERE.fullmatch(name)) and not testfiles.Layout([], "", str).is_test(path)
    if ANYWHERE.fullmatch(name) or AT_THE_ROOT.fullmatch(name) or _TRIAL.fullmatch(name):
        return True
    if not _TEST_SCRIPT.fullmatch(name):
        return False
    # A test at the root is a stray if the project keeps all of its own elsewhere.
    tests = list(filter(testfiles.has_test_name, git.split(git.run("ls-tree", "-r", "-z", "--name-only", base))))
    return bool(tests) and all(posixpath.dirname(test) != folder for test in tests)


def users(path: str, tree: str) -> list[str]:
    name = posixpath.basename(path)
    stem = re.sub(r"\W", ".", posixpath.splitext(name)[0])
    used = rf"""^[[:space:]]*(import|from|mod) +([a-z_.]* import +|\.)?{stem}([[:space:];,]|$)|\./{stem}['"]"""
    found = git.attempt([*git.COMMAND, "grep", "-zlI", "-E", "-e", used, "-e", re.sub(r"[^\w-]", "[.]", name), tree])
    paths = [entry.partition(":")[2] for entry in git.split(found.stdout)]
    return [user for user in paths if not user.endswith((".md", ".rst", ".txt", "ignore"))]
