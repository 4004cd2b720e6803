"""The calls of one step on their way to the host and back."""

from __future__ import annotations

import _thread
import signal
from collections import deque

from . import clock, spare, wire
from .shims import Any, Callable, set_mask


class Bell:
    """Wakes one thread, even if it rings before that waits. The threading module is slow to import."""

    def __init__(self) -> None:
        self.lock = _thread.allocate_lock()
        self.wait = self.lock.acquire
        self.wait()

    def ring(self) -> None:
        try:
            self.lock.release()
        except RuntimeError:
            pass  # it has rung already


class Call:
    """A request, with its answer once it is done. That is empty if the step ended before it could be sent."""

    def __init__(self, request: bytes, notify: Callable[[], None]) -> None:
        self.request, self.notify = request, notify
        self.size = wire.CALL_ID + len(request)
        self.answer: bytes | None = None
        self.wanted = True  # or else it is not sent

    def finish(self, answer: bytes) -> None:
        self.answer = answer
        self.notify()


class Line:
    """Sends calls in order, as far as there is room, and gives each its answer.

    One of the threads that wait reads for all of them. So a lone call involves no second thread.
    """

    def __init__(self, reader: wire.Reader, channel: int, step: int, loop_clock: clock.Clock) -> None:
        self.reader, self.channel, self.step, self.clock = reader, channel, step, loop_clock
        self.reading = _thread.allocate_lock()  # held by the thread that reads
        self.waiting: set[Bell] = set()
        self.lock = _thread.allocate_lock()  # guards the channel and the rest
        self.unsent: deque[Call] = deque()
        self.sent: dict[bytes, Call] = {}  # by id
        self.count = self.size = 0  # of the calls ever sent, and of those unanswered
        self.closed = False
        self.attended = False  # a thread waits for the calls of tasks

    def exchange(self, request: bytes) -> bytes:
        """Make a call and wait for its answer."""
        bell = Bell()
        call = Call(request, bell.ring)
        mask = _block_signals()
        try:
            with self.lock:
                self.unsent.append(call)
                self._send()
            self._wait(bell, lambda: call.answer is not None)
        finally:
            set_mask(signal.SIG_SETMASK, mask)
        return call.answer or b""

    def start(self, call: Call) -> None:
        """Make a call without waiting. One thread waits for all such calls, and inherits the blocked signals."""
        mask = _block_signals()
        try:
            with self.lock:
                if not self.attended:  # first, since there may be no thread to be had
                    _thread.start_new_thread(self._attend, ())
                    self.attended = True
                self.unsent.append(call)
                self._send()
        finally:
            set_mask(signal.SIG_SETMASK, mask)

    def close(self) -> None:
        """Refuse the calls that have not been sent, and wait for the others."""
        with self.lock:
            self.closed = True
            self._send()
        self._wait(Bell(), lambda: not self.sent)
        self.clock.start()

    def _attend(self) -> None:
        while True:
            with self.lock:
                if not self.sent:
                    self.attended = False
                    return
            self._wait(Bell(), lambda: not self.sent)

    def _send(self) -> None:
        while self.unsent:
            if self.closed or not self.unsent[0].wanted:
                self.unsent.popleft().finish(b"")
                continue
            if len(self.sent) == wire.MAX_CALLS or self.size + self.unsent[0].size > wire.MAX_BODY:
                return
            call = self.unsent.popleft()
            self.count += 1
            name = (self.count & 0xFFFFFFFF).to_bytes(wire.CALL_ID, "big")
            frame = wire.frame(wire.CALL, self.step, name + call.request)  # first, since it can run out of memory
            self.sent[name] = call
            self.size += call.size
            wire.write(self.channel, frame)

    def _wait(self, bell: Bell, done: Callable[[], bool]) -> None:
        self.waiting.add(bell)
        try:
            while not done():
                if not self.reading.acquire(False):
                    bell.wait()
                    continue
                try:
                    while not done():
                        self._receive()
                finally:
                    self.reading.release()
        finally:
            self.waiting.remove(bell)
            if self.waiting and not self.reading.locked():
                for other in list(self.waiting)[:1]:
                    other.ring()  # it takes over the reading, or rings the next

    def _receive(self) -> None:
        kind, _, body = self.reader.wait()
        name, answer = body[: wire.CALL_ID], body[wire.CALL_ID :]
        with self.lock:
            if kind == wire.PAUSE:
                self.clock.stop()
            elif kind == wire.CONTINUE:
                self.clock.start()
            elif kind == wire.ANSWER and name in self.sent:
                call = self.sent.pop(name)
                self.size -= call.size
                call.finish(answer)
                self._send()


def _block_signals() -> Any:
    """Return the mask to restore. A handler that raised would cut a frame."""
    return set_mask(signal.SIG_BLOCK, spare.SIGNALS)
