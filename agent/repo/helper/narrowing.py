"""Rewrites the project's test command so that it runs only some tests, with its set-up and its options."""

from __future__ import annotations

import glob
import json
import os
import re
import shlex
import subprocess
from typing import Iterator, NamedTuple

import targets
from runners import JS, RUNNERS, Call, Runner, selects_tests
from targets import Target
from workspace import ROOT, Refusal, contents, folders

TOKEN = re.compile(r"""&&|\|\||[;|&\n]|(?:'[^']*'|"(?:\\.|[^"\\])*"|\\.|[<>]&|[^\s;&|])+""")
# A command with one of these is a program, of which no part can be run by itself.
CONTROL = re.compile(r"(if|for|while|case|function|\{|#.*|\(.*|<<.*)$")
SCRIPT = re.compile(r"(?:npm|pnpm|yarn|bun(?= run))(?: -\S+)*(?: run(?:-script)?)?(?: -\S+)* ([\w:.-]+)(?: -\S*)*$")
# These build nothing that a test needs.
LINTER = re.compile(
    r"(\S+ (run |exec |-m )?)?(\w*lint|prettier|biome|xo|standard|ruff|flake8|black|mypy|vet)(:\S+)?( |$)"
)
# After one of these, a path is the option's value.
VALUED = re.compile(
    r"\d?[<>]+|-[cfoprC]|--?(config\S*|rootdir|confcutdir|ignore\S*|deselect|cov|settings|require|import|loader|file"
    r"|manifest-path|package|project|reporter|root|dir|junit-?xml|basetemp|cover(profile|pkg)|tags)"
)


class Part(NamedTuple):
    """One simple command, as its words were typed."""

    words: list[str]
    runner: Runner | None = None
    arguments: int = 0  # where the runner's own begin


def command(test: str, subdir: str, wanted: list[str], only_existing: bool = False) -> str:
    """Returns the shell command for the tests that are wanted. With only_existing it is "" if none is there."""
    parts = list(split(test, ""))
    cwd = directory(part for part in parts if not part.runner) or subdir
    if only_existing:
        wanted = [text for text in map(in_its_package, wanted) if exists(text, cwd)]
    groups: dict[tuple[str, int], list[Target]] = {}
    for target in (target for text in wanted for target in targets.read(text, cwd)):
        fits = [at for at, part in enumerate(parts) if part.runner and suits(part.runner, target)]
        groups.setdefault((test, fits[0]) if fits else (usual(target, subdir), -1), []).append(target)
    commands = [narrow(list(split(text, "")), at, group) for (text, at), group in groups.items()]
    if len(commands) < 2:
        return "".join(commands)
    return "failed=0; " + "".join(f"({each}) || failed=1; " for each in commands) + "exit $failed"


def in_its_package(path: str) -> str:
    """Returns a file of Go tests that lies beside a missing one, since Go runs a package's together."""
    missing = path.endswith("_test.go") and not os.path.exists(path)
    return [*(glob.glob(os.path.join(glob.escape(os.path.dirname(path)), "*_test.go")) if missing else []), path][0]


def exists(text: str, cwd: str) -> bool:
    try:
        return bool(targets.read(text, cwd))
    except Refusal:
        return False


def suits(runner: Runner, target: Target) -> bool:
    if not os.path.isdir(target.path):
        return not target.path or target.path.endswith(runner.suffixes)
    return any(name.endswith(runner.suffixes) for _, _, names in os.walk(target.path) for name in names)


def split(test: str, cwd: str, depth: int = 0) -> Iterator[Part]:
    """Yields the commands that run one after the other, with those of the package.json scripts that hold a runner."""
    tokens = TOKEN.findall(test.replace("\\\n", " "))
    if any(map(CONTROL.match, tokens)):
        return
    words: list[str] = []
    operator = ";"
    for token in [*tokens, ";"]:
        if token not in ("&&", "||", ";", "|", "&", "\n"):
            words.append(token)
            continue
        if words and operator not in ("||", "|"):
            cwd = os.path.join(cwd, directory([Part(words)]))
            inner = list(script(words, cwd, depth))
            yield from inner if any(part.runner for part in inner) else [classify(words)]
        words, operator = [], token


