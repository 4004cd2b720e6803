"""Run a task's tests, and report each to the host."""

from __future__ import annotations

import sys

from . import remote, source, task
from .shims import Any, Callable

# Whose fault a failure is: the solution's, perhaps the task's or its environment's, or likely theirs.
SOLUTION, UNCLEAR, TASK = 0, 1, 2


class Host:
    """The host's functions, as hearing.go describes them."""

    def __init__(self, functions: dict[str, Any]) -> None:
        self.call = functions.copy()  # a test can change the original
        self.held: list[dict[str, Any]] = []
        self.kept = self.alone = False

    def next_job(self) -> dict[str, Any] | None:
        job: dict[str, Any] | None = self.call["job"](self.take())
        if job:
            self.kept, self.alone = job["Kept"], job["Alone"]
        return job

    def swap(self, text: str) -> str:
        return str(self.call["swap"](text, self.take()))

    def report(self, failure: str, fault: int) -> None:
        """A kept judge saves the call. If it dies with an entry in hand, its job is run again anyway."""
        self.held.append({"Failure": failure, "Fault": fault})
        if not self.kept:
            self.call["report"](self.take())

    def claim(self) -> None:
        """Return only if no other job has run in this sandbox, and none will."""
        if not self.alone:
            self.call["claim"]()
            self.alone = True

    def take(self) -> list[dict[str, Any]]:
        held, self.held = self.held, []
        return held


def main(functions: dict[str, Any]) -> None:
    host = Host(functions)
    for job in iter(host.next_job, None):
        judge(job, host.swap, host.report, host.claim)


def judge(
    job: dict[str, Any], swap: Callable[[str], str], report: Callable[[str, int], None], claim: Callable[[], None]
) -> None:
    """Report on loading the solution, and then on each test. An empty failure is a pass."""
    names = source.new_module(remote.TASK)
    solution = remote.Solution(swap, names, claim)
    solution.aliases = "Plus" not in job  # its inputs must stay as they are, and its results can be huge
    compared: list[Any] = []

    def watch(value: Any) -> Any:
        compared[:] = [*compared[-1:], value]
        return value

    try:
        own = task.Task(job, names, claim)
        tests = [lambda code=code: exec(code, names) for code in own.tests]
        if "Plus" in job:
            tests = sys.modules["harness.plus"].tests(job, solution)
    except BaseException as error:
        return report(source.headline(error), TASK)
    try:
        load = job["Before"], job["Solution"], own.definitions, own.classes, own.wanted, solution.aliases
        if job["Kept"]:
            found, *replies = solution.ask("hurry", load, job["Function"], own.calls)
        else:
            found, replies = solution.ask("load", *load), []
        names.update({name: found[name] for name in own.wanted if name in found})
        solution.has_objects = own.has_objects or any(name[0].isupper() for name in own.wanted if name in found)
        exec(own.setup, names)
    except BaseException as error:
        return report(explain(error, []), fault(error))
    report("", SOLUTION)
    for test, reply in zip(tests, replies[: len(own.calls)] + [None] * len(tests)):
        compared.clear()
        solution.reply = reply
        names[task.WATCHER], solution.garbled = watch, ""
        try:
            test()  # type: ignore[no-untyped-call]
        except BaseException as error:
            report(explain(error, compared), fault(error))
        else:
            report(solution.garbled, SOLUTION)


def explain(error: BaseException, compared: list[Any]) -> str:
    if vars(error).get("account"):
        return str(vars(error)["account"])
    if isinstance(error, AssertionError) and len(compared) > 1:
        try:
            return f"got {compared[-2]!r:.300}"
        except Exception:  # an integer too long to print, or an object whose process has ended
            pass
    return source.headline(error)


def fault(error: BaseException) -> int:
    if "account" in vars(error):  # the solution raised it
        return UNCLEAR if isinstance(error, (ImportError, OSError, MemoryError)) else SOLUTION
    if isinstance(error, ImportError) or needs_network(error):
        return TASK
    return SOLUTION if isinstance(error, AssertionError) else UNCLEAR


def needs_network(error: BaseException | None) -> bool:
    """Report whether a test's exception, or one that led to it, is a socket's."""
    if error is None or "account" in vars(error):
        return False
    trace, module = error.__traceback__, ""
    while trace:
        module, trace = trace.tb_frame.f_globals.get("__name__", ""), trace.tb_next
    unreachable = type(error).__name__ == "gaierror" or getattr(error, "errno", 0) == __import__("errno").ENETUNREACH
    refused = isinstance(error, ConnectionError) or module == "socket"
    return isinstance(error, OSError) and (unreachable or refused) or needs_network(error.__context__)
