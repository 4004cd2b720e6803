"""Connect a Python agent to the relay in a sandbox that has no loopback, as under Landlock.

There a program may make a pair of Unix sockets, and no other. So each side of a connection has such a pair, whose far
end it joins to two named pipes. The agent makes those, and writes their name to the pipe on which the relay listens.
"""

from __future__ import annotations

import contextlib
import errno
import os
import socket
import threading
from typing import Any, Callable

PORT = 61081  # which nothing really listens on
_HERE = os.path.dirname(os.path.abspath(__file__))
_LISTENER = _HERE + "/listener"


def listen() -> Callable[[], socket.socket]:
    """Return the function with which the relay accepts a connection."""
    os.mkfifo(_LISTENER)
    names = open(os.open(_LISTENER, os.O_RDWR))  # which neither waits for a writer nor ends with one

    def accept() -> socket.socket:
        name = os.path.join(_HERE, names.readline().strip())
        near, far = socket.socketpair()
        _join(far, name + ".down", name + ".up")
        return near

    return accept


def replace_tcp() -> None:
    """Make this process's TCP sockets lead to the relay, and nowhere else."""

    class Socket(socket.socket):
        far: socket.socket | None = None

        def __init__(self, family: int = -1, type: int = -1, proto: int = -1, fileno: int | None = None) -> None:
            if fileno is not None or family not in (-1, socket.AF_INET) or type not in (-1, socket.SOCK_STREAM):
                super().__init__(family, type, proto, fileno)
                return
            near, far = socket.socketpair()
            super().__init__(fileno=near.detach())
            self.far = far

        def connect(self, address: Any) -> None:
            if not self.far or address[1] != PORT:
                raise OSError(errno.ENETUNREACH, os.strerror(errno.ENETUNREACH))
            name = os.path.join(_HERE, os.urandom(8).hex())
            os.mkfifo(name + ".up")
            os.mkfifo(name + ".down")
            _join(self.far, name + ".up", name + ".down")
            with open(_LISTENER, "w") as listener:
                listener.write(os.path.basename(name) + "\n")

        def setsockopt(self, level: int, *args: Any) -> None:
            if level == socket.SOL_SOCKET:  # TCP's own options would fail
                super().setsockopt(level, *args)

    socket.socket = Socket  # type: ignore[misc]


def _join(end: socket.socket, outgoing: str, incoming: str) -> None:
    """Copy between a socket and two pipes, until both directions have ended."""

    def send() -> None:
        with contextlib.suppress(OSError), open(outgoing, "wb") as pipe:
            for data in iter(lambda: end.recv(1 << 16), b""):
                pipe.write(data)
                pipe.flush()

    def receive() -> None:
        with end:
            with contextlib.suppress(OSError), open(incoming, "rb", buffering=0) as pipe:
                os.unlink(incoming)
                for data in iter(lambda: pipe.read(1 << 16), b""):
                    end.sendall(data)
                end.shutdown(socket.SHUT_WR)
            sender.join()

    end.setblocking(True)
    sender = threading.Thread(target=send, daemon=True)
    sender.start()
    threading.Thread(target=receive, daemon=True).start()
