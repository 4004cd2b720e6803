"""Times the peers. Each line of input is a JSON list of a peer and code; each line of output is seconds."""

from __future__ import annotations

import importlib
import importlib.metadata
import json
import subprocess
import sys
import time
from typing import Any, Callable

start_kernel: Any = importlib.import_module("jupyter_client.manager").start_new_kernel
Smolagents: Any = importlib.import_module("smolagents.local_python_executor").LocalPythonExecutor


def timed(action: Callable[[], object]) -> float:
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


def run_in_kernel(client: Any, code: str) -> None:
    assert client.execute_interactive(code, timeout=120)["content"]["status"] == "ok"


def cold_kernel(code: str) -> float:
    start = time.perf_counter()
    manager, client = start_kernel(stderr=subprocess.DEVNULL)
    run_in_kernel(client, code)
    seconds = time.perf_counter() - start
    client.stop_channels()
    manager.shutdown_kernel(now=True)
    return seconds


def main() -> None:
    manager, client = start_kernel(stderr=subprocess.DEVNULL)
    smolagents = Smolagents([])
    smolagents.send_tools({})
    peers: dict[str, Callable[[str], float]] = {
        "cold ipykernel": cold_kernel,
        "ipykernel": lambda code: timed(lambda: run_in_kernel(client, code)),
        "smolagents": lambda code: timed(lambda: smolagents(code)),
        "plain": lambda code: timed(lambda: exec(code, {})),
    }
    versions = [f"{name} {importlib.metadata.version(name)}" for name in ("ipykernel", "smolagents")]
    print(f"Python {sys.version.split()[0]}", *versions, sep=", ", flush=True)
    try:
        for line in sys.stdin:
            peer, code = json.loads(line)
            print(peers[peer](code), flush=True)
    finally:
        client.stop_channels()
        manager.shutdown_kernel(now=True)


if __name__ == "__main__":
    main()
