"""The supervisor's side of the worker. Whatever the worker sends may have been forged by the code."""

from __future__ import annotations

import os
import select
import signal

from . import jobs, loop, procs, spare, wire, worker

_SPARE_WAIT = 0.1  # seconds, during which nothing is watched
_SPARE_DELAY = 0.001  # seconds after a step, in which its result has the processors and the sandbox may be closed
_REST_TIME, _SMALL = 1.0, 32 << 20  # seconds without a step, and bytes
_REVIVAL_TIME = 5  # seconds that a spare has to take over


class Steps(jobs.Job):
    """One job for all steps, since a step's threads and children can outlive it in the one worker."""

    def __init__(self, pool: jobs.Pool) -> None:
        super().__init__(pool)
        self.worker = self.spare = self.revived = 0  # process ids
        self.outdated = False  # a step has ended since the spare was made
        self.asked: list[int] = []  # for each spare that the worker has yet to name, the job that waits for it, or 0
        self.frozen = False  # the host may be copying the spare
        self.alarm = spare.ROLL_BACK  # wakes the spare
        self.closed = b""  # a report of the files that the revived worker has closed
        self.code = 0  # how the last worker ended
        self.calls: dict[bytes, int] = {}  # the size of each that the host has yet to answer, by id
        self.has_variables = False
        self.preparing = False  # the step is the host's rehearsal, and leaves no variables
        self.lost = False  # variables have gone, and the host has not heard
        # The supervisor keeps both ends of each pipe, so that they serve one worker after another.
        self.inbox, to_worker = os.pipe()
        from_worker, self.channel = loop.pipe()
        self.output, self.stdout = loop.pipe()
        self.outbox = loop.Outbox(pool.loop, to_worker)
        self.reader = wire.Reader(from_worker)
        pool.loop.watch(from_worker, self._receive)
        pool.loop.watch(self.output, self._copy)

    def start(self, kind: bytes, number: int, body: bytes) -> None:
        self.begin(number)
        self.preparing = kind == wire.PREPARE
        self.calls.clear()
        self._renew_spare()
        self.outbox.put(wire.frame(kind, number, body))
        self.spawn()  # a sandbox that only runs commands never has a worker

    def freeze(self, number: int, blank: bool) -> None:
        """Have a spare made whose memory the host can copy or, if it is blank, replace."""
        if blank:
            self.spawn()
        if self.worker and (blank or self.has_variables):
            self._ask_for_spare(number)
        else:
            _name_spare(number, 0, "lost" if self.lost or blank else "")

    def thaw(self, number: int) -> None:
        """Put the spare, which has another sandbox's memory by now, in the worker's place."""
        self.begin(number)
        self.has_variables, self.alarm = True, spare.THAW
        if self.worker:
            procs.kill(self.worker)
        else:
            self._start_over()

    def _renew_spare(self) -> None:
        self.pool.loop.cancel(self._renew_spare)
        if self.worker and self.has_variables and not self.asked and (self.outdated or not self.spare):
            self._ask_for_spare(0)

    def _rest(self) -> None:
        """Give up the spare of a small session that is idle. It is a third of its memory, and quick to make again."""
        size = procs.counters(f"/proc/{self.worker}/status").get(b"RssAnon:", 0) << 10
        if not self.number and not self.frozen and size < _SMALL:
            self.drop_spare()

    def _ask_for_spare(self, number: int) -> None:
        self.drop_spare()
        self.asked.append(number)
        self.frozen = bool(number)
        self.outbox.put(wire.frame(wire.SPARE, 0, b"movable" if number else b""))

    def _take_spare(self, pid: int) -> None:
        self.drop_spare()
        if pid and self._is_unclaimed_child(pid):
            self.spare, self.outdated = self.pool.adopt(pid, self, self._spare_ended), False
        if self.asked:
            _name_spare(self.asked.pop(0), self.spare, "" if self.spare else "processes")

    def handle(self, kind: bytes, body: bytes) -> None:
        if kind == wire.ANSWER:
            self.calls.pop(body[: wire.CALL_ID], None)
            self.outbox.put(wire.frame(wire.ANSWER, self.number, body))
        elif self.reason or not self.worker:
            return  # the step is ending, and its DONE answers the host
        elif kind in (wire.PAUSE, wire.CONTINUE):
            self._copy_all()  # a suspended step's result has all that it wrote before
            self.outbox.put(wire.frame(kind, self.number))
            wire.send(wire.HOST, wire.ACK, self.number)
        elif kind == wire.INTERRUPT:
            self.reason = "interrupted"
            procs.kill(self.worker, signal.SIGINT)  # an exception keeps the variables
            if self.calls:  # it may be suspended, and its finally blocks may need the clock
                self.outbox.put(wire.frame(wire.CONTINUE, self.number))
            self.pool.loop.after(jobs.GRACE, self.kill)

    def abort(self, reason: str) -> None:
        if not self.number:  # between steps nothing is rolled back, so the worker's children go first
            table, kept = self.pool.tree.scan(), (self.worker, self.spare)
            if any(job is self and table[p].alive and p not in kept for p, job in self.pool.owners(table).items()):
                self.pool.end(self, but=kept)
                return
        if not self.reason:
            self.reason = reason
            self._await_spare()
        if self.worker or reason == "processes":
            self.kill()
        else:  # still over the limit without the worker, so what passes for the spare is the cause
            self._kill_all()

    def _await_spare(self) -> None:
        """Hear the worker name its spare, or that would be killed with it. The watchdog can see an overrun first."""
        if self.number and self.worker and self.asked:
            select.select([self.reader.fd], [], [], _SPARE_WAIT)
            self._receive()

    def kill(self) -> None:
        self.pool.end(self, but=(self.spare,))

    def _kill_all(self) -> None:
        self.pool.end(self)

    def spawn(self) -> None:
        """Start a worker, unless there is one."""

        def serve() -> None:
            worker.Worker(self.pool.spec, self.inbox, self.channel).serve()

        if self.worker:
            return
        try:
            pid = self.pool.fork((self.pool.null, self.stdout, self.stdout), (self.inbox, self.channel), serve)
            self.worker = self.pool.adopt(pid, self, self._died)
        except OSError:
            self._reset()
            if self.number:
                self.reason = "processes"
                self.finish(0)

    def _copy(self, size: int = wire.CHUNK) -> None:
        """Pass output on as no job's, since what a step leaves running may write between steps."""
        data = loop.available(self.output, size)
        if data:
            wire.send(wire.HOST, wire.OUTPUT, 0, data)

    def _copy_all(self) -> None:
        if select.select([self.output], [], [], 0)[0]:  # to make room for a whole pipe takes longer than a short step
            self._copy(loop.PIPE_MAX)

    def _receive(self) -> None:
        self.reader.data += loop.available(self.reader.fd, wire.CHUNK) or b""
        try:
            for kind, number, body in iter(self.reader.take, None):
                self._from_worker(kind, number, body)
        except ValueError:  # the start of the next frame cannot be found again, so the worker must go
            self.reader.data.clear()
            self.reason = self.reason or "protocol"
            self.kill()

    def _from_worker(self, kind: bytes, number: int, body: bytes) -> None:
        current = number == self.number != 0
        if kind == wire.SPARE and (self.asked or not self.spare):
            self._take_spare(number)
        elif kind == wire.REVIVED and not self.worker:
            self.revived, self.closed = number, body
        elif kind == wire.CALL and current and self._has_room(body):
            self.calls[body[: wire.CALL_ID]] = len(body)
            wire.send(wire.HOST, wire.CALL, number, body)
        elif kind == wire.REPORT and current:
            if self.worker and self.reason in ("", "interrupted"):  # else it is too late: the worker is dead
                self._report(body)
        else:
            raise ValueError("unexpected frame")

    def _has_room(self, call: bytes) -> bool:
        """Check a call against the bounds that the worker keeps, without which the code could flood the host."""
        if call[: wire.CALL_ID] in self.calls or len(call) < wire.CALL_ID:
            return False
        return len(self.calls) < wire.MAX_CALLS and sum(self.calls.values()) + len(call) <= wire.MAX_BODY

    def _is_unclaimed_child(self, pid: int) -> bool:
        """Check an id from the worker, which could otherwise have any process signalled."""
        return pid not in self.pool.waiting and procs.is_child(pid)

    def _report(self, body: bytes) -> None:
        self.reason = self.reason or self.pool.audit(0)
        if self.reason:  # a step that is stopped takes its own children with it, but not those of earlier steps
            self.pool.end(self, but=(self.worker, self.spare), since=self.started)
        self.has_variables = self.outdated = not self.preparing
        self.finish(0, "", wire.frame(wire.REPORT, self.number, body))

    def drop_spare(self) -> None:
        if self.spare:
            procs.kill(self.spare)
            self.pool.waiting.pop(self.spare, None)
            self.spare = 0

    def finish(self, code: int, variables: str = "", before: bytes = b"") -> None:
        self._copy_all()  # all that the step wrote goes ahead of its end
        super().finish(code, "lost" if self.lost else variables, before)
        self.lost = False
        self.pool.loop.after(_SPARE_DELAY, self._renew_spare)
        self.pool.loop.after(_REST_TIME, self._rest)

    def _died(self, code: int) -> None:
        """Clear away all that the worker left, and then wake its spare."""
        self.worker, self.code = 0, code
        self.reason = self.reason or self.pool.audit(code) or "died"
        self._receive()  # it may have named its spare just before
        if self.outdated or not self.number:
            self.drop_spare()
        self.kill()
        self._reset()
        if self.spare:
            self.revived = 0
            procs.kill(self.spare, self.alarm)
            self.alarm = spare.ROLL_BACK
            self.pool.loop.after(_REVIVAL_TIME, self._kill_all)
        else:
            self._start_over()

    def _reset(self) -> None:
        """Empty the pipes of what the dead worker left half read or half written."""
        while self.asked:
            _name_spare(self.asked.pop(0), 0, "lost")
        self.outbox.clear()
        self.reader.data.clear()
        # The code shares self.inbox and its flags, so a read of that could be made to block.
        inbox = os.open(f"/proc/self/fd/{self.inbox}", os.O_RDONLY | os.O_NONBLOCK)
        for fd in (inbox, self.reader.fd):
            loop.available(fd, loop.PIPE_MAX)
        os.close(inbox)

    def _spare_ended(self, _: int) -> None:
        """A woken spare forks the new worker, names it and exits. Only then is that the supervisor's child."""
        self.spare = 0
        if self.worker:
            return  # it was never woken, and the step goes on without one
        self.pool.loop.cancel(self._kill_all)
        self._receive()
        if self.revived and self._is_unclaimed_child(self.revived):
            self.worker = self.pool.adopt(self.revived, self, self._died)
            self.finish(self.code, "rolled_back", wire.frame(wire.REPORT, self.number, self.closed))
        else:
            self.kill()
            self._reset()
            self._start_over()
        self.revived = 0

    def _start_over(self) -> None:
        """Leave the next step to a new worker. If there were no variables yet, that is as good as a roll-back."""
        self.lost = self.lost or self.has_variables
        self.has_variables = False
        if self.number:
            self.finish(self.code, "rolled_back")


def _name_spare(number: int, pid: int, reason: str) -> None:
    """Answer a FREEZE, if the number is that of one."""
    if number:
        wire.send(wire.HOST, wire.DONE, number, f'{{"reason":"{reason}","code":{pid}}}'.encode())
