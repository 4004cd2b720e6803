"""A program run for the host."""

from __future__ import annotations

import os
import signal

from . import jobs, loop, procs, wire

# Chunks of output that the host has yet to take. Beyond that the pipes are not read, so the program waits, and the
# supervisor's one line to the host stays free for other jobs.
_WINDOW = 8


class Command(jobs.Job):
    def __init__(self, pool: jobs.Pool, number: int, body: bytes) -> None:
        """The body is that of a RUN frame, whose fields have NUL bytes between them."""
        super().__init__(pool)
        self.begin(number)
        self.unacknowledged = 0
        merge, has_input, folder, count, *rest = body.split(b"\0")
        args, env = rest[: int(count)], rest[int(count) :]

        stdin, feed = os.pipe()
        self.input = loop.Outbox(pool.loop, feed, lambda: wire.send(wire.HOST, wire.ACK, number))
        if has_input == b"false":  # some programs behave otherwise at an empty pipe than at /dev/null
            self.input.close()
            os.dup2(pool.null, stdin)
        # Merged streams share one pipe, which alone keeps their order.
        pipes = {kind: loop.pipe() for kind in ([wire.OUTPUT] if merge == b"true" else [wire.OUTPUT, wire.STDERR])}
        self.outputs = {read: kind for kind, (read, _) in pipes.items()}
        ends = [write for _, write in pipes.values()]
        self._listen()
        try:
            self.pid = pool.fork((stdin, ends[0], ends[-1]), (), lambda: _exec(folder, args, env))
            pool.adopt(self.pid, self, self._ended)
        except OSError:
            self.reason = "processes"
            self._ended(126)
        for fd in (stdin, *ends):
            os.close(fd)

    def handle(self, kind: bytes, body: bytes) -> None:
        if kind == wire.STDIN and body and self.input.fd >= 0:
            self.input.put(body)
        elif kind == wire.STDIN:
            self.input.close()
        elif kind == wire.ACK:
            self.unacknowledged -= 1
            if self.unacknowledged == _WINDOW - 1:
                self._listen()
        elif kind == wire.INTERRUPT:
            self.reason = self.reason or "interrupted"
            procs.kill(-self.pid, signal.SIGTERM)
            self.pool.loop.after(jobs.GRACE, self.kill)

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
            wire.send(wire.HOST, self.outputs[fd], self.number, data)
            self.unacknowledged += 1
            if self.unacknowledged >= _WINDOW:
                for other in self.outputs:
                    self.pool.loop.forget(other)

    def _ended(self, code: int) -> None:
        """Finish when the program exits, not when its pipes close: a background child may hold them."""
        self.reason = self.reason or self.pool.audit(code)
        if self.reason:  # only a command that ends by itself may leave children running
            self.kill()
        for fd in list(self.outputs):
            self._copy(fd, loop.PIPE_MAX)
        self.input.close()
        self.finish(code)
        self._listen()  # or a background child would block once its pipe is full


def _exec(folder: bytes, args: list[bytes], entries: list[bytes]) -> None:
    """Become the program, or exit as a shell would: with 127 if it is missing, and 126 if it cannot run."""
    for number in (signal.SIGPIPE, signal.SIGXFSZ):  # Python ignores these, and a program would inherit that
        signal.signal(number, signal.SIG_DFL)
    env = dict(os.environb)
    env.update(entry.partition(b"=")[::2] for entry in entries)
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
        except OSError as error:  # a later directory may have one that runs
            refusal = refusal or str(error.strerror)
    _fail(args[0], refusal or "command not found", 126 if refusal else 127)


def _fail(subject: bytes, why: str, code: int) -> None:
    os.write(2, subject + b": " + why.encode() + b"\n")
    os._exit(code)
