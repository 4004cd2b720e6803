"""The time of the code's event loops."""

from __future__ import annotations

import time


class Clock:
    """Stands still while a step is suspended, so that asyncio does not time out a call that awaits approval."""

    def __init__(self) -> None:
        # The seconds lost so far, and the time at which it has stopped. They are one value, since any thread may look.
        self.state: tuple[float, float | None] = 0.0, None

    def now(self) -> float:
        lost, stopped = self.state
        return time.monotonic() - lost if stopped is None else stopped

    def stop(self) -> None:
        self.state = self.state[0], self.now()

    def start(self) -> None:
        stopped = self.state[1]
        if stopped is not None:
            self.state = time.monotonic() - stopped, None
