"""Carry the code's connections to the host's proxy, as frames on the one line. The host decides where they may go."""

from __future__ import annotations

import select
import socket

from . import loop, wire
from .shims import suppress

# The first byte of a NETWORK frame.
_OPEN, _DATA, _ACK, _CLOSE = b"o", b"d", b"k", b"c"
_WINDOW = 4  # chunks of a stream that are unacknowledged, in each direction
_MAX_STREAMS = 128  # that the host knows of
MAX_HELD = 512  # with those that wait their turn; a container's supervisor may have only 1,024 descriptors


class Relay:
    def __init__(self, events: loop.Loop) -> None:
        self.loop = events
        self.streams: dict[int, _Stream] = {}  # by number
        self.waiting: list[tuple[socket.socket, str]] = []
        self.latest = 0

    def listen(self, routes: dict[str, str]) -> None:
        """Take connections on the sandbox's own loopback. Each route is ADDRESS:PORT, with its target on the host."""
        for place, target in routes.items():
            address, _, port = place.partition(":")
            server = socket.socket()
            server.bind((address.encode(), int(port)))  # text would import the codec for names
            server.listen(MAX_HELD)
            server.setblocking(False)
            self.loop.watch(server.fileno(), lambda s=server, t=target: self._accept(s, t))  # type: ignore[misc]

    def _accept(self, server: socket.socket, target: str) -> None:
        try:
            connection, _ = server.accept()
        except OSError:  # the client has gone already
            return
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.add(connection, target)

    def add(self, connection: socket.socket, target: str) -> None:
        """Take a connection over. It is closed when it has ended, or at once if there are too many."""
        if len(self.streams) + len(self.waiting) >= MAX_HELD:
            connection.close()
        else:
            self.waiting.append((connection, target))
            self.advance()

    def advance(self) -> None:
        """Give a free place to the connection that has waited longest."""
        if self.waiting and len(self.streams) < _MAX_STREAMS:
            self.latest += 1
            self.streams[self.latest] = _Stream(self, self.latest, *self.waiting.pop(0))

    def handle(self, number: int, body: bytes) -> None:
        """Act on a NETWORK frame from the host."""
        self.streams[number].handle(body[:1], body[1:])


class _Stream:
    """A connection that the host knows of. It keeps its place until the host has closed it."""

    def __init__(self, relay: Relay, number: int, connection: socket.socket, target: str) -> None:
        self.relay, self.number, self.connection = relay, number, connection
        self.chunks: list[bytes] = []  # for the code; an empty one is the last
        self.unacknowledged = 0
        self.reading = True  # until the code's last chunk
        self.broken = False  # the code has gone
        self.closed = False  # by the host
        self.ready = self._ready  # the loop tells handlers apart by identity
        connection.setblocking(False)
        self._send(_OPEN, target.encode())
        self._settle()

    def _send(self, op: bytes, data: bytes = b"") -> None:
        if not self.closed:
            wire.send(wire.HOST, wire.NETWORK, self.number, op + data)

    def handle(self, op: bytes, data: bytes) -> None:
        if op == _DATA and not self.broken:
            self.chunks.append(data)
        elif op == _ACK:
            self.unacknowledged -= 1
        elif op == _CLOSE:
            self.closed, self.reading = True, False
        self._ready()

    def _ready(self) -> None:
        try:
            with suppress(BlockingIOError):
                self._write()
            with suppress(BlockingIOError):
                self._read()
        except OSError:
            self.broken, self.reading, self.chunks = True, False, []
            self._send(_CLOSE)
        self._settle()

    def _write(self) -> None:
        while self.chunks:
            if self.chunks[0]:
                self.chunks[0] = self.chunks[0][self.connection.send(self.chunks[0]) :]
                if self.chunks[0]:
                    return
            else:
                with suppress(OSError):  # what the code sent before it left may be still to read
                    self.connection.shutdown(socket.SHUT_WR)
            del self.chunks[0]
            self._send(_ACK)

    def _read(self) -> None:
        if self.reading and self.unacknowledged < _WINDOW:
            data = self.connection.recv(wire.CHUNK)
            self.reading = bool(data)
            self.unacknowledged += 1
            self._send(_DATA, data)

    def _settle(self) -> None:
        """Wait for what the stream can do next, or end it."""
        events = select.POLLOUT if self.chunks else 0
        if self.reading and self.unacknowledged < _WINDOW:
            events |= select.POLLIN
        if events:
            self.relay.loop.watch(self.connection.fileno(), self.ready, events)
            return
        self.relay.loop.forget(self.connection.fileno())  # or a hang-up would wake the loop again and again
        if self.closed:
            self.connection.close()
            del self.relay.streams[self.number], self.ready
            self.relay.advance()
