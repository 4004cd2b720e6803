"""Frames, which carry everything between host, supervisor and worker: a kind, a job's number and a body."""

from __future__ import annotations

import json
import os

from .shims import Any

# From the host.
SPEC, EXEC, ANSWER, RUN, STDIN, INTERRUPT = b"S", b"X", b"A", b"R", b"I", b"Q"
PAUSE, CONTINUE, PREPARE, FREEZE, THAW = b"W", b"G", b"Z", b"B", b"M"
# To the host.
READY, FAILED, OUTPUT, STDERR, CALL, REPORT, DONE = b"Y", b"F", b"O", b"E", b"C", b"V", b"D"
# In both directions: a chunk of a command's input or output has been taken. It also answers PAUSE and CONTINUE.
ACK = b"K"
# From the worker to the supervisor, with a process id in place of the job's number. SPARE also asks for a spare.
SPARE, REVIVED = b"P", b"H"

HEADER = 9  # the kind, and four bytes each for the job and for the body's length
MAX_BODY = 32 << 20
MAX_CALLS = 64  # unanswered at one time; their bodies share one MAX_BODY
CALL_ID = 4  # the bytes with which a call and its answer begin
CHUNK = 64 << 10  # what a pipe holds by default
HOST = 1  # the supervisor's descriptor for frames to the host


def frame(kind: bytes, job: int, body: bytes = b"") -> bytes:
    return kind + job.to_bytes(4, "big") + len(body).to_bytes(4, "big") + body


def send(fd: int, kind: bytes, job: int, body: bytes = b"") -> None:
    write(fd, frame(kind, job, body))


def write(fd: int, frames: bytes) -> None:
    """Write all of frames, waiting for the reader if need be."""
    rest = memoryview(frames)
    while rest:
        rest = rest[os.write(fd, rest) :]


class Reader:
    """Cuts the bytes of a descriptor into frames."""

    def __init__(self, fd: int) -> None:
        self.fd = fd
        self.data = bytearray()

    def fill(self) -> None:
        """Read once, which does not block if the descriptor is ready."""
        chunk = os.read(self.fd, CHUNK)
        if not chunk:
            raise EOFError
        self.data += chunk

    def take(self) -> tuple[bytes, int, bytes] | None:
        """Return the next frame if all of it has been read."""
        data = self.data
        if len(data) < HEADER:
            return None
        end = HEADER + int.from_bytes(data[5:HEADER], "big")
        if end > HEADER + MAX_BODY:  # refused at its header, before the body can fill memory
            raise ValueError("frame too long")
        if len(data) < end:
            return None
        taken = bytes(data[:1]), int.from_bytes(data[1:5], "big"), bytes(data[HEADER:end])
        del data[:end]
        return taken

    def wait(self) -> tuple[bytes, int, bytes]:
        while True:
            taken = self.take()
            if taken:
                return taken
            self.fill()


_decode = json.JSONDecoder().decode  # bound here, since the code may patch the json module


def loads(body: bytes) -> Any:
    return _decode(body.decode("utf-8", "replace"))
