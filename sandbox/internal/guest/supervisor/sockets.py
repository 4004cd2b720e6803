"""Stand in for TCP in Landlock mode, where the sandbox has no loopback of its own.

A real socket would be on the host's network, so the code never gets one. It gets one of a pair of Unix sockets, which
can reach nothing but the other, and the calls that would show the difference are answered here.
"""

from __future__ import annotations

import errno
import os
import socket
import struct

from . import broker, loop, relay

_TYPE_MASK = 0xF  # the rest of a socket's type is flags
_ADDRESS_SIZE = 16  # of a struct sockaddr_in


def start(events: loop.Loop, calls: broker.Broker | None, routes: dict[str, str]) -> relay.Relay:
    """Take the code's connections in the way that this sandbox allows: from a broker, or else on its loopback."""
    carrier = relay.Relay(events)
    if calls:
        _Sockets(calls, carrier, routes)
    else:
        carrier.listen(routes)
    return carrier


class _Pair:
    def __init__(self, ours: socket.socket) -> None:
        self.ours = ours
        self.peer = b""  # the struct sockaddr_in to which the code has connected its end


class _Sockets:
    def __init__(self, calls: broker.Broker, carrier: relay.Relay, routes: dict[str, str]) -> None:
        self.relay, self.routes = carrier, routes
        self.pairs: dict[str, _Pair] = {}  # by the name that the code's end has in /proc
        calls.handlers.update(
            socket=self._socket, connect=self._connect, getsockname=self._own_name, getpeername=self._peer_name
        )

    def _socket(self, call: broker.Request) -> int:
        family, kind, protocol = (arg & 0xFFFFFFFF for arg in call.registers[:3])
        tcp = kind & _TYPE_MASK == socket.SOCK_STREAM and protocol in (0, socket.IPPROTO_TCP)
        if family != socket.AF_INET or not tcp:
            raise OSError(errno.EPERM, "not TCP")
        self.pairs = {name: pair for name, pair in self.pairs.items() if pair.ours.fileno() >= 0}
        if len(self.pairs) >= relay.MAX_HELD:
            raise OSError(errno.ENFILE, "too many sockets")
        ours, theirs = socket.socketpair()
        with theirs:
            self.pairs[os.readlink(f"/proc/self/fd/{theirs.fileno()}")] = _Pair(ours)
            self.relay.loop.watch(ours.fileno(), lambda: self._drop(ours), 0)  # which leaves only a hang-up
            theirs.setblocking(not kind & socket.SOCK_NONBLOCK)
            return call.give(theirs.fileno(), kind & socket.SOCK_CLOEXEC)

    def _drop(self, ours: socket.socket) -> None:
        self.relay.loop.forget(ours.fileno())
        ours.close()

    def _find(self, call: broker.Request) -> _Pair | None:
        """Return the pair that a call is on. Any other socket is the code's own pair, on which calls do no harm."""
        try:
            return self.pairs.get(os.readlink(f"/proc/{call.thread}/fd/{call.registers[0] & 0xFFFFFFFF}"))
        except OSError:
            return None

    def _connect(self, call: broker.Request) -> int | None:
        pair = self._find(call)
        if not pair:
            return None
        if pair.peer or pair.ours.fileno() < 0:
            raise OSError(errno.EISCONN, "used already")
        peer = call.read(call.registers[1], _ADDRESS_SIZE).ljust(_ADDRESS_SIZE, b"\0")
        if struct.unpack_from("H", peer)[0] != socket.AF_INET:
            raise OSError(errno.EAFNOSUPPORT, "not IPv4")
        address, port = socket.inet_ntoa(peer[4:8]), int.from_bytes(peer[2:4], "big")
        target = self.routes.get(f"{address}:{port}")
        if target is None:  # as with a loopback alone
            raise OSError(errno.ECONNREFUSED if address.startswith("127.") else errno.ENETUNREACH, "no route")
        pair.peer = peer
        self.relay.loop.forget(pair.ours.fileno())
        self.relay.add(pair.ours, target)
        return 0

    def _own_name(self, call: broker.Request) -> int | None:
        pair = self._find(call)
        if not pair:
            return None
        port = 32768 + pair.ours.fileno() % 16384  # any that differs from the peer's and from the other sockets'
        return _tell(call, struct.pack("H", socket.AF_INET) + struct.pack("!H4B8x", port, 127, 0, 0, 1))

    def _peer_name(self, call: broker.Request) -> int | None:
        pair = self._find(call)
        if pair and not pair.peer:
            raise OSError(errno.ENOTCONN, "not connected")
        return _tell(call, pair.peer) if pair else None


def _tell(call: broker.Request, name: bytes) -> int:
    """Answer a call that asks for an address, with as much of it as the caller has room for."""
    _, place, size = call.registers[:3]
    room = struct.unpack("I", call.read(size, 4).ljust(4, b"\0"))[0]
    call.write(place, name[:room])
    call.write(size, struct.pack("I", len(name)))
    return 0
