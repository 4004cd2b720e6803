"""Limits on the sandbox as a whole, which rlimits cannot express: memory, processes and disk."""

from __future__ import annotations

import os
import signal
import time

from . import disk, jobs, libc, procs, steps

_BUSY, _BACKGROUND, _IDLE = 0.02, 0.1, 1.0  # seconds between looks
_OOM_COUNTERS = "/sys/fs/cgroup/memory.events", "/sys/fs/cgroup/memory/memory.oom_control"  # cgroup v2 and v1
_SPARE_PROCESSES = 8  # for the supervisor and the spare, and so that a look can find the limit passed


def _machine_memory() -> tuple[int, int]:
    """Return gVisor's count of the memory that no disk backs, and the part of it that files hold."""
    kib = procs.counters("/proc/meminfo")
    return kib.get(b"AnonPages:", 0) << 10, kib.get(b"Shmem:", 0) << 10


class Watchdog:
    def __init__(self, pool: jobs.Pool, worker: steps.Steps) -> None:
        self.pool, self.steps, self.spec = pool, worker, pool.spec
        self.disk = disk.Disk(pool.spec, pool.tree)
        self.oom_kills = 0
        self.busy = False
        pool.audit = self._audit
        # Under gVisor a container has a kernel to itself, whose counts for the whole machine are the sandbox's.
        self.own_kernel = libc.GVISOR and self.spec["cgroup"]
        if self.own_kernel:
            self.overhead = _machine_memory()[0]  # the supervisor's
            self.spec["nproc"] = self.spec["limits"]["Processes"] + _SPARE_PROCESSES

    def wake(self) -> None:
        """Look often, for a job has started."""
        if not self.busy:
            self.busy = True
            self.pool.loop.after(_BUSY, self._look)

    def _audit(self, code: int) -> str:
        """Look as a job ends, since a short one meets no other look. A shell reports a kill as 128 plus the signal."""
        if code and self.spec["cgroup"] and self._kernel_killed() and code in (-signal.SIGKILL, 128 + signal.SIGKILL):
            return "memory"
        return "disk" if self.disk.audit() else ""

    def _kernel_killed(self) -> bool:
        before = self.oom_kills
        for path in _OOM_COUNTERS:
            self.oom_kills = procs.counters(path).get(b"oom_kill", self.oom_kills)
        return self.oom_kills > before

    def _look(self) -> None:
        start = time.process_time()
        table = self.pool.tree.scan()
        self.busy = bool(self.pool.running)
        active = self.busy or sum(p.threads for p in table.values() if p.pid != self.steps.spare) > 1
        if self._check_processes(table) or self._check_memory(table):
            active = True
        elif self.disk.exceeded(active):
            self._stop_writers(table)
            self.disk.recount()
        # An id that is no longer in use can be given out again, to a process of another job.
        used = {p.session for p in table.values()} | table.keys() | self.pool.waiting.keys()
        for session in self.pool.sessions.keys() - used:
            del self.pool.sessions[session]
        pause = _BUSY if self.busy else _BACKGROUND if active else _IDLE
        if table or self.busy:  # a costly look lengthens the pause, but code cannot stretch it without bound
            self.pool.loop.after(max(pause, min(10 * (time.process_time() - start), _BACKGROUND)), self._look)

    def _check_processes(self, table: dict[int, procs.Process]) -> bool:
        if self.steps.spare in table and table[self.steps.spare].threads > 1:
            procs.kill(self.steps.spare)  # the code has named a process of its own, which would go uncounted
        counts = {pid: p.threads for pid, p in table.items() if pid != self.steps.spare}
        if sum(counts.values()) <= self.spec["limits"]["Processes"]:
            return False
        self._stop_heaviest(table, counts, "processes")
        return True

    def _check_memory(self, table: dict[int, procs.Process]) -> bool:
        limit = self.spec["limits"]["Memory"]
        used, copies, weights = self._machine_use(table) if self.own_kernel else self._process_use(table, limit)
        if used <= limit:
            return False
        # Even reading a variable changes its pages, of which the spare then keeps the old copies. The step must not
        # pay for those. A few are borne, since a step that is about to pass the limit itself will need its spare.
        if used - copies <= limit:
            if copies > limit // 4:
                self.steps.drop_spare()
            return False
        self._stop_heaviest(table, weights, "memory")
        return True

    def _process_use(self, table: dict[int, procs.Process], limit: int) -> tuple[int, int, dict[int, int]]:
        """Return the memory in use, the part that only the spare holds, and each process's share."""
        files = self._shared_memory_files()
        if sum(p.resident for p in table.values()) + files <= limit:
            return 0, 0, {}  # resident sizes count shared pages many times, but are cheap to read
        shares = {pid: p.memory() for pid, p in table.items()}
        private, shared = (sum(share[i] for share in shares.values()) for i in (0, 1))
        used = private + max(shared, files)  # a mapped file in /dev/shm shows in both
        has_copies = used > limit and self.steps.worker and self.steps.spare in table
        copies = table[self.steps.spare].unshared() if has_copies else 0
        return used, copies, {pid: sum(share) for pid, share in shares.items()}

    def _machine_use(self, table: dict[int, procs.Process]) -> tuple[int, int, dict[int, int]]:
        """Do the same under gVisor, which does not tell what a process shares with others."""
        total, files = _machine_memory()
        sizes = {pid: p.resident for pid, p in table.items()}
        # Memory is given back some time after its process has ended, when the resident sizes are the better measure.
        used = min(total - self.overhead, sum(sizes.values()) + files)
        spare = sizes.get(self.steps.spare, 0) if self.steps.worker else 0
        return used, max(used - (sum(sizes.values()) - spare + files), 0), sizes

    def _shared_memory_files(self) -> int:
        if not self.spec["shm"]:
            return 0
        info = os.statvfs("/dev/shm")
        return (info.f_blocks - info.f_bfree) * info.f_frsize

    def _stop_heaviest(self, table: dict[int, procs.Process], weights: dict[int, int], reason: str) -> None:
        """Stop only the job that uses most, so that a command's excess does not cost the session its variables."""
        owners = self.pool.owners(table)
        totals: dict[jobs.Job, int] = {}
        for pid, weight in weights.items():
            totals[owners[pid]] = totals.get(owners[pid], 0) + weight
        if totals:  # files in memory can outlast every process
            max(totals, key=lambda job: totals[job]).abort(reason)

    def _stop_writers(self, table: dict[int, procs.Process]) -> None:
        """Nothing says who wrote, so stop everything but a worker that is only waiting, unless there is no other."""
        owners = set(self.pool.owners(table).values())
        if len(owners) > 1 and (self.steps.calls or not self.steps.number):
            owners.discard(self.steps)
        for job in owners:
            job.abort("disk")
