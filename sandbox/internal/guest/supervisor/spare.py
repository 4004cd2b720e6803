"""A sleeping copy of the worker, which takes its place if a step has to be killed.

The spare is the supervisor's child, so that the step's own waits do not see it. It holds none of the worker's pipes,
sockets or file locks, so that closing them in the step has its usual effect.
"""

from __future__ import annotations

import os
import signal
import sys

from . import forks, handles, libc, loop, values, wire
from .shims import set_mask, suppress

# The ordinary signals that can be blocked.
SIGNALS = set(range(1, 32)) - {signal.SIGKILL, signal.SIGSTOP}
# What wakes a spare: in its own sandbox, or in the one to which its memory has been copied.
ROLL_BACK, THAW = signal.SIGUSR1, signal.SIGUSR2


def make(channel: int, own: tuple[int, ...], workspace: str, movable: bool) -> bool:
    """Leave a spare behind, and name it. Return False at once in the worker, and True in the spare if it is woken."""
    try:
        descriptors = libc.other_descriptors(*own)
        held = handles.Handles(descriptors)
        state = forks.State(descriptors) if movable else None
        released = os.pipe() if held.files or held.streams else None
    except OSError:
        wire.send(channel, wire.SPARE, 0)
        return False
    # No handler of the code's may run in the spare, and the signal that wakes it must stay pending until it waits.
    mask = set_mask(signal.SIG_BLOCK, SIGNALS)
    try:
        pid = _fork_sibling()
        if pid == 0:
            _sleep(channel, held, released, workspace, state)
            return True
        wire.send(channel, wire.SPARE, pid)
    except OSError:
        wire.send(channel, wire.SPARE, 0)  # out of processes or memory: the step runs without a spare
    finally:
        set_mask(signal.SIG_SETMASK, mask)
    if released:  # the step must not start while the spare still shares its locks and offsets
        os.close(released[1])
        os.read(released[0], 1)
        os.close(released[0])
        held.await_tick()
    return False


def _fork() -> int:
    """Fork, keeping the state of the random module and without the warning about threads."""
    random, warnings = sys.modules.get("random"), sys.modules.get("warnings")
    state = random.getstate() if random and hasattr(random, "getstate") else None
    with warnings.catch_warnings(action="ignore") if warnings and sys.hexversion >= 0x030C0000 else suppress():
        pid = os.fork()
    if pid == 0 and random and state:
        random.setstate(state)
    return pid


def _fork_sibling() -> int:
    """Fork a child of the supervisor. Return its id, or 0 in the child.

    A bare clone runs no fork hooks, so with threads it could copy a lock that another holds. Then a middle process
    forks and exits, and the supervisor inherits the orphan.
    """
    if os.stat("/proc/self/task").st_nlink == 3:  # one thread, so one clone does it
        with suppress(OSError):
            return libc.clone(libc.CLONE_PARENT)
    read, write = loop.pipe()  # if the second fork fails there is nothing to read
    try:
        middle = _fork()
        if middle == 0:
            pid = -1
            try:
                pid = _fork()
                if pid == 0:
                    return 0
                os.write(write, b"%d" % pid)
            finally:
                if pid:
                    os._exit(0)
        with suppress(ChildProcessError):  # the code ignores SIGCHLD
            os.waitpid(middle, 0)
        return int(os.read(read, 16))
    finally:
        os.close(read)
        os.close(write)


def _sleep(
    channel: int, held: handles.Handles, released: tuple[int, int] | None, workspace: str, state: forks.State | None
) -> None:
    """Wait to be killed, as is usual, or woken. Return only in the new worker."""
    try:
        os.setpgid(0, 0)  # out of reach of a signal to the step's group
        if released:
            held.release()
            for fd in released:
                os.close(fd)
        if signal.sigwait([ROLL_BACK, THAW]) == THAW and state:
            state.restore(held)
        closed = held.resume(workspace)
        pid = _fork()  # sets right what a bare clone skipped
        if pid:
            wire.send(channel, wire.REVIVED, pid, values.dumps({"closed": closed}))
            os._exit(0)
        os.setsid()
    except BaseException:
        os._exit(1)
