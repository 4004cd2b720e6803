"""The steps of the sandbox that installs packages, into site-packages in its workspace."""

from __future__ import annotations

import csv
import glob
import html
import importlib.machinery
import importlib.util
import json
import os
import pathlib
import re
import subprocess
import sys
import sysconfig
import threading
import zipfile
from typing import Callable


def describe() -> None:
    facts = {"Python": sys.executable, "ABI": importlib.machinery.EXTENSION_SUFFIXES[0]}
    print(json.dumps({**facts, "Path": os.environ["PATH"], "PythonPath": os.getenv("PYTHONPATH", "")}))


def install(fetch: Callable[[str], None], requirements: list[str], mirror: str, demand: str) -> None:
    """Print the modules of the packages that were named. The source demand makes pip's processes call fetch."""
    tools = pathlib.Path("tools").absolute()
    tools.mkdir()
    (tools / "sitecustomize.py").write_text(demand)
    if not importlib.util.find_spec("pip"):
        with zipfile.ZipFile(bundled_pip() or download_pip(fetch, mirror)) as wheel:
            wheel.extractall(tools)
    relay(fetch, tools)

    # An image's own settings for pip name indexes that cannot be reached from here.
    env = {name: value for name, value in os.environ.items() if not name.startswith("PIP_")}
    env.update(PYTHONPATH=str(tools), AGENTSMITH_MIRROR=mirror, PIP_CONFIG_FILE=os.devnull)
    env.update(PIP_DISABLE_PIP_VERSION_CHECK="1", PIP_ROOT_USER_ACTION="ignore", PIP_NO_INPUT="1", PIP_USE_PEP517="1")
    command = [sys.executable, "-m", "pip", "install", "--quiet", "--target", "site-packages"]
    command += ["--index-url", pathlib.Path(mirror).as_uri(), "--", *requirements]
    pip = subprocess.run(command, env=env, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, errors="replace")
    if pip.returncode:
        print(f"pip has failed, in a sandbox without a network:\n{pip.stdout}")
        sys.exit(1)
    print(json.dumps(named_modules()))


def bundled_pip() -> str | None:
    """Return the wheel from which ensurepip would install, if this Python has one."""
    folder = sysconfig.get_config_var("WHEEL_PKG_DIR") or sysconfig.get_path("stdlib") + "/ensurepip/_bundled"
    return max(glob.glob(glob.escape(folder) + "/pip-*.whl"), default=None)


def download_pip(fetch: Callable[[str], None], mirror: str) -> str:
    """Return the newest pip that suits this Python."""
    fetch("pip")
    page = html.unescape(pathlib.Path(mirror, "pip", "index.html").read_text())
    link = r'"(pip-([\d.]+)-(?:py2\.)?py3-none-any\.whl)#[^"]*" data-requires-python="(?:>= *(\d+\.\d+)[^"]*)?">'
    wheels = [(numbers(v), name) for name, v, least in re.findall(link, page) if numbers(least) <= sys.version_info[:2]]
    if not wheels:
        print(f"{sys.executable} has neither pip nor ensurepip, and the index has no wheel of pip for it")
        sys.exit(1)
    name = "pip/" + max(wheels)[1]
    fetch(name)
    return f"{mirror}/{name}"


def numbers(version: str) -> tuple[int, ...]:
    return tuple(map(int, re.findall(r"\d+", version)))


def relay(fetch: Callable[[str], None], folder: pathlib.Path) -> None:
    """Start to call fetch for child processes, which cannot call the host, and so ask through named pipes."""
    os.mkfifo(folder / "requests")
    os.mkfifo(folder / "replies")
    # A pipe that is open for both reading and writing neither waits for the other side nor ends with it.
    requests, replies = os.open(folder / "requests", os.O_RDWR), os.open(folder / "replies", os.O_RDWR)

    def serve() -> None:
        for line in open(requests, errors="replace"):
            fetch(line.rstrip("\n"))
            os.write(replies, b".")

    threading.Thread(target=serve, daemon=True).start()


def named_modules() -> list[str]:
    """Return the top-level modules of the packages that pip has marked as asked for."""
    names = set()
    for mark in pathlib.Path("site-packages").glob("*.dist-info/REQUESTED"):
        for row in csv.reader(mark.with_name("RECORD").read_text(errors="replace").splitlines()):
            if row and row[0].endswith((".py", ".so")):
                names.add(re.split("[/.]", row[0])[0])
    return sorted(name for name in names if name.isidentifier() and name[0] != "_")
