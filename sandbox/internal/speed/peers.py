"""Times a peer. The input is a request and the output its answer, both in JSON, as race.go declares them.

A trial is a generator. It prepares, and then does operations and yields their nanoseconds until it is closed.
"""

from __future__ import annotations

import contextlib
import importlib.metadata
import json
import sys
import time
from typing import Any, Generator

monty: Any = importlib.import_module("pydantic_monty")
sandlock: Any = importlib.import_module("sandlock")

Trial = Generator[int, None, None]
now = time.monotonic_ns
READABLE = ["/usr", "/lib", "/bin", "/etc", sys.prefix, sys.base_prefix]


def plain(code: str) -> Trial:
    while True:
        start = now()
        exec(code, {})
        yield now() - start


def monty_cold(code: str) -> Trial:
    while True:
        start = now()
        with monty.Monty() as pool, pool.checkout() as session:
            session.feed_run(code)
            elapsed = now() - start
        yield elapsed


def monty_pooled(code: str, **options: int) -> Trial:
    """By default, which is quickest, one process serves a thousand sessions."""
    with monty.Monty(**options) as pool:
        while True:
            start = now()
            with pool.checkout() as session:
                session.feed_run(code)
                elapsed = now() - start
            yield elapsed


def monty_fresh(code: str, warm: int) -> Trial:
    """Each session has a process that no other has used, as each of our sandboxes has."""
    return monty_pooled(code, max_checkouts_per_worker=1, pre_warm=warm, max_processes=warm + 1)


def monty_step(setup: str, code: str) -> Trial:
    with monty.Monty() as pool, pool.checkout() as session:
        session.feed_run(setup)
        while True:
            start = now()
            session.feed_run(code)
            yield now() - start


def monty_snapshot(setup: str, code: str) -> Trial:
    with monty.Monty(min_processes=2, max_processes=2) as pool, pool.checkout() as session:
        session.feed_run(setup)
        while True:
            start = now()
            with pool.checkout() as copy:
                copy.load_session(session.dump())
                copy.feed_run(code)
                elapsed = now() - start
            yield elapsed


def sandlock_run(code: str) -> Trial:
    """The interpreter skips its site packages, which is its quickest start."""
    box = sandlock.Sandbox(fs_readable=READABLE)
    while True:
        start = now()
        result = box.run([sys.executable, "-I", "-S", "-c", code])
        elapsed = now() - start
        assert result.success, result
        yield elapsed


def sandlock_fork(setup: str, code: str) -> Trial:
    """One call prepares a template and forks it, so the clone reports the time since its template was ready."""
    variables: dict[str, Any] = {}

    def prepare() -> None:
        exec(setup, variables)
        variables["start"] = now()

    def work(_clone: int) -> None:
        exec(code, variables)
        print(now() - variables["start"])

    while True:
        clones = sandlock.Sandbox(fs_readable=READABLE, init_fn=prepare, work_fn=work).fork(1)
        yield int(sandlock.Sandbox(fs_readable=READABLE).reduce(["cat"], clones).stdout)


def monty_passes(programs: list[str]) -> int:
    passes = 0
    with monty.Monty() as pool:
        for program in programs:
            with contextlib.suppress(monty.MontyError), pool.checkout(limits={"max_feed_duration_secs": 30}) as session:
                session.feed_run(program, print_callback=lambda stream, text: None)
                passes += 1
    return passes


def versions() -> dict[str, str]:
    version = importlib.metadata.version
    return {"Python": sys.version.split()[0], "Monty": version("pydantic-monty"), "Sandlock": version("sandlock")}


def take(trial: Trial, count: int, span: int, pause: int) -> dict[str, object]:
    """Take a turn, as the method of this name in race.go does."""
    next(trial)
    times: list[int] = []
    start = now()
    while len(times) < count or now() - start < span:
        if pause:  # even a sleep of no time costs Python tens of microseconds
            time.sleep(pause / 1e9)
        times.append(next(trial))
    trial.close()
    return {"Times": times, "Total": now() - start}


if __name__ == "__main__":
    request = json.load(sys.stdin)
    answer = globals()[request["Trial"]](*request["Args"] or ())
    if isinstance(answer, Generator):
        answer = take(answer, request["Count"], request["Span"], request["Pause"])
    json.dump(answer, sys.stdout)
