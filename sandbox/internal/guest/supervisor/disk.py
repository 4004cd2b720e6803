"""Measure how much a sandbox has added to the disk."""

from __future__ import annotations

import errno
import os
import stat
import time

from . import libc, procs
from .shims import Any, Callable, Iterator, suppress

_LARGE = 256 << 10  # a smaller file that existed counts in full once it changes
_SLACK = 1 << 20  # what a step may still write while it frees space
_ALARM = 1 << 62  # enough unexplained bytes to force a walk


def _walk(roots: list[str], skip: list[str], since: float) -> Iterator[os.stat_result]:
    """Yield everything below roots, without following links or leaving a root's file system."""
    for root in roots:
        try:
            top = os.stat(root)
        except OSError:
            continue
        yield top
        pending = [(root, top)] if stat.S_ISDIR(top.st_mode) else []
        while pending:
            for path, info in _entries(*pending.pop(), since):
                yield info
                if stat.S_ISDIR(info.st_mode) and info.st_dev == top.st_dev and path not in skip:
                    pending.append((path, info))


def _entries(folder: str, info: os.stat_result, since: float) -> Iterator[tuple[str, os.stat_result]]:
    try:
        if info.st_mode & 0o500 != 0o500 and info.st_ctime >= since:
            os.chmod(folder, stat.S_IMODE(info.st_mode) | 0o500)  # or it would hide its contents
        with os.scandir(folder) as entries:
            for entry in entries:
                try:
                    yield entry.path, entry.stat(follow_symlinks=False)
                except FileNotFoundError:
                    pass
    except OSError as error:
        if error.errno == errno.ENAMETOOLONG:  # or code could hide files below a long path
            raise


def _unlinked(processes: list[procs.Process]) -> Iterator[os.stat_result]:
    """Yield the open files that have no name."""
    for process in processes:
        with suppress(OSError):
            for name in os.listdir(process.path + "/fd"):
                link = f"{process.path}/fd/{name}"
                info = os.stat(link)
                if stat.S_ISREG(info.st_mode) and libc.is_unlinked(link, info):
                    yield info


class _Meter:
    """Sums the files that changed since the start, a slice of time at once, so that the supervisor stays awake.

    It goes by the change time, which code cannot set back.
    """

    def __init__(self, since: float, files: Callable[[], Iterator[os.stat_result]]) -> None:
        self.since, self.files = since, files
        self.before: dict[tuple[int, int], int] = {}
        self.used = 0
        self.cost = 0.0
        self.walk: Iterator[os.stat_result] | None = None
        self.sizes: dict[tuple[int, int], int] = {}

    def begin(self) -> None:
        if self.walk is None:
            self.walk, self.sizes, self.cost = self.files(), {}, 0.0

    def advance(self, seconds: float) -> None:
        if self.walk is None:
            return
        start, cpu = time.monotonic(), time.process_time()
        try:
            for info in self.walk:
                if info.st_ctime >= self.since:
                    key = info.st_dev, info.st_ino
                    # Even an empty file takes an inode, of which a disk has only so many.
                    self.sizes[key] = max(info.st_blocks * 512 - self.before.get(key, 0), 256)
                if time.monotonic() - start > seconds:
                    # Half a walk can show that there is more, but not that there is less.
                    self.used = max(self.used, sum(self.sizes.values()))
                    break
            else:
                self.used, self.walk = sum(self.sizes.values()), None
        except OSError:  # a tree too deep to measure counts as too large, each time anew
            self.used, self.walk = self.used + (1 << 50), None
        self.cost += time.process_time() - cpu  # waiting for a busy host must not put off the next walk


class Disk:
    """Walking is slow, so it is done when the file systems' free space suggests it, and otherwise rarely."""

    def __init__(self, spec: dict[str, Any], tree: procs.Tree) -> None:
        """The folders in own began empty, those in shared did not, and rest is too large to walk without cause."""
        # The ceiling is raised once the limit has been passed, so that the code can run and delete its files.
        self.limit = self.ceiling = int(spec["limits"]["Disk"])
        since = time.time() - 0.02  # file times come from a coarser clock
        shared, rest = spec["shared"] or [], spec["rest"] or []
        roots = spec["own"] + shared

        def in_folders() -> Iterator[os.stat_result]:
            yield from _unlinked(list(tree.scan().values()))
            yield from _walk(roots, [], since)

        self.folders = _Meter(since, in_folders)
        self.rest = _Meter(since, lambda: _walk(rest, roots, since))
        self._note_large_files(shared)
        self.mounts = list({os.stat(path).st_dev: path for path in roots + rest}.values())
        self.free = self._free()
        self.unexplained = 0  # the fall in free space since the last walk, which may be anybody's doing
        self.due = time.monotonic() + 0.5

    def _note_large_files(self, roots: list[str]) -> None:
        """Remember sizes, so that appending to a large file does not count as adding all of it."""
        deadline = time.monotonic() + 0.1  # a huge tree must not delay the opening
        with suppress(OSError):
            for info in _walk(roots, [], float("inf")):
                if info.st_size >= _LARGE:
                    self.folders.before[info.st_dev, info.st_ino] = info.st_blocks * 512
                if time.monotonic() > deadline:
                    return

    def _free(self) -> int:
        total = 0
        for path in self.mounts:
            with suppress(OSError):
                info = os.statvfs(path)
                total += info.f_bfree * info.f_frsize
        return total

    def exceeded(self, routine: bool, patience: float = 0.25) -> bool:
        """Report whether the sandbox is over its limit and has grown since this was last reported."""
        free = self._free()
        self.unexplained += max(self.free - free, 0)
        self.free = free
        suspect = self.folders.used + self.rest.used + self.unexplained > self.ceiling
        if suspect and self.folders.walk is None:  # a walk under way may have passed the new files
            self.unexplained = 0
            self.rest.begin()
        if suspect or routine and time.monotonic() > self.due:
            self.folders.begin()
        if self.folders.walk is None and self.rest.walk is None:
            return False
        if self.folders.walk is not None:
            self.folders.advance(patience if suspect else 0.01)
            # Routine walks take at most a fiftieth of the time.
            self.due = time.monotonic() + max(0.5, 50 * self.folders.cost)
        if self.folders.used + self.rest.used <= self.ceiling:
            self.rest.advance(0.05)
        used = self.folders.used + self.rest.used
        over = used > self.ceiling
        if used <= self.limit:
            self.ceiling = self.limit
        elif over:
            self.ceiling = used + _SLACK
        return over

    def audit(self) -> bool:
        """Look as a job ends. If it freed space, the next must not inherit the raised ceiling."""
        if self.ceiling > self.limit:
            self.folders.walk, self.unexplained = None, _ALARM  # a walk under way has counted what is now gone
            return self.exceeded(False, 2)  # only a whole walk lowers the ceiling, and gVisor's files are slow
        return self.exceeded(False)

    def recount(self) -> None:
        """Count what the offender wrote before it died, so that the next job is not blamed for it."""
        self.folders.walk = self.rest.walk = None
        self.unexplained = _ALARM
        self.exceeded(False)
