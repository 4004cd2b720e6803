"""Find and end the descendants of this process, which must be a subreaper or the first of its namespace."""

from __future__ import annotations

import os
import signal
import time

from .shims import Callable, suppress

_TICKS = os.sysconf("SC_CLK_TCK")
_PAGE = os.sysconf("SC_PAGE_SIZE")


def read(path: str) -> bytes:
    """Return a small file of /proc or /sys, or nothing if it has gone."""
    try:
        fd = os.open(path, os.O_RDONLY)
        try:
            return os.read(fd, 8192)
        finally:
            os.close(fd)
    except OSError:
        return b""


def write(path: str, text: str, flags: int = 0) -> None:
    """Write a small file in one call, as the files of /proc require."""
    with open(os.open(path, os.O_WRONLY | flags, 0o644), "wb", 0) as file:
        file.write(text.encode())


def counters(path: str) -> dict[bytes, int]:
    """Return the numbers in a file of /proc or /sys by the word before each."""
    words = read(path).split()
    return {name: int(value) for name, value in zip(words, words[1:]) if value.isdigit()}


def now() -> int:
    """Return the time in the unit of Process.started."""
    return int(time.clock_gettime(time.CLOCK_BOOTTIME) * _TICKS)


def kill(pid: int, number: int = signal.SIGKILL) -> None:
    with suppress(OSError):
        os.kill(pid, number)


def is_child(pid: int, kind: int = os.P_PID) -> bool:
    """Report whether pid, or with P_ALL any process, is a child. With WNOWAIT, asking does not reap it."""
    with suppress(OSError, OverflowError):
        os.waitid(kind, pid, os.WEXITED | os.WNOHANG | os.WNOWAIT)
        return True
    return False


def reap() -> list[tuple[int, int]]:
    """Return the children that have ended, each with its exit status or its signal negated."""
    ended = []
    with suppress(ChildProcessError):
        for pid, status in iter(lambda: os.waitpid(-1, os.WNOHANG), (0, 0)):
            ended.append((pid, -os.WTERMSIG(status) if os.WIFSIGNALED(status) else os.WEXITSTATUS(status)))
    return ended


class Process:
    """A process as /proc/PID/stat showed it."""

    def __init__(self, pid: int, stat: bytes) -> None:
        # The fields follow the name, which the code chooses, and which may hold spaces and brackets.
        fields = stat[stat.rindex(b")") + 2 :].split()
        self.pid = pid
        self.parent, self.group, self.session = int(fields[1]), int(fields[2]), int(fields[3])
        self.threads, self.started = int(fields[17]), int(fields[19])
        self.resident = int(fields[21]) * _PAGE
        self.alive = fields[0] not in b"ZX" or self.threads > 1
        # Once the first thread has ended, only the others show the memory and the descriptors.
        self.path = f"/proc/{pid}"
        if self.alive and fields[0] == b"Z":
            with suppress(OSError, IndexError):
                self.path += "/task/" + os.listdir(self.path + "/task")[-1]
                self.resident = int(read(self.path + "/statm").split()[1]) * _PAGE

    def memory(self) -> tuple[int, int]:
        """Return this process's share of private and of shared memory, leaving out what files back."""
        kib = counters(self.path + "/smaps_rollup")
        if b"Pss:" in kib:  # older kernels give only this sum
            return kib.get(b"Pss_Anon:", kib[b"Pss:"]) << 10, kib.get(b"Pss_Shmem:", 0) << 10
        # A process that refuses inspection counts in full. Unlike one that has just ended, it still shows a size.
        hidden = os.path.exists(self.path + "/exe") or read(self.path + "/statm")[:2] not in (b"", b"0 ")
        return (self.resident if hidden else 0), 0

    def unshared(self) -> int:
        """Return the memory that this process's end would free."""
        return counters(self.path + "/smaps_rollup").get(b"Private_Dirty:", 0) << 10


class Tree:
    """The descendants of this process. Without a process namespace, /proc lists the whole host's beside them."""

    def __init__(self) -> None:
        # Other people's processes, by id and inode, so that each is read once.
        self.foreign: set[tuple[int, int]] = set()

    def scan(self) -> dict[int, Process]:
        """Return the descendants, each after its parent."""
        me = os.getpid()
        with os.scandir("/proc") as entries:
            listed = {(int(e.name), e.inode()) for e in entries if e.name.isdigit()}
        self.foreign &= listed
        outside = {0, me} | {pid for pid, _ in self.foreign}
        children: dict[int, list[Process]] = {}
        for pid, _ in listed - self.foreign:
            stat = read(f"/proc/{pid}/stat") if pid != me else b""
            if stat:
                process = Process(pid, stat)
                children.setdefault(process.parent, []).append(process)
        found = _below([me], children)
        # A process whose parent ended during the scan is in neither set, and is read again next time.
        unrelated = _below(list(outside - {me} | {os.getppid()}), children)
        self.foreign.update(key for key in listed if key[0] in unrelated and key[0] not in found)
        return found

    def end(self, choose: Callable[[dict[int, Process]], list[Process]]) -> None:
        """Kill the chosen descendants, again and again until there are none, since they may be forking."""
        deadline = time.monotonic() + 5  # one that is stuck in the kernel must not stop the supervisor for good
        while time.monotonic() < deadline:
            table = self.scan()
            chosen = {p.pid: p for p in choose(table) if p.alive}
            if not chosen:
                return
            # To kill, the group 0 is the caller's own, and 1 is every process.
            spared = {p.group for p in table.values() if p.alive and p.pid not in chosen} | {0, 1, os.getpgrp()}
            for group in {p.group for p in chosen.values()} - spared:
                kill(-group)  # at one stroke, which no fork outruns
            for pid in chosen:
                kill(pid)
            time.sleep(0.001)  # lets them die


def _below(roots: list[int], children: dict[int, list[Process]]) -> dict[int, Process]:
    found: dict[int, Process] = {}
    while roots:
        for process in children.get(roots.pop(), ()):
            if process.pid not in found:
                found[process.pid] = process
                roots.append(process.pid)
    return found
