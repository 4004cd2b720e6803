"""Times the peers. Each line of input is a JSON list of a peer and code; each line of output is nanoseconds."""

from __future__ import annotations

import contextlib
import importlib.metadata
import json
import subprocess
import sys
import time
from typing import Any, Callable

start_kernel: Any = importlib.import_module("jupyter_client.manager").start_new_kernel
Smolagents: Any = importlib.import_module("smolagents.local_python_executor").LocalPythonExecutor


def new_kernel(stack: contextlib.ExitStack) -> Callable[[str], None]:
    """Start a kernel that lasts as long as stack, and return the function that runs code in it."""
    manager, client = start_kernel(stderr=subprocess.DEVNULL)
    stack.callback(manager.shutdown_kernel, now=True)
    stack.callback(client.stop_channels)

    def run(code: str) -> None:
        assert client.execute_interactive(code, timeout=120)["content"]["status"] == "ok"

    return run


def main(stack: contextlib.ExitStack) -> None:
    smolagents = Smolagents([])
    smolagents.send_tools({})
    peers = {"ipykernel": new_kernel(stack), "smolagents": smolagents, "plain": lambda code: exec(code, {})}
    versions = [f"{name} {importlib.metadata.version(name)}" for name in ("ipykernel", "smolagents")]
    print(f"Python {sys.version.split()[0]}", *versions, sep=", ", flush=True)
    for peer, code in map(json.loads, sys.stdin):
        # A cold kernel is stopped off the clock, but before the next contender starts.
        with contextlib.ExitStack() as cold:
            start = time.perf_counter_ns()
            run = new_kernel(cold) if peer == "cold ipykernel" else peers[peer]
            run(code)
            elapsed = time.perf_counter_ns() - start
        print(elapsed, flush=True)


if __name__ == "__main__":
    with contextlib.ExitStack() as kernels:
        main(kernels)
