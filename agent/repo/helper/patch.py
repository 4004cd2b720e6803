"""Makes the patch: the difference between the starting tree and the workspace, less what is not the model's work.

That is what builds and tests leave behind, and the scratch files that a model writes to try something and forgets.
"""

from __future__ import annotations

import os
import re

import git
import snapshot
import testfiles
from workspace import Refusal, contents, folders

MAX_PATCH = 8 << 20
# The first bytes of ELF, Mach-O, Java class, ar, WebAssembly and PE files.
COMPILED = (b"\x7fELF", b"\xcf\xfa\xed\xfe", b"\xca\xfe\xba\xbe", b"!<arch>\n", b"\0asm", b"MZ\x90\0")
# A directory with one of these files was made by a tool.
GENERATED = ("CACHEDIR.TAG", "pyvenv.cfg", "CMakeCache.txt")

# The names of scratch files.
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


def collect(subdir: str) -> dict[str, object]:
    """Returns the patch, its files, and the changes that it leaves out with the reasons."""
    now = snapshot.stage()
    state = snapshot.load()
    changes = git.changes(state["base"], now)
    new = [change.path for change in changes if change.old_mode == git.ABSENT]
    suspects = {path for path in new if has_scratch_name(path, state["base"], subdir)}
    scratch = {path for path in suspects if suspects.issuperset(users(path, now))}
    reasons = {change.path: why_omitted(change, state, scratch) for change in changes}
    entries = {change.path: f"{change.mode} {change.blob}" for change in changes if not reasons[change.path]}
    omitted = {**state["skipped"], **{path: reason for path, reason in reasons.items() if reason}}
    omitted.update((path, "ignored by git") for path in state["ignored_edits"] if path not in entries)
    return {
        "patch": diff(state["base"], git.tree_with(state["base"], entries)) if entries else "",
        "files": list(entries),
        "omitted": [f"{path} ({reason})" for path, reason in sorted(omitted.items())],
    }


def diff(base: str, tree: str) -> str:
    """Returns a patch that is UTF-8, and is known to apply to base."""
    command = ["diff-tree", "-r", "-p", "--binary", "--no-renames", base, tree]
    patch = git.run(*command)
    if len(patch) > MAX_PATCH:
        raise Refusal(f"the patch is over {MAX_PATCH >> 20} MiB: undo the changes that do not belong to the fix")
    if not portable(patch):
        binary = sections(git.run("-c", "diff.plain.binary=true", *command))
        patch = b"".join(text if portable(text) else other for text, other in zip(sections(patch), binary))
    git.run("read-tree", base, index=git.SPARE_INDEX)
    git.run("apply", "--cached", "--check", "--whitespace=nowarn", stdin=patch, index=git.SPARE_INDEX)
    return patch.decode()


def put_back(patches: list[str]) -> int:
    """Applies patches that follow one another, and returns how many of them the user had applied already."""
    snapshot.stage()
    check = ["apply", "--index", "--reverse", "--check"]
    found = (n for n in range(len(patches), 0, -1) if not git.attempt(*check, stdin=patches[n - 1].encode()).returncode)
    there = next(found, 0)
    for patch in patches[there:]:
        snapshot.apply(patch)
    for change in git.changes(snapshot.load()["base"], git.write_tree()):
        snapshot.drop_bytecode(change.path)
    return there


def sections(patch: bytes) -> list[bytes]:
    return re.split(rb"(?m)^(?=diff --git )", patch)


def portable(patch: bytes) -> bool:
    """Reports whether a patch survives JSON and a database."""
    return b"\0" not in patch and patch.decode(errors="ignore").encode() == patch


def why_omitted(change: git.Change, state: snapshot.State, scratch: set[str]) -> str:
    """Says why a change does not belong in the patch, if it does not."""
    if state["test_output"].get(change.path) == change.blob:
        return "made by the tests"
    if change.mode == git.GITLINK:
        return "a nested repository"
    if change.path.endswith((".pyc", ".pyo")) or start_of(change.path).startswith(COMPILED):
        return "a build product"
    marks = (os.path.join(folder, mark) for folder in folders(change.path) for mark in GENERATED)
    if change.old_mode == git.ABSENT and any(map(os.path.exists, marks)):
        return "in a cache or virtualenv"
    return "a scratch file" if change.path in scratch else ""


def start_of(path: str) -> bytes:
    return contents(path, 8000) if snapshot.storable(path) and not os.path.islink(path) else b""


def record_test_output(tree: str) -> None:
    """Notes what the tests have written since the workspace was that tree, so that the patch can leave it out."""
    made = git.changes(tree, snapshot.stage())
    if not made:
        return
    state = snapshot.load()
    output = state["test_output"]
    edited = {change.path for change in git.changes(state["base"], tree) if output.get(change.path) != change.blob}
    for change in made:
        # After an edit, the tests may rightly bring a lock file or generated source up to date.
        follows_edit = edited and change.old_mode != git.ABSENT and change.path not in output
        if change.path not in edited and not (follows_edit and b"\0" not in start_of(change.path)):
            output[change.path] = change.blob
    snapshot.save(state)


def has_scratch_name(path: str, base: str, subdir: str) -> bool:
    folder, name = os.path.split(path)
    if folder not in ("", subdir):
        return bool(ANYWHERE.fullmatch(name)) and not testfiles.Layout([], "", str).is_test(path)
    if ANYWHERE.fullmatch(name) or AT_THE_ROOT.fullmatch(name) or _TRIAL.fullmatch(name):
        return True
    # A test at the root is a stray if the project keeps all of its own elsewhere.
    tests = list(filter(testfiles.has_test_name, git.paths_in(base))) if _TEST_SCRIPT.fullmatch(name) else []
    return bool(tests) and all(os.path.dirname(test) != folder for test in tests)


def users(path: str, tree: str) -> list[str]:
    """Returns the files of a tree that import or name a file, but for prose and ignore rules."""
    name = os.path.basename(path)
    stem = re.sub(r"\W", ".", os.path.splitext(name)[0])
    used = rf"""^[[:space:]]*(import|from|mod) +([a-z_.]* import +|\.)?{stem}([[:space:];,]|$)|\./{stem}['"]"""
    found = git.attempt("grep", "-zlI", "-E", "-e", used, "-e", re.sub(r"[^\w-]", "[.]", name), tree)
    paths = [entry.partition(":")[2] for entry in git.split(found.stdout)]
    return [user for user in paths if not user.endswith((".md", ".rst", ".txt", "ignore"))]
