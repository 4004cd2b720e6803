"""The models that need no key, and what a machine must have to run them."""

from __future__ import annotations

import os
import shutil
from pathlib import Path
from typing import NamedTuple

GB = 10**9
# The server's sources, its build and the virtualenv with the tools for both.
BUILD_GB = 1.5


class Model(NamedTuple):
    name: str
    # A repository and a file in it that the server reads as it is.
    ready: tuple[str, str]
    # A repository whose weights are converted if the ready file cannot be had.
    weights: str | None
    # The most that the download takes on the disk, and the server in memory.
    disk_gb: float
    memory_gb: float

    def file(self, folder: Path) -> Path:
        return folder / f"{self.name}.gguf"

    def download(self, folder: Path) -> Path:
        """Return the folder from which an interrupted download goes on."""
        return folder / f"{self.name}.download"


# Best first.
MODELS = [
    Model("SmolLM3-3B", ("ggml-org/SmolLM3-3B-GGUF", "SmolLM3-Q4_K_M.gguf"), "HuggingFaceTB/SmolLM3-3B", 8.1, 5.5),
    Model(
        "Qwen2.5-Coder-1.5B-Instruct",
        ("Qwen/Qwen2.5-Coder-1.5B-Instruct-GGUF", "qwen2.5-coder-1.5b-instruct-q4_k_m.gguf"),
        None,
        1.2,
        3.5,
    ),
    Model(
        "SmolLM2-1.7B-Instruct",
        ("HuggingFaceTB/SmolLM2-1.7B-Instruct-GGUF", "smollm2-1.7b-instruct-q4_k_m.gguf"),
        "HuggingFaceTB/SmolLM2-1.7B-Instruct",
        4.5,
        4.5,
    ),
    Model(
        "SmolLM2-360M-Instruct",
        ("HuggingFaceTB/SmolLM2-360M-Instruct-GGUF", "smollm2-360m-instruct-q8_0.gguf"),
        "HuggingFaceTB/SmolLM2-360M-Instruct",
        1.0,
        1.5,
    ),
]


def memory_gb() -> float:
    """Return the machine's memory, or its container's limit if that is lower."""
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    try:
        return min(memory, int(Path("/sys/fs/cgroup/memory.max").read_text())) / GB
    except (OSError, ValueError):  # there is no such file, or it says "max"
        return memory / GB


def shortfall(model: Model, folder: Path, built: bool) -> str:
    """Say what this machine lacks for model, if anything."""
    memory = memory_gb()
    if memory < model.memory_gb:
        return f"{model.name} needs {model.memory_gb:.1f} GB of memory, and there are {memory:.1f}"
    fetched = sum(path.stat().st_size for path in model.download(folder).rglob("*")) / GB
    needed = (0 if model.file(folder).exists() else model.disk_gb - fetched) + (0 if built else BUILD_GB)
    free = shutil.disk_usage(folder).free / GB
    if free < needed:
        return f"{model.name} needs {needed:.1f} GB of disk in {folder}, and {free:.1f} are free"
    return ""
