"""The worker's open files, as its spare lets go of them and later takes them up again.

A handle in the spare knows its file as it was before the step. If the step wrote to the file and was then killed, a
write through that handle would destroy the step's. Such a handle is closed, in a way that writes nothing.
"""

from __future__ import annotations

import fcntl
import gc
import io
import os
import stat
import sys
import time

from . import libc
from .shims import Any, suppress

_TICK = 0.011  # seconds within which two writes can leave a file the same time
_SQLITE_LOGS = ("-wal", "-journal")


class File:
    """How to take up a descriptor again. One without a path is never let go of: nobody waits for it to close."""

    def __init__(self, fd: int, info: os.stat_result) -> None:
        self.fd, self.info, self.flags = fd, info, fcntl.fcntl(fd, fcntl.F_GETFL)
        link = f"/proc/self/fd/{fd}"
        self.path = "" if libc.is_unlinked(link, info) else os.readlink(link)
        self.offset = os.lseek(fd, 0, os.SEEK_CUR)
        self.writable = self.flags & os.O_ACCMODE != os.O_RDONLY

    def stale(self) -> bool:
        try:
            if self.path and _is_database(self.path):
                return True  # even unchanged, since a fork keeps none of SQLite's locks
            return self.writable and _stamp(os.stat(self.path or self.fd)) != _stamp(self.info)
        except OSError:
            return True

    def resume(self) -> None:
        with suppress(OSError):
            if self.path:
                replace(self.fd, self.path, self.flags)
            os.lseek(self.fd, self.offset, os.SEEK_SET)


class Handles:
    """The descriptors that the code has open as a step begins."""

    def __init__(self, descriptors: list[int]) -> None:
        self.files: list[File] = []
        self.streams: list[int] = []  # pipes and sockets, which cannot be taken up again
        for fd in descriptors:
            try:
                info = os.fstat(fd)
                if stat.S_ISREG(info.st_mode) or stat.S_ISDIR(info.st_mode):
                    self.files.append(File(fd, info))
                # Devices, and descriptors of no type such as epoll's, keep nobody waiting.
                elif stat.S_IFMT(info.st_mode) and not stat.S_ISCHR(info.st_mode):
                    self.streams.append(fd)
            except OSError:
                self.streams.append(fd)

    def await_tick(self) -> None:
        """Wait until a further write to any of the files would show in its time."""
        newest = max((file.info.st_ctime for file in self.files if file.writable), default=0)
        pause = newest + _TICK - time.time()
        if 0 < pause <= _TICK:
            time.sleep(pause)

    def release(self) -> None:
        """Let go of all that holds a lock or keeps a reader waiting, but keep the numbers taken."""
        for fd in self.streams:
            replace(fd, os.devnull, os.O_RDWR)
        for file in self.files:
            if file.path:
                replace(file.fd, os.devnull, os.O_PATH)  # on which every read, write and lock fails

    def resume(self, workspace: str) -> list[str]:
        """Take up the files again, close the stale ones, and return the names of those."""
        stale = [file for file in self.files if file.stale()]
        for file in self.files:
            if file in stale:
                replace(file.fd, os.devnull, os.O_PATH)  # before any object is closed, so that its flush goes nowhere
            else:
                file.resume()
        if stale:
            _close_objects(stale)
        names = {_database_of(file.path) or "a temporary file" for file in stale} | _close_shelves()
        return sorted(name[len(workspace) + 1 :] if name.startswith(workspace + "/") else name for name in names)


def _stamp(info: os.stat_result) -> tuple[int, ...]:
    return info.st_dev, info.st_ino, info.st_size, info.st_mtime_ns, info.st_ctime_ns


def replace(fd: int, path: str, flags: int) -> None:
    """Put another file under a number. Closing it would let a Python object write to whatever got the number next."""
    new = os.open(path, flags)
    if new != fd:  # which is free in a fork's new sandbox, or after a library's fork hook has closed it
        os.dup2(new, fd, inheritable=False)
        os.close(new)


def _database_of(path: str) -> str:
    base, dash, suffix = path.rpartition("-")
    return base if dash + suffix in (*_SQLITE_LOGS, "-shm") else path


def _is_database(path: str) -> bool:
    base = _database_of(path)
    if not os.path.isfile(base):
        return False
    if os.path.exists(base + "-journal"):  # a new database is empty until its first commit
        return True
    with open(base, "rb") as file:
        return file.read(16) == b"SQLite format 3\0"


def _close_objects(stale: list[File]) -> None:
    """Close the Python objects that own the dead descriptors, so that using one says what is wrong."""
    numbers, sqlite = {file.fd for file in stale}, sys.modules.get("_sqlite3")
    objects = _instances((io.FileIO, sqlite.Connection, sqlite.Cursor) if sqlite else (io.FileIO,))
    for raw in objects:
        if isinstance(raw, io.FileIO) and not raw.closed and raw.fileno() in numbers:
            raw.close()  # a buffer above it then counts as closed, and is never flushed
    if not sqlite:
        return
    # SQLite removes its logs by name when it takes itself for their last user. They hold the step's commits.
    logs = list(filter(os.path.exists, {_database_of(file.path) + end for file in stale for end in _SQLITE_LOGS}))
    for log in logs:
        os.rename(log, log + ".kept")
    try:
        for connection in objects:
            if isinstance(connection, sqlite.Connection) and _must_close(sqlite, connection):
                for cursor in objects:  # one that has rows left would keep the connection half open
                    if isinstance(cursor, sqlite.Cursor) and cursor.connection is connection:
                        cursor.close()
                connection.close()
    finally:
        for log in logs:
            os.rename(log + ".kept", log)


def _close_shelves() -> set[str]:
    """Close what shelve opens on a Python without a better database. It has no descriptor, only an index in memory."""
    kind = getattr(sys.modules.get("dbm.dumb"), "_Database", None)
    shelves = [db for db in (_instances((kind,)) if kind else ()) if db._index is not None and not db._readonly]
    for db in shelves:
        db._index = None  # its close would write the index first
    return {os.fsdecode(db._datfile) for db in shelves}


def _must_close(sqlite: Any, connection: Any) -> bool:
    """Report whether a connection is open on a file."""
    try:
        cursor = sqlite.Cursor(connection)  # without the connection's row factory
        return any(path for _, _, path in cursor.execute("pragma database_list").fetchall())
    except sqlite.ProgrammingError as error:
        if "thread" not in str(error):
            return False  # it is closed
        sqlite.Connection.__init__(connection, ":memory:")  # only its thread may close it, and that has gone
        return True
    except sqlite.Error:  # it tried to read
        return True


def _instances(kinds: tuple[type, ...]) -> list[Any]:
    """Find the live objects of some types. Unlike isinstance, issubclass runs no __class__ of the code's."""
    objects = gc.get_objects()
    if sys.version_info < (3, 10):  # the collector does not list connections, nor a container that holds only those
        found, seen = objects, set()
        while found:
            found = [o for o in gc.get_referents(*found) if not gc.is_tracked(o) and id(o) not in seen]
            seen.update(map(id, found))
            objects += found
    return list({id(o): o for o in objects if issubclass(type(o), kinds)}.values())
