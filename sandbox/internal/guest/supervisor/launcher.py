"""The rlimit executor's fork server. It forks a supervisor for each sandbox, and clears up after it.

It stays outside every sandbox and learns nothing of one but its folder, so a later fork has nothing to find. It holds
each connection open until the sandbox's processes and files are gone, which is how the host knows that they are.
"""

from __future__ import annotations

import gc
import os
import resource
import socket
import sys

from . import confine, libc, loop, packages, procs, serve, wire
from .shims import NoReturn, suppress

_CONTROL = 3  # the socket to the host


class Launcher:
    def __init__(self) -> None:
        self.control = socket.socket(fileno=_CONTROL)
        self.loop = loop.Loop(self._ended)
        self.loop.watch(_CONTROL, self._receive)
        self.supervisors: dict[int, tuple[int, bytes]] = {}  # connection and folder, by process
        self.cleaners: set[int] = set()
        self.closing = False

    def _receive(self) -> None:
        message, extra, _, _ = self.control.recvmsg(8192, socket.CMSG_SPACE(4))
        verb, _, rest = message.partition(b" ")
        if verb == b"open" and extra:
            flags, _, folder = rest.partition(b" ")
            self._open(int.from_bytes(extra[0][2][:4], sys.byteorder), int(flags), folder)
        elif verb == b"kill":
            for pid, (_, folder) in self.supervisors.items():
                if folder == rest:
                    procs.kill(pid)
        elif not message:  # the host has closed the server, or died
            self.closing = True
            self.loop.forget(_CONTROL)
            for pid in self.supervisors:
                procs.kill(pid)
            self._exit_if_done()

    def _open(self, connection: int, flags: int, folder: bytes) -> None:
        packages.installed()  # so that each fork inherits the listing
        try:
            # Only a new process can be the first of a process namespace, so unshare would need a second fork.
            pid = libc.clone(flags) if flags else os.fork()
        except OSError as error:
            with suppress(OSError):
                wire.send(connection, wire.FAILED, 0, f"cannot start a process: {error}".encode())
            os.close(connection)
            return
        if pid:
            self.supervisors[pid] = connection, folder
            return
        try:
            os.setsid()
            os.dup2(connection, 0)
            os.dup2(connection, 1)
            loop.leave()
            libc.close_others()  # the control socket, and the connections of other sandboxes
            serve.run(confine.prepare)
        finally:
            os._exit(1)

    def _ended(self, pid: int, code: int) -> None:
        self.cleaners.discard(pid)
        if pid in self.supervisors:
            connection, folder = self.supervisors.pop(pid)
            if code:  # it was killed before it could end its descendants, which have come to the launcher
                procs.Tree().end(self._orphans)
            self._remove(folder, connection)
            os.close(connection)
        self._exit_if_done()

    def _orphans(self, table: dict[int, procs.Process]) -> list[procs.Process]:
        """Return the descendants that are below no living supervisor."""
        owned = self.supervisors.keys() | self.cleaners
        for pid, process in table.items():
            if process.parent in owned:
                owned.add(pid)
        return [process for pid, process in table.items() if pid not in owned]

    def _remove(self, folder: bytes, connection: int) -> None:
        """Remove a sandbox's folder, which is often empty. A child that takes over holds the connection meanwhile."""
        with suppress(OSError):
            for name in (b"/work", b"/home", b"/tmp", b""):
                os.rmdir(folder + name)
            return
        with suppress(OSError):  # the host tries too
            pid = os.fork()  # a large tree must not hold up other sandboxes
            if pid:
                self.cleaners.add(pid)
                return
            try:
                loop.leave()
                libc.close_others(connection)
                _remove_tree(folder)
            finally:
                os._exit(0)

    def _exit_if_done(self) -> None:
        if self.closing and not self.supervisors and not self.cleaners:
            procs.reap()
            os._exit(0)


def _remove_tree(folder: bytes) -> None:
    """Remove a tree of any depth and with any permissions. Nothing else is changing it.

    It moves with the working directory, since recursion, whole paths and open descriptors all have limits. Each
    level holds the directories that are left there, the last of which is the one that has been entered.
    """
    levels: list[list[bytes]] = [[folder]]
    while levels != [[]]:
        if levels[-1]:
            os.chmod(levels[-1][-1], 0o700)
            os.chdir(levels[-1][-1])
            levels.append([])
            for entry in list(os.scandir(b".")):
                if entry.is_dir(follow_symlinks=False):
                    levels[-1].append(entry.name)
                else:
                    os.unlink(entry.name)
        else:
            levels.pop()
            os.chdir("..")
            os.rmdir(levels[-1].pop())


def main() -> NoReturn:
    """Import the modules that the arguments name, and serve."""
    libc.try_prctl(libc.PR_SET_CHILD_SUBREAPER, 1)
    # It holds a connection for each sandbox.
    hard = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (hard, hard))
    launcher = Launcher()  # first, so that any thread that an import starts leaves SIGCHLD to it
    own = set(sys.modules)
    for name in sys.argv[1:]:
        __import__(name)
    preloaded = {name.partition(".")[0] for name in sys.modules.keys() - own}
    compile("0", "", "eval")  # the first use builds the syntax tree's classes
    gc.freeze()  # or a collection in a child would copy every page
    launcher.control.send(" ".join(["ready", *preloaded]).encode(errors="replace"))
    launcher.loop.run()