def script(words: list[str], cwd: str, depth: int) -> Iterator[Part]:
    name = SCRIPT.match(" ".join(words))
    scripts = scripts_in(cwd) if name and depth < 4 else {}
    if name and name[1] in scripts:
        if depth == 0:
            yield Part(["export", f'PATH="$PWD/node_modules/.bin:"{shlex.quote(ROOT)}"/node_modules/.bin:$PATH"'])
        if "pre" + name[1] in scripts:
            yield Part([words[0], "run", "pre" + name[1]])
        yield from split(str(scripts[name[1]]), cwd, depth + 1)


def scripts_in(folder: str) -> dict[str, object]:
    try:
        return dict(json.loads(contents(os.path.join(folder, "package.json")))["scripts"])
    except (OSError, ValueError, KeyError, TypeError):
        return {}


def classify(words: list[str]) -> Part:
    if words[0] == "echo" or "install" in words:
        return Part(words)
    for end in range(len(words), 0, -1):  # the last match, as in "uv run --with pytest pytest"
        for runner in RUNNERS:
            if re.search(rf"(^|[ /])({runner.start})$", " ".join(words[:end])):
                return Part(words, runner, end)
    return Part(words)


def directory(parts: Iterator[Part] | list[Part]) -> str:
    """Returns the folder that these commands move to, or "" for the one where they start."""
    moves = [plain(part.words[1]) for part in parts if len(part.words) == 2 and part.words[0] == "cd"]
    return re.sub(r"^\.$", "", os.path.normpath(os.path.join("", *moves)))


def plain(word: str) -> str:
    try:
        return "".join(shlex.split(word))
    except ValueError:
        return word


def narrow(parts: list[Part], at: int, wanted: list[Target]) -> str:
    words, runner, first = parts[at]
    if not runner:
        raise Refusal("the runner of these tests is not known: run them with a shell command")
    before = [part for part in parts[:at] if not part.runner and not LINTER.match(" ".join(part.words))]
    cwd = directory(before)
    program = next((plain(word) for word in reversed(words[:first]) if word.endswith(".py")), "")
    call = Call(cwd, program, wanted)
    chosen = list(map(shlex.quote, runner.select(call)))
    kept = options(words[first:], runner, call)
    head = words[:first]
    if "-s" in words and "discover" in words:  # discovery puts its folder on the import path
        head = [f'PYTHONPATH={words[words.index("-s") + 1]}:"$PYTHONPATH"', *head]
    # Node and Go take all that follows a file for a file, and Cargo all that follows -- for the test program's.
    rest = [*chosen, *kept] if "--" in kept or chosen[:1] == ["discover"] else [*kept, *chosen]
    return " && ".join([*(" ".join(part.words) for part in before), " ".join(head + rest)])


def options(words: list[str], runner: Runner, call: Call) -> list[str]:
    """Returns a runner's arguments without those that choose tests. Paths stay if only a name is wanted."""
    kept, selectors = [], runner.selectors.split()
    for previous, word in zip(["", *words], words):
        if word.partition("=")[0] in selectors or previous in selectors or word == "discover":
            continue
        is_value = previous.startswith("-") and "=" not in previous and not selects_tests(plain(word), call.cwd)
        if re.match(r"-|\d?[<>]", word) or VALUED.fullmatch(previous) or is_value or not call.paths():
            kept.append(word)
    return kept


def usual(target: Target, subdir: str) -> str:
    """Returns the command that such a test is usually run with, for a project whose own is not known."""
    path = target.path
    if os.path.isdir(path):
        path = next(
            (os.path.join(top, name) for top, _, names in os.walk(path) for name in names if "test" in name), ""
        )
    for suffixes, manifest, text in (
        ((".py",), "", "python3 -m pytest -rfE"),
        ((".go",), "go.mod", "go test"),
        ((".rs",), "Cargo.toml", "cargo test"),
        (JS, "package.json", "npm test"),
    ):
        if path.endswith(suffixes):
            homes = [folder for folder in folders(path) if manifest and os.path.exists(f"{folder}/{manifest}")]
            home = homes[-1] if homes else "" if manifest else subdir
            if text == "npm test" and "test" not in scripts_in(home):
                text = "node --test"
            if (
                not manifest
                and subprocess.run("python3 -c 'import pytest'", shell=True, capture_output=True).returncode
            ):
                text = "python3 -m unittest"
            return f"cd {shlex.quote('./' + home)} && {text}" if home else text
    return "false"
