"""Serve a small open model on loopback while a command runs.

Usage: serve.py COMMAND [ARGUMENT...]

The command gets --model-name and --provider-url appended. The server and the
model are downloaded once, into the cache folder.
"""

from __future__ import annotations

import os
import signal
import socket
import subprocess
import sys
import time
import urllib.request
from pathlib import Path

from build import build, cores, server_in
from models import MODELS, Model, shortfall

HERE = Path(__file__).resolve().parent
# Thinking costs minutes a step at a CPU's speed. Prompts that were set aside would take gigabytes.
SERVER_OPTIONS = ["--ctx-size", "8192", "--parallel", "1", "--reasoning", "off", "--cache-ram", "0"]
START_SECONDS = 300


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def cache_folder() -> Path:
    default = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "agentsmith"
    return Path(os.environ.get("AGENTSMITH_CACHE") or default).resolve() / "model"


def candidates(cache: Path, built: bool) -> list[Model]:
    """Return the models that this machine has room for, before anything is spent on one."""
    fitting = []
    for model in MODELS:
        lacking = shortfall(model, cache, built)
        if not lacking:
            fitting.append(model)
        elif not fitting:
            say(f"{lacking}.")
    if not fitting:
        sys.exit("No model fits. Name another folder in AGENTSMITH_CACHE, or set an API key: see .env.example.")
    return fitting


def obtain(models: list[Model], cache: Path, python: Path) -> Path:
    """Return the file of the first model that is there or can be downloaded."""
    for model in models:
        if model.file(cache).exists() or subprocess.call([python, HERE / "download.py", model.name, cache]) == 0:
            return model.file(cache)
    sys.exit("No model could be downloaded. With an API key none is needed: see .env.example.")


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


def wait_for(server: subprocess.Popen[bytes], url: str) -> bool:
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    deadline = time.monotonic() + START_SECONDS
    while server.poll() is None and time.monotonic() < deadline:
        try:
            with direct.open(url + "/health", timeout=5):
                return True
        except OSError:
            time.sleep(0.2)
    return False


def main(command: list[str]) -> int:
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    cache = cache_folder()
    cache.mkdir(parents=True, exist_ok=True)
    venv = cache / "venv"
    built = server_in(venv).exists()
    models = candidates(cache, built)
    if not built:
        build(venv)
    model = obtain(models, cache, venv / "bin" / "python")
    port = str(free_port())
    url = f"http://127.0.0.1:{port}/v1"
    say(f"Serving {model.stem} at {url}.")
    options = ["--model", str(model), "--host", "127.0.0.1", "--port", port, "--threads", str(min(cores(), 8))]
    with open(cache / "server.log", "wb") as log:
        server = subprocess.Popen([server_in(venv), *options, *SERVER_OPTIONS], stdout=log, stderr=log)
    try:
        if not wait_for(server, url):
            sys.exit(f"The model server did not start: see {log.name}.")
        return subprocess.call([*command, "--model-name", model.stem, "--provider-url", url])
    finally:
        server.kill()
        server.wait()


if __name__ == "__main__":
    try:
        sys.exit(main(sys.argv[1:]) if sys.argv[1:] else __doc__)
    except KeyboardInterrupt:
        sys.exit(130)
