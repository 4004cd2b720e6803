"""A program run for the host."""

from __future__ import annotations

import os
import signal

from . import jobs, loop, procs, wire

_WINDOW = 8  # chunks of output that the host has yet to take
_PIPE_MAX = 1 << 20


class Command(jobs.Job):
    def __init__(self, pool: jobs.Jobs, number: int, body: bytes) -> None:
        """The body holds, between NUL bytes: options, directory, number of arguments, arguments, environment."""
        self.pool, self.number, self.started = pool, number, procs.now()
        self.reason = ""
        self.unacknowledged = 0
        options, folder, count, *rest = body.split(b"\0")
        args, env = rest[: int(count)], rest[int(count) :]

        stdin, feed = os.pipe()
        self.input = loop.Outbox(pool.loop, feed, lambda: pool.send(wire.ACK, number))
        if b"i" not in options:
            self.input.close()
            os.close(stdin)
            stdin = os.open(os.devnull, os.O_RDONLY)
        pipes = {kind: os.pipe() for kind in ([wire.OUTPUT] if b"m" in options else [wire.OUTPUT, wire.STDERR])}
        self.outputs = {read: kind for kind, (read, _) in pipes.items()}
        ends = [write for _, write in pipes.values()]
        for fd in self.outputs:
            os.set_blocking(fd, False)
        self._listen()
        try:
            self.pid = pool.fork(self, (stdin, ends[0], ends[-1]), (), lambda: _exec(folder, args, env))
            pool.waiting[self.pid] = self._ended
        except OSError:
            self.reason = "processes"
            self._ended(126)
        for fd in (stdin, *ends):
            os.close(fd)

    def feed(self, data: bytes) -> None:
        if data and self.input.fd >= 0:
            self.input.put(data)
        else:
            self.input.close()

    def acknowledge(self) -> None:
        self.unacknowledged -= 1
        if self.unacknowledged == _WINDOW - 1:
            self._listen()

    def interrupt(self) -> None:
        self.reason = self.reason or "interrupted"
        procs.kill(-self.pid, signal.SIGTERM)
        self.pool.loop.after(jobs.GRACE, self._kill)

    def abort(self, reason: str) -> None:
        self.reason = self.reason or reason
        self._kill()

    def _kill(self) -> None:
        self.pool.end(self)

    def _listen(self) -> None:
        for fd in self.outputs:
            self.pool.loop.watch(fd, lambda fd=fd: self._copy(fd, wire.CHUNK))  # type: ignore[misc]

    def _copy(self, fd: int, size: int) -> None:
        data = loop.available(fd, size)
        if data == b"":
            self.pool.loop.forget(fd)
            del self.outputs[fd]
            os.close(fd)
        elif data and self.number:  # what a background process writes later is read and dropped
            self.pool.send(self.outputs[fd], self.number, data)
            self.unacknowledged += 1
            if self.unacknowledged >= _WINDOW:
                for other in self.outputs:
                    self.pool.loop.forget(other)

    def _ended(self, code: int) -> None:
        """Finish when the program exits, not when its pipes close: a background child may hold them."""
        self.pool.loop.cancel(self._kill)
        self.reason = self.reason or self.pool.audit(code)
        if self.reason:
            self._kill()
        for fd in list(self.outputs):
            self._copy(fd, _PIPE_MAX)
        self.input.close()
        self.pool.done(self.number, self.reason, code)
        self.number = 0
        self._listen()


def _exec(folder: bytes, args: list[bytes], entries: list[bytes]) -> None:
    for number in (signal.SIGPIPE, signal.SIGXFSZ):  # Python ignores these, and a program would inherit that
        signal.signal(number, signal.SIG_DFL)
    env = dict(os.environb)
    for entry in entries:
        name, _, value = entry.partition(b"=")
        env[name] = value
    try:
        os.chdir(folder)
    except OSError as error:
        _fail(b"cannot enter " + folder, str(error.strerror), 126)
    refusal = ""
    for place in [b""] if b"/" in args[0] else env.get(b"PATH", b"").split(b":"):
        try:
            os.execve(os.path.join(place, args[0]), args, env)
        except (FileNotFoundError, NotADirectoryError):
            pass
        except OSError as error:
            refusal = refusal or str(error.strerror)
    _fail(args[0], refusal or "command not found", 126 if refusal else 127)


def _fail(subject: bytes, why: str, code: int) -> None:
    os.write(2, subject + b": " + why.encode() + b"\n")
    os._exit(code)
