"""What steps and commands share: how their processes start, and how they are told apart and ended."""

from __future__ import annotations

import os
import resource

from . import broker, libc, loop, procs, wire

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Callable

GRACE = 1.0  # seconds between asking a job to stop and killing it


class Job:
    """A command, or the worker with its current step."""

    number = 0  # the host's name for it while it runs, else 0
    started = 0

    def abort(self, reason: str) -> None:
        """Kill the job's processes, and give the host the reason."""
        raise NotImplementedError


class Jobs:
    def __init__(self, spec: dict[str, Any], ruleset: int) -> None:
        self.spec = spec
        self.ruleset = ruleset
        self.loop = loop.Loop(self._ended)
        self.tree = procs.Tree()
        policy = (spec.get("policy") or {}).get("broker")
        self.broker = broker.Broker(policy, self.loop, self.tree) if policy else None
        self.sessions: dict[int, Job] = {}
        self.waiting: dict[int, Callable[[int], None]] = {}
        # Returns the limit, if any, that a job passed just before it ended with the given status.
        self.audit: Callable[[int], str] = lambda code: ""

    def send(self, kind: bytes, number: int, body: bytes = b"") -> None:
        wire.send(1, kind, number, body)

    def done(self, number: int, reason: str, code: int, variables: str = "", before: bytes = b"") -> None:
        """Report a job's end. Frames before it go in the same write, to wake the host once."""
        body = f'{{"reason":"{reason}","code":{code},"variables":"{variables}"}}'
        wire.write(1, before + wire.frame(wire.DONE, number, body.encode()))

    def _ended(self, pid: int, code: int) -> None:
        if pid in self.waiting:
            self.waiting.pop(pid)(code)

    def fork(self, job: Job, streams: tuple[int, int, int], keep: tuple[int, ...], run: Callable[[], None]) -> int:
        """Start a confined child in a session of its own."""
        pid = os.fork()
        if pid:
            self.sessions[pid] = job
            return pid
        try:
            os.setsid()
            loop.leave()
            for target, fd in enumerate(streams):
                os.dup2(fd, target)
            self._confine(keep)
            run()
        except BaseException as error:
            os.write(2, f"sandbox: {type(error).__name__}: {error}\n".encode(errors="replace"))
        finally:
            os._exit(126)

    def _confine(self, keep: tuple[int, ...]) -> None:
        spec = self.spec
        limits = {resource.RLIMIT_CORE: 0, resource.RLIMIT_NOFILE: spec["files"], resource.RLIMIT_FSIZE: spec["disk"]}
        if spec["nproc"]:
            limits[resource.RLIMIT_NPROC] = spec["nproc"]
        for which, value in limits.items():
            hard = resource.getrlimit(which)[1]
            resource.setrlimit(which, (value if hard < 0 else min(value, hard),) * 2)
        if self.ruleset >= 0:
            libc.call("syscall", 446, self.ruleset, 0)  # landlock_restrict_self
        if self.broker:
            self.broker.enter()
        libc.close_others(*keep)
        libc.try_prctl(libc.PR_SET_DUMPABLE, 1)  # or its memory could not be measured
        if spec["cgroup"]:
            try:
                with open("/proc/self/oom_score_adj", "wb", 0) as score:
                    score.write(b"1000")  # the kernel should kill this before the supervisor
            except OSError:
                pass

    def owners(self, table: dict[int, procs.Process]) -> dict[int, Job | None]:
        """Say whose each process is. One that left its session and its parent goes to the job that ran at the time."""
        running = sorted({job for job in self.sessions.values() if job.number}, key=lambda job: -job.started)
        owners: dict[int, Job | None] = {}
        for pid, process in table.items():
            if pid in self.sessions or process.session in self.sessions:
                owners[pid] = self.sessions.get(pid) or self.sessions[process.session]
            elif process.parent in owners:
                owners[pid] = owners[process.parent]
            else:
                owners[pid] = next((job for job in running if job.started <= process.started), None)
        return owners

    def end(self, job: Job | None, but: tuple[int, ...] = (), since: int = 0) -> None:
        """Kill a job's processes."""
        known: set[tuple[int, int]] = set()  # a child is harder to place once its parent is dead

        def choose(table: dict[int, procs.Process]) -> list[procs.Process]:
            owners = self.owners(table)
            known.update((pid, p.started) for pid, p in table.items() if owners[pid] is job)
            return [
                p for pid, p in table.items() if (pid, p.started) in known and pid not in but and p.started >= since
            ]

        self.tree.end(choose)
