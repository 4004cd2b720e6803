"""What the code that awaits.py has rewritten calls, so that host functions fit into asyncio."""

from __future__ import annotations

from . import awaits, functions, line, report, wire
from .shims import Any, Callable, FrameType, suppress

_RESULTS = (type(None), bool, int, float, str, list, dict)  # the types that a host function returns
_ENDED = ("the step has ended", "after its step has ended")  # the ends of the errors of an interrupted step's calls
_TAKERS = ("asyncio.base_events", "asyncio.runners", "asyncio.taskgroups", "asyncio.tasks")


class Adapter:
    def __init__(self, host: functions.Host, limits: dict[str, int]) -> None:
        self.host = host
        # A thread counts as a process and has a stack of 2 MiB. A loop's may take a quarter of either limit.
        self.threads = max(1, min(wire.MAX_CALLS, limits["Processes"] // 4, limits["Memory"] >> 23))

    def prepare(self, loop: Any) -> None:
        """Fit an event loop out. Its own executor has threads for the processors, not for calls that only wait."""
        from concurrent.futures import ThreadPoolExecutor

        loop.set_default_executor(ThreadPoolExecutor(self.threads, "asyncio"))
        loop.set_exception_handler(_log)
        with suppress(AttributeError):  # a loop that is written in C
            loop.time = self.host.clock.now

    def deferred(self, function: Any, *takers: object) -> Any:
        """Return a host function as one that makes a coroutine, unless what takes that is not asyncio's."""
        if not isinstance(function, type(_is_taker)) or not all(map(_is_taker, takers)):
            return function
        spec = self.host.specs.get(function.__name__)
        # A final function must unwind the task that calls it, and nothing runs beside it anyway.
        if not spec or spec["final"] or self.host.installed[spec["name"]] is not function:
            return function
        return lambda *args, **kwargs: self._call(spec["name"], self.host.request(spec, args, kwargs))

    async def _call(self, name: str, request: bytes) -> Any:
        """Send from the loop's thread, which keeps the calls in the order of their tasks."""
        import asyncio

        loop, own = asyncio.get_running_loop(), self.host.line
        answered = asyncio.Event()

        def notify() -> None:
            with suppress(RuntimeError):  # the loop is closed
                loop.call_soon_threadsafe(answered.set)

        call = line.Call(request, notify)
        own.start(call)
        try:
            await answered.wait()
        except asyncio.CancelledError:
            call.wanted = False
            raise
        return self.host.result(name, own, call.answer or b"")

    def awaitable(self, value: Any) -> Any:
        """Let the code await what a host function has already returned."""
        if type(value) not in _RESULTS or type(value) is list and value and hasattr(value[0], "__await__"):
            return value  # a list of awaitables is the code's mistake, and should be reported as one
        return _ready(value)

    def lenient(self, function: Any) -> Any:
        """Return a function of asyncio's as one that also takes the results of host functions."""
        if not _is_taker(function):
            return function

        def taker(*args: Any, **kwargs: Any) -> Any:
            name = function.__name__
            if name == "gather" or not args:
                return function(*map(self.awaitable, args), **kwargs)
            if name in awaits.TAKE_ONE:
                first = self.awaitable(args[0])
                return function(self._main(first) if name == "run" else first, *args[1:], **kwargs)
            items = [self.awaitable(item) for item in args[0]]
            return _wait(function, items, args[1:], kwargs) if name == "wait" else function(items, *args[1:], **kwargs)

        return taker

    async def _main(self, coroutine: Any) -> Any:
        import asyncio

        self.prepare(asyncio.get_running_loop())
        return await coroutine


def loop_at_work(frame: FrameType | None) -> Any:
    """Return the event loop in whose own work frame is, or None if it is in the code's."""
    for caller in report.library_frames(frame):
        if caller.f_code.co_name == "run_forever" and caller.f_globals["__name__"] == "asyncio.base_events":
            return caller.f_locals["self"]
    return None


def _log(loop: Any, context: dict[str, Any]) -> None:
    """Keep quiet about a task that ended with its step, which a later one would otherwise hear of."""
    error = context.get("exception", Exception())
    if isinstance(error, Exception) and not (isinstance(error, functions.ToolError) and str(error).endswith(_ENDED)):
        loop.default_exception_handler(context)


def _is_taker(function: Any) -> bool:
    return getattr(function, "__module__", None) in _TAKERS and function.__name__ in awaits.TAKERS


async def _ready(value: Any) -> Any:
    return value


async def _wait(wait: Callable[..., Any], items: list[Any], args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    """From Python 3.11, asyncio.wait refuses coroutines."""
    import asyncio

    return await wait([asyncio.ensure_future(item) for item in items], *args, **kwargs)
