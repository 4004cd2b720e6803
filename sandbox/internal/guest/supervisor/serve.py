"""The supervisor: it serves one sandbox's host on standard input and output until the input ends."""

from __future__ import annotations

import errno
import gc
import os
import signal
import sys
import time

from . import command, jobs, libc, procs, steps, values, watchdog, wire

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Callable, NoReturn


class Supervisor:
    def __init__(self, reader: wire.Reader, spec: dict[str, Any], ruleset: int) -> None:
        self.reader = reader
        self.pool = jobs.Jobs(spec, ruleset)
        self.steps = steps.Steps(self.pool)
        self.watchdog = watchdog.Watchdog(self.pool, self.steps)
        self.commands: dict[int, command.Command] = {}
        self.pool.loop.watch(reader.fd, self._receive)

    def _receive(self) -> None:
        self.reader.fill()
        for kind, number, body in iter(self.reader.take, None):
            self._handle(kind, number, body)

    def _handle(self, kind: bytes, number: int, body: bytes) -> None:
        running = self.commands.get(number)
        if kind == wire.EXEC:
            self.steps.start(number, body)
            self.watchdog.wake()
        elif kind == wire.RUN:
            self.commands = {n: c for n, c in self.commands.items() if c.number}
            self.commands[number] = command.Command(self.pool, number, body)
            self.watchdog.wake()
        elif number == self.steps.number:
            if kind == wire.ANSWER:
                self.steps.answer(body)
            elif kind == wire.INTERRUPT:
                self.steps.interrupt()
        elif running and running.number:
            if kind == wire.STDIN:
                running.feed(body)
            elif kind == wire.ACK:
                running.acknowledge()
            elif kind == wire.INTERRUPT:
                running.interrupt()

    def stop(self) -> None:
        """End every descendant. The kernel does that for the first process of a namespace."""
        if os.getpid() == 1:
            return
        for pid in self.pool.waiting:
            procs.kill(pid)
            os.waitpid(pid, 0)
        while True:
            procs.reap()
            try:
                os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOHANG | os.WNOWAIT)
            except ChildProcessError:
                return
            self.pool.tree.end(lambda table: list(table.values()))


def _enter(spec: dict[str, Any]) -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # the first process of a namespace gets only signals that it handles
    libc.try_prctl(libc.PR_SET_CHILD_SUBREAPER, 1)
    libc.try_prctl(libc.PR_SET_DUMPABLE, 0)  # closes its memory and descriptors to the code
    os.chdir(spec["workspace"])
    spec["workspace"] = os.getcwd()
    rest = os.environ.get("PATH") or "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
    os.environ["PATH"] = os.path.dirname(sys.executable) + ":" + rest
    for entry in spec["env"]:
        name, _, value = entry.partition("=")
        os.environ[name] = value
    if "TZ" in os.environ:
        time.tzset()


def run(prepare: Callable[[dict[str, Any]], int]) -> NoReturn:
    """Serve a sandbox. Given the host's description of it, prepare returns a Landlock ruleset for children, or -1."""
    supervisor = None
    try:
        reader = wire.Reader(0)
        spec = wire.loads(reader.wait()[2])
        ruleset = prepare(spec)
        _enter(spec)
        supervisor = Supervisor(reader, spec, ruleset)
        gc.freeze()  # or a collection in a child would copy every page
        wire.send(1, wire.READY, 0, values.dumps({"python": sys.executable}))
        supervisor.pool.loop.run()
    except (EOFError, ConnectionError):
        pass
    except BaseException as error:
        wire.send(1, wire.FAILED, 0, f"{type(error).__name__}: {error}".encode(errors="replace"))
    finally:
        try:
            if supervisor:
                supervisor.stop()
        finally:
            os._exit(0)


def _prepare_container(spec: dict[str, Any]) -> int:
    for path in (spec["workspace"], *spec["folders"]):
        os.makedirs(path, exist_ok=True)
    policy = spec.get("policy")
    if policy and policy["machine"] == os.uname().machine and sys.maxsize > 1 << 32:
        try:
            libc.install_filter(policy["seccomp"])
        except OSError as error:
            if error.errno != errno.ENOSYS:  # an image's Python may lack ctypes
                raise
    return -1


def main() -> NoReturn:
    """Serve as the first process of a container."""
    run(_prepare_container)
