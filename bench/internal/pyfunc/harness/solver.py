"""The solution's side. Nothing here is trusted, since the solution can change all of it."""

from __future__ import annotations

import io
import marshal
import operator
import signal
import sys

from . import link, source, values
from .shims import Any, Callable

_VERBS: dict[str, Callable[..., Any]] = {
    "getattr": getattr,
    "setattr": setattr,
    "getitem": operator.getitem,
    "setitem": operator.setitem,
    "isinstance": lambda kind, value: isinstance(value, kind),
    "fields": lambda value: [type(value), dict(getattr(value, "__dict__", {}))],
    **{f.__name__: f for f in (bool, len, iter, next, str, repr)},
}

_HURRY = 0.2  # seconds of processor time


class TooSlow(BaseException):
    """A call has used up its processor time."""


class Solver(link.Link):
    def __init__(self, swap: Callable[[str], str]) -> None:
        super().__init__(swap, source.new_module("solution"), -1)
        self.lines: list[str] = []
        self.result: Any = None

    def serve(self, verb: str, args: list[Any]) -> Any:
        return (_VERBS.get(verb) or getattr(self, verb))(*args)

    def load(self, before: str, solution: str, code: bytes, classes: list[str], names: list[str], aliases: bool) -> Any:
        """Run the solution and the setup's compiled code, and return those of names that they define."""
        self.aliases = aliases
        self.lines = solution.split("\n")
        exec(source.load("<imports>", before), self.names)
        exec(source.load("<solution>", solution), self.names)
        exec(marshal.loads(code), self.names)
        for name in classes:  # one that a test defines has only its fields here
            kind = self.names.get(name)
            self.classes[name] = kind if isinstance(kind, type) else type(name, (), {})
        return {name: self.names[name] for name in names if name in self.names}

    def hurry(self, load: tuple[Any, ...], name: str, calls: list[tuple[Any, ...]]) -> list[Any]:
        """Return what load does, and after it the replies to the first calls of the function name.

        If this process ends meanwhile, nobody knows how far it came, and the host has the job done again call by call.
        So that a slow solution does not use up its time twice, the timer's signal ends it soon. It also ends if the
        haste may have shown: the stack is deeper here, and the solution could take that signal for its own.
        """
        signal.setitimer(signal.ITIMER_PROF, _HURRY)
        replies: list[str] = []
        try:
            found = self.load(*load)
            for args in calls if name in found else []:
                replies.append(self.answer(["call", found[name], args, {}, False]))
                if '{"reference":' in replies[-1]:  # the test may use that object before the next call
                    break
            return [found, *replies]
        finally:
            signal.setitimer(signal.ITIMER_PROF, 0)
            too_deep = sys.exc_info()[0] is RecursionError or any('"RecursionError"' in reply for reply in replies)
            if too_deep or signal.getsignal(signal.SIGPROF) != signal.SIG_DFL:
                signal.raise_signal(signal.SIGKILL)

    def call(self, function: Any, args: tuple[Any, ...], keywords: dict[str, Any], capture: bool) -> Any:
        """Return the result and what was printed, with the arguments, so that changes to them go back."""
        stdout, printed = sys.stdout, io.StringIO()
        sys.stdout = printed if capture else stdout
        try:
            return function(*args, **keywords), printed.getvalue(), args, tuple(keywords.values())
        finally:
            sys.stdout = stdout

    def time(self, function: Any, args: list[Any], seconds: float) -> Any:
        """Call within so much processor time, so that a busy machine changes no verdict."""

        def stop(*_: object) -> None:
            raise TooSlow(f"the call took more than {seconds:.1f} s")

        signal.signal(signal.SIGPROF, stop)
        signal.setitimer(signal.ITIMER_PROF, seconds)
        try:
            return function(*args)
        finally:
            signal.setitimer(signal.ITIMER_PROF, 0)

    def digest(self, function: Any, args: list[Any], seconds: float, salt: bytes) -> str:
        """Call, and keep the result until it is taken."""
        self.result = None
        self.result = self.time(function, args, seconds)
        return values.digest(self.result, salt)

    def take(self) -> Any:
        return self.result

    def foreign(self, number: int) -> Any:
        def callback(*args: Any, **keywords: Any) -> Any:
            return self.ask("call", callback, args, keywords)

        return callback

    def unpack(self, tag: str, content: Any) -> Any:
        if tag == "iterator":
            return self.register(content, iter(lambda: self.ask("next", self.objects[content]), object()))
        if tag == "pickle":
            return self.register(content[0], __import__("pickle").loads(bytes.fromhex(content[1])))
        return super().unpack(tag, content)

    def describe(self, error: BaseException) -> str:
        trace, where = error.__traceback__, ""
        while trace:
            if trace.tb_frame.f_code.co_filename == "<solution>":
                number = trace.tb_lineno
                where = f" (line {number}: {''.join(self.lines[number - 1 : number]).strip()})"
            trace = trace.tb_next
        return source.headline(error) + where[:200]


def main(swap: Callable[[str], str], ended: type[Exception]) -> None:
    """Serve the judge until swap raises ended. To let that through would cost the wording of a traceback."""
    solver, reply = Solver(swap), ""
    try:
        while True:
            reply = solver.answer(solver.exchange(reply))
    except ended:
        pass
