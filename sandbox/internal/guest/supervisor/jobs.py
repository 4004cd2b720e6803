"""What steps and commands share: how their processes start, and how they are told apart and ended."""

from __future__ import annotations

import os
import resource

from . import broker, libc, loop, procs, wire
from .shims import Any, Callable, suppress

# Seconds between asking a job to stop and killing it. On a busy host half a second can pass before a step has worded
# its traceback, and a kill would cost its variables for nothing.
GRACE = 1.0


class Job:
    """A command, or the worker with its current step. It owns its processes, even those that outlive it."""

    def __init__(self, pool: Pool) -> None:
        self.pool = pool
        self.number = 0  # the host's name for it while it runs
        self.started = 0
        self.reason = ""  # why it is being stopped; the first cause stays

    def begin(self, number: int) -> None:
        self.number, self.started, self.reason = number, procs.now(), ""
        self.pool.running[number] = self

    def handle(self, kind: bytes, body: bytes) -> None:
        """Act on a frame that the host has sent to this job."""

    def abort(self, reason: str) -> None:
        """Kill the job's processes for the watchdog, and give the host the reason."""
        self.reason = self.reason or reason
        self.kill()

    def kill(self) -> None:
        self.pool.end(self)

    def finish(self, code: int, variables: str = "", before: bytes = b"") -> None:
        """Report the job's end. Frames before it go in the same write, to wake the host once."""
        self.pool.loop.cancel(self.kill)
        body = f'{{"reason":"{self.reason}","code":{code},"variables":"{variables}"}}'
        wire.write(wire.HOST, before + wire.frame(wire.DONE, self.number, body.encode()))
        self.pool.running.pop(self.number, None)
        self.number, self.reason = 0, ""


class Pool:
    """All the jobs of a sandbox, with the loop that serves them."""

    def __init__(self, spec: dict[str, Any], ruleset: int) -> None:
        self.spec, self.ruleset = spec, ruleset
        self.loop = loop.Loop(self._ended)
        self.tree = procs.Tree()
        self.null = os.open(os.devnull, os.O_RDONLY)  # the input of a child that gets none
        policy = (spec["policy"] or {}).get("broker")
        self.broker = broker.Broker(policy, self.loop, self.tree) if policy else None
        self.strays = Job(self)  # owns the processes that no real job does
        self.running: dict[int, Job] = {}  # by number
        self.sessions: dict[int, Job] = {}  # by the id of a child, which is also that of the session that it leads
        self.waiting: dict[int, Callable[[int], None]] = {}  # what to call with a child's exit status
        # Returns the limit, if any, that a job passed just before it ended with the given status.
        self.audit: Callable[[int], str] = lambda code: ""

    def _ended(self, pid: int, code: int) -> None:
        if pid in self.waiting:  # any other is an orphan that the supervisor has inherited
            self.waiting.pop(pid)(code)

    def adopt(self, pid: int, job: Job, ended: Callable[[int], None]) -> int:
        """Record whose a child is, and what to call when it has ended."""
        self.sessions[pid], self.waiting[pid] = job, ended
        return pid

    def fork(self, streams: tuple[int, int, int], inherit: tuple[int, ...], run: Callable[[], None]) -> int:
        """Start a confined child, with the given standard streams and further descriptors."""
        pid = os.fork()
        if pid:
            return pid
        try:
            os.setsid()  # marks its descendants, and keeps a signal to its group from the supervisor
            loop.leave()
            for target, fd in enumerate(streams):
                os.dup2(fd, target)  # which also takes away the line to the host
            self._confine(inherit)
            run()
        except BaseException as error:
            os.write(2, f"sandbox: {type(error).__name__}: {error}\n".encode(errors="replace"))
        finally:
            os._exit(126)  # the child must never return into the supervisor's loop

    def _confine(self, inherit: tuple[int, ...]) -> None:
        """Apply what binds the code but not the supervisor. The child does it, since prlimit would lose a race."""
        asked = self.spec["limits"]
        limits = {resource.RLIMIT_CORE: 0, resource.RLIMIT_NOFILE: asked["OpenFiles"]}
        limits[resource.RLIMIT_FSIZE] = asked["Disk"]
        if self.spec["nproc"]:
            limits[resource.RLIMIT_NPROC] = self.spec["nproc"]
        for which, value in limits.items():
            hard = resource.getrlimit(which)[1]  # negative if there is none
            resource.setrlimit(which, (value if hard < 0 else min(value, hard),) * 2)
        if self.ruleset >= 0:
            libc.enter_landlock(self.ruleset)
        if self.broker:
            self.broker.enter()
        libc.close_others(*inherit)  # only now, since the two above need the supervisor's descriptors
        libc.try_prctl(libc.PR_SET_DUMPABLE, 1)  # or its memory could not be measured
        if self.spec["cgroup"]:
            with suppress(OSError):  # the kernel should kill this before the supervisor
                procs.write("/proc/self/oom_score_adj", "1000")

    def owners(self, table: dict[int, procs.Process]) -> dict[int, Job]:
        """Say whose each process is. One that left its session and its parent goes to the job that ran at the time."""
        running = sorted(self.running.values(), key=lambda job: -job.started)
        owners: dict[int, Job] = {}
        for pid, process in table.items():
            if pid in self.sessions or process.session in self.sessions:
                owners[pid] = self.sessions.get(pid) or self.sessions[process.session]
            elif process.parent in owners:
                owners[pid] = owners[process.parent]
            else:
                owners[pid] = next((job for job in running if job.started <= process.started), self.strays)
        return owners

    def end(self, job: Job, but: tuple[int, ...] = (), since: int = 0) -> None:
        """Kill a job's processes, but for some and for those that started before since."""
        # A child is harder to place once its parent is dead. The time of its start tells it from a later one of its id.
        known: set[tuple[int, int]] = set()

        def choose(table: dict[int, procs.Process]) -> list[procs.Process]:
            owners = self.owners(table)
            known.update((pid, p.started) for pid, p in table.items() if owners[pid] is job and p.started >= since)
            return [p for pid, p in table.items() if (pid, p.started) in known and pid not in but]

        self.tree.end(choose)
