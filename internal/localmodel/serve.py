"""Serve a small open model on loopback while a command runs.

Usage: serve.py COMMAND [ARGUMENT...]

The command gets --model-name and --provider-url appended. The server and the
model are downloaded once, into the cache folder.
"""

from __future__ import annotations

import os
import shutil
import signal
import socket
import subprocess
import sys
import time
import urllib.request
from pathlib import Path

HERE = Path(__file__).resolve().parent
SERVER = "llama-cpp-python[server]==0.3.36"
HELPERS = ["huggingface_hub", "gguf", "safetensors", "numpy"]
# Leave out the parts of llama.cpp that only lengthen the build.
CMAKE_ARGS = "-DLLAVA_BUILD=OFF"
START_SECONDS = 300


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def cache_folder() -> Path:
    default = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "agentsmith"
    return Path(os.environ.get("AGENTSMITH_CACHE") or default).resolve() / "model"


def install(cache: Path) -> Path:
    """Return the interpreter of a virtualenv that holds the server."""
    venv = cache / "venv"
    python, stamp = venv / "bin" / "python", venv / "installed"
    if python.exists() and stamp.exists() and stamp.read_text() == SERVER:
        return python
    if not any(shutil.which(name) for name in (os.environ.get("CXX", "c++"), "g++", "clang++")):
        sys.exit("Building the model server needs a C++ compiler (apt install g++). Or set a key: see .env.example.")
    say(f"Downloading llama.cpp ({SERVER}) from PyPI and building it for this CPU in {venv}.")
    say("That takes several minutes, once.")
    if subprocess.call([sys.executable, "-m", "venv", "--clear", venv]):
        sys.exit("Could not make a virtualenv (on Debian and Ubuntu: apt install python3-venv).")
    env = {"CMAKE_ARGS": CMAKE_ARGS, "CMAKE_BUILD_PARALLEL_LEVEL": str(cores()), **os.environ}
    if subprocess.call([python, "-m", "pip", "install", "--quiet", SERVER, *HELPERS], env=env):
        sys.exit("Could not install the model server. With an API key none is needed: see .env.example.")
    stamp.write_text(SERVER)
    return python


def obtain(python: Path, cache: Path) -> Path:
    """Return the model's file."""
    if not any(cache.glob("*.gguf")) and subprocess.call([python, HERE / "download.py", cache]):
        sys.exit("No model could be downloaded. With an API key none is needed: see .env.example.")
    return min(cache.glob("*.gguf"))


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


def wait_for(server: subprocess.Popen[bytes], url: str) -> bool:
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    deadline = time.monotonic() + START_SECONDS
    while server.poll() is None and time.monotonic() < deadline:
        try:
            with direct.open(url + "/models", timeout=5):
                return True
        except OSError:
            time.sleep(0.2)
    return False


def main(command: list[str]) -> int:
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    cache = cache_folder()
    cache.mkdir(parents=True, exist_ok=True)
    python = install(cache)
    model, port, threads = obtain(python, cache), str(free_port()), str(min(cores(), 8))
    url = f"http://127.0.0.1:{port}/v1"
    say(f"Serving {model.stem} at {url}.")
    options = ["--model", str(model), "--host", "127.0.0.1", "--port", port, "--n_ctx", "4096", "--logits_all", "false"]
    options += ["--n_threads", threads, "--n_threads_batch", threads, "--interrupt_requests", "false"]
    with open(cache / "server.log", "wb") as log:
        server = subprocess.Popen([python, "-m", "llama_cpp.server", *options], stdout=log, stderr=log)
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
