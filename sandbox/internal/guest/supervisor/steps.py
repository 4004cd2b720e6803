"""The supervisor's side of the worker. Whatever the worker sends may have been forged by the code."""

from __future__ import annotations

import os
import select
import signal

from . import jobs, loop, procs, wire, worker

_PIPE_MAX = 1 << 20
_SPARE_WAIT = 100  # milliseconds, during which nothing is watched


class Steps(jobs.Job):
    def __init__(self, pool: jobs.Jobs) -> None:
        self.pool = pool
        self.worker = self.spare = self.revived = 0
        self.closed = b""  # a report of the files that the revived worker has closed
        self.reason = ""
        self.code = 0
        self.calling = False
        self.has_variables = False
        self.lost = False  # the worker died between steps, and the host has not heard
        # The supervisor keeps both ends of each pipe, so that they serve one worker after another.
        self.inbox, to_worker = os.pipe()
        from_worker, self.channel = os.pipe()
        self.output, self.stdout = os.pipe()
        self.outbox = loop.Outbox(pool.loop, to_worker)
        self.reader = wire.Reader(from_worker)
        os.set_blocking(from_worker, False)
        os.set_blocking(self.output, False)
        pool.loop.watch(from_worker, self._receive)
        pool.loop.watch(self.output, self._copy)

    def start(self, number: int, body: bytes) -> None:
        self.number, self.started, self.reason, self.calling = number, procs.now(), "", False
        self.outbox.put(wire.frame(wire.EXEC, number, body))
        if not self.worker:
            self._spawn()

    def answer(self, body: bytes) -> None:
        self.calling = False
        self.outbox.put(wire.frame(wire.ANSWER, self.number, body))

    def interrupt(self) -> None:
        if self.worker and not self.reason:
            self.reason = "interrupted"
            procs.kill(self.worker, signal.SIGINT)
            self.pool.loop.after(jobs.GRACE, self._kill)

    def abort(self, reason: str) -> None:
        if not self.number:  # between steps the variables have no spare, so the worker's children go first
            table = self.pool.tree.scan()
            if any(job is self and table[p].alive and p != self.worker for p, job in self.pool.owners(table).items()):
                self.pool.end(self, but=(self.worker,))
                return
        if not self.reason:
            self.reason = reason
            self._await_spare()
        if self.worker or reason == "processes":
            self._kill()
        else:  # still over the limit without the worker, so what passes for the spare is the cause
            self.pool.end(self)

    def _await_spare(self) -> None:
        """Hear the worker name its spare, or that would be killed with it. The watchdog can see an overrun first."""
        if self.number and self.worker and self.has_variables and not self.spare:
            channel = select.poll()
            channel.register(self.reader.fd, select.POLLIN)
            channel.poll(_SPARE_WAIT)
            self._receive()

    def _kill(self) -> None:
        self.pool.end(self, but=(self.spare,))

    def _spawn(self) -> None:
        def serve() -> None:
            worker.Worker(self.pool.spec, self.inbox, self.channel).serve()

        null = os.open(os.devnull, os.O_RDONLY)
        try:
            self._adopt(self.pool.fork(self, (null, self.stdout, self.stdout), (self.inbox, self.channel), serve))
        except OSError:
            self.reason = "processes"
            self._reset()
            self._finish(0, "")
        finally:
            os.close(null)

    def _adopt(self, pid: int) -> None:
        self.worker = pid
        self.pool.sessions[pid] = self
        self.pool.waiting[pid] = self._died

    def _copy(self, size: int = wire.CHUNK) -> None:
        data = loop.available(self.output, size)
        if data:
            self.pool.send(wire.OUTPUT, 0, data)

    def _receive(self) -> None:
        self.reader.data += loop.available(self.reader.fd, wire.CHUNK) or b""
        try:
            for kind, number, body in iter(self.reader.take, None):
                self._handle(kind, number, body)
        except ValueError:
            self.reader.data.clear()
            self.reason = self.reason or "protocol"
            self._kill()

    def _handle(self, kind: bytes, number: int, body: bytes) -> None:
        current = number == self.number != 0
        if kind == wire.SPARE and self.number and not self.spare:
            if number not in self.pool.waiting and procs.is_child(number):
                self.spare = number
                self.pool.sessions[number] = self
                self.pool.waiting[number] = self._spare_ended
        elif kind == wire.REVIVED and not self.worker:
            self.revived, self.closed = number, body
        elif kind == wire.CALL and current and not self.calling:
            self.calling = True
            self.pool.send(wire.CALL, number, body)
        elif kind == wire.REPORT and current:
            if self.worker and self.reason in ("", "interrupted"):  # else it is too late: the worker is dead
                self._report(body)
        else:
            raise ValueError("unexpected frame")

    def _report(self, body: bytes) -> None:
        self.reason = self.reason or self.pool.audit(0)
        if self.reason:
            self.pool.end(self, but=(self.worker, self.spare), since=self.started)
        self.has_variables = True
        self._finish(0, "", wire.frame(wire.REPORT, self.number, body))
        self.drop_spare()

    def drop_spare(self) -> None:
        if self.spare:
            procs.kill(self.spare)
            self.pool.waiting.pop(self.spare, None)
            self.spare = 0

    def _finish(self, code: int, variables: str, report: bytes = b"") -> None:
        self.pool.loop.cancel(self._kill)
        self._copy(_PIPE_MAX)
        self.pool.done(self.number, self.reason, code, "lost" if self.lost else variables, report)
        self.number, self.lost, self.reason = 0, False, ""

    def _died(self, code: int) -> None:
        self.worker, self.code = 0, code
        self.reason = self.reason or self.pool.audit(code) or "died"
        self._receive()  # it may have named its spare just before
        self._kill()
        self._reset()
        if self.spare:
            self.revived = 0
            procs.kill(self.spare, signal.SIGUSR1)
            self.pool.loop.after(5, self._give_up)
        else:
            self._start_over()

    def _reset(self) -> None:
        """Empty the pipes of what the dead worker left half read or half written."""
        self.outbox.clear()
        self.reader.data.clear()
        # The code shares self.inbox and its flags, so a read of that could be made to block.
        inbox = os.open(f"/proc/self/fd/{self.inbox}", os.O_RDONLY | os.O_NONBLOCK)
        for fd in (inbox, self.reader.fd):
            loop.available(fd, _PIPE_MAX)
        os.close(inbox)

    def _give_up(self) -> None:
        self.pool.end(self)

    def _spare_ended(self, _: int) -> None:
        self.spare = 0
        if self.worker:
            return
        self.pool.loop.cancel(self._give_up)
        self._receive()
        if self.revived and self.revived not in self.pool.waiting and procs.is_child(self.revived):
            self._adopt(self.revived)
            self._finish(self.code, "rolled_back", wire.frame(wire.REPORT, self.number, self.closed))
        else:
            self._kill()
            self._reset()
            self._start_over()
        self.revived = 0

    def _start_over(self) -> None:
        self.lost = self.lost or self.has_variables
        self.has_variables = False
        if self.number:
            self._finish(self.code, "rolled_back")
