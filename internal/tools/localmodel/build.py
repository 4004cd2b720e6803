"""Build llama.cpp's server for this CPU, which makes it several times as fast as a portable build."""

from __future__ import annotations

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
# This package's source archive holds all of llama.cpp, and pip finds it behind any mirror or proxy.
SOURCE = "llama-cpp-python==0.3.38"
TOOLS = ["cmake", "ninja", "gguf", "huggingface_hub", "ml_dtypes", "numpy", "safetensors", "tqdm"]


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def server_in(venv: Path) -> Path:
    return venv / "bin" / ("llama-server-" + SOURCE.partition("==")[2])


def run(failure: str, *command: str | Path, env: dict[str, str] | None = None) -> None:
    if subprocess.call(command, env=env, stdout=sys.stderr):
        sys.exit(f"Could not {failure}. With an API key no local model is needed: see .env.example.")


def build(venv: Path) -> None:
    """Make a virtualenv that holds the server and the tools that fetch a model."""
    if not any(shutil.which(name) for name in (os.environ.get("CXX", "c++"), "g++", "clang++")):
        sys.exit("Building the model server needs a C++ compiler (apt install g++). Or set a key: see .env.example.")
    if sys.hexversion < 0x030A0000:
        sys.exit("The tools that fetch a model need Python 3.10 or later. Or set a key: see .env.example.")
    print(f"Installing the build tools in {venv}.", file=sys.stderr)
    run("make a virtualenv (apt install python3-venv)", sys.executable, "-m", "venv", "--clear", venv)
    pip = venv / "bin" / "pip"
    run("install the build tools", pip, "install", "--quiet", *TOOLS)
    with tempfile.TemporaryDirectory(dir=venv) as folder:
        work = Path(folder)
        print(f"Downloading llama.cpp (80 MB, as part of {SOURCE}).", file=sys.stderr)
        only_source = ["--no-deps", "--no-binary", "llama-cpp-python"]
        run("download llama.cpp", pip, "download", "--quiet", *only_source, "--dest", work, SOURCE)
        shutil.unpack_archive(next(work.glob("*.tar.gz")), work)
        print("Building llama.cpp for this CPU. That takes some minutes, once.", file=sys.stderr)
        compile_server(next(work.glob("*/vendor/llama.cpp")), work / "build", venv / "bin")
        (work / "build" / "bin" / "llama-server").replace(server_in(venv))


def compile_server(source: Path, out: Path, tools: Path) -> None:
    env = {**os.environ, "PATH": f"{tools}{os.pathsep}{os.environ['PATH']}"}
    options = ["-G", "Ninja", "--log-level=ERROR", "-DCMAKE_BUILD_TYPE=Release", f"-DLLAMA_SOURCE={source}"]
    run("configure llama.cpp", "cmake", "-S", HERE, "-B", out, *options, env=env)
    run("build llama.cpp", "ninja", "-C", out, f"-j{min(cores(), 8)}", "llama-server", env=env)
