"""The supervisor: it serves one sandbox's host on standard input and output until the input ends."""

from __future__ import annotations

import gc
import os
import signal
import sys
import time

from . import command, jobs, libc, packages, procs, steps, values, watchdog, wire
from .shims import SIG_DFL, Any, Callable, NoReturn, set_handler


def run(prepare: Callable[[dict[str, Any]], int]) -> NoReturn:
    """Serve a sandbox. Given the host's description of it, prepare returns a Landlock ruleset for children, or -1."""
    pool = None
    try:
        reader = wire.Reader(0)
        spec = wire.loads(reader.wait()[2])
        ruleset = prepare(spec)
        _enter(spec)
        pool = jobs.Pool(spec, ruleset)
        _serve(reader, pool)
    except (EOFError, ConnectionError):
        pass  # the host has closed the sandbox, or died
    except BaseException as error:
        wire.send(wire.HOST, wire.FAILED, 0, f"{type(error).__name__}: {error}".encode(errors="replace"))
    finally:
        try:
            # The kernel ends the descendants of the first process of a namespace.
            if pool and os.getpid() != 1:
                _end_descendants(pool)
        finally:
            os._exit(0)  # in a fork of the launcher, a return would lead back into its loop


def _enter(spec: dict[str, Any]) -> None:
    """Set up what every child inherits."""
    set_handler(signal.SIGINT, SIG_DFL)  # the first process of a namespace gets only signals that it handles
    libc.try_prctl(libc.PR_SET_CHILD_SUBREAPER, 1)  # orphans come to the supervisor, so none leaves its sight
    libc.try_prctl(libc.PR_SET_DUMPABLE, 0)  # closes its memory and descriptors to the code
    os.chdir(spec["workspace"])
    spec["workspace"] = os.getcwd()  # without links, as it appears in the paths of open files
    rest = os.environ.get("PATH") or "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
    os.environ["PATH"] = os.path.dirname(sys.executable) + ":" + rest
    os.environ.update(entry.split("=", 1) for entry in spec["env"])
    if "TZ" in os.environ:
        time.tzset()  # the C library read it when the interpreter started


def _serve(reader: wire.Reader, pool: jobs.Pool) -> NoReturn:
    worker = steps.Steps(pool)
    monitor = watchdog.Watchdog(pool, worker)

    def receive() -> None:
        reader.fill()
        for kind, number, body in iter(reader.take, None):
            if kind == wire.EXEC:
                worker.start(kind, number, body)
                monitor.wake()
            elif kind == wire.PREPARE:  # the watchdog has nothing to look for yet
                worker.start(kind, number, body)
            elif kind == wire.RUN:
                command.Command(pool, number, body)
                monitor.wake()
            elif kind == wire.FREEZE:
                worker.freeze(number, blank=bool(body))
            elif kind == wire.THAW:
                worker.thaw(number)
                monitor.wake()
            elif number in pool.running:  # a frame can cross its job's DONE
                pool.running[number].handle(kind, body)

    pool.loop.watch(reader.fd, receive)
    gc.freeze()  # or a collection in a child would copy every page
    version = f"{sys.version_info[0]}.{sys.version_info[1]}"
    names = packages.installed(os.getenv("PYTHONPATH", ""))
    ready = {"python": sys.executable, "version": version, "packages": names, "pid": pool.spec.get("pid", 0)}
    wire.send(wire.HOST, wire.READY, 0, values.dumps(ready))
    pool.loop.run()


def _end_descendants(pool: jobs.Pool) -> None:
    """End the known children first. Usually there are no others, which saves a scan of /proc."""
    for pid in pool.waiting:
        procs.kill(pid)
        os.waitpid(pid, 0)
    procs.reap()
    while procs.is_child(0, os.P_ALL):
        pool.tree.end(lambda table: list(table.values()))
        procs.reap()


def _prepare_container(spec: dict[str, Any]) -> int:
    for path in (spec["workspace"], *spec["folders"]):
        os.makedirs(path, exist_ok=True)
    policy = spec["policy"]
    # The filter refuses every call of another processor, or of a 32-bit program. An image's Python may lack ctypes.
    if policy and policy["machine"] == libc.MACHINE and libc.FUNCTIONS:
        libc.install_filter(policy["seccomp"])
    return -1


def main() -> NoReturn:
    """Serve as the first process of a container."""
    run(_prepare_container)
