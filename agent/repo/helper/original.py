"""Parts a patch into its tests and the rest, so that each can be run with the other as it was at the start."""

from __future__ import annotations

import re

import git
import snapshot
import testfiles
import testparts

BUILD_FILE = re.compile(r"(.*/)?(package\.json|(GNU)?[Mm]akefile|pyproject\.toml|setup\.cfg|tox\.ini|pytest\.ini)$")
# A new file of another kind brings no settings, and its own tests weaken none.
NEW_SETTINGS = re.compile(r".*\.(toml|cfg|json|xml|mk)$|(.*/)?\w*[Mm]akefile$|(.*/)?vite\.config")


def part(command: str) -> dict[str, object]:
    """Returns the files whose tests are changed, and the trees with no change, all the others, and only those.

    Of those files, "added" has the new ones that hold no settings.
    """
    base, whole = snapshot.load()["base"], snapshot.stage()
    paths = git.paths_in(base)
    build = {path: read(f"{base}:{path}") for path in paths if BUILD_FILE.match(path) and path.count("/") < 3}
    commands = command
    for _ in range(4):  # one script or rule leads to the next
        use = testparts.Use(set(re.findall(r"[\w:.-]+", commands.replace(": ", " "))))
        commands = "\n".join([command, *(testparts.commands(path, text, use) for path, text in build.items())])
    use = use._replace(doctests="doctest" in commands + "".join(build.values()))
    settings = [text for path, text in build.items() if path.endswith("pytest.ini")]
    layout = testfiles.Layout(paths, "\n".join([commands, *settings]), lambda path: read(f"{base}:{path}"))
    originals = {change: original(change, layout, use) for change in git.changes(base, whole)}
    changed = [change for change, entry in originals.items() if entry]
    return {
        "files": sorted(change.path for change in changed),
        "added": [c.path for c in changed if c.old_mode == git.ABSENT and not layout.is_settings(c.path)],
        "start": base,
        "oldTests": git.tree_with(whole, {change.path: originals[change] for change in changed}),
        "oldCode": git.tree_with(base, {change.path: only_tests(change, layout, use) for change in changed}),
    }


def only_tests(change: git.Change, layout: testfiles.Layout, use: testparts.Use) -> str:
    """Returns the mode and the blob of a file with its new tests and its old code."""
    path, old_mode, mode, old_blob, blob = change
    reverse = git.Change(path, mode, old_mode, blob, old_blob)
    return original(reverse, layout, use) or (f"{mode} {blob}" if old_mode == git.ABSENT else f"{old_mode} {old_blob}")


def original(change: git.Change, layout: testfiles.Layout, use: testparts.Use) -> str:
    """Returns the mode and the blob of a file with its tests as they were, unless they are so already."""
    path, is_new = change.path, change.old_mode == git.ABSENT
    if layout.is_test(path):
        return f"{change.old_mode} {change.old_blob}"
    if git.GITLINK in (change.old_mode, change.mode) or is_new and not NEW_SETTINGS.match(path):
        return ""
    old, new = "" if is_new else read(change.old_blob), "" if change.mode == git.ABSENT else read(change.blob)
    runs_examples = use.doctests and path.endswith((".py", ".rst", ".txt", ".md"))
    text = testparts.as_they_were(path, old, new, testparts.Use(use.words, layout.is_named(path), runs_examples))
    if text == new:
        return ""
    if not change.mode.startswith("100") or is_new:  # only an ordinary file that was there can be put back in part
        return f"{change.old_mode} {change.old_blob}"
    made = git.run("hash-object", "-w", "--stdin", stdin=text.encode(errors="surrogateescape"))
    return f"{change.mode} {made.decode().strip()}"


def read(name: str) -> str:
    return git.run("cat-file", "blob", name).decode(errors="surrogateescape")
