"""The solution, as the tests see it from the judge's side."""

from __future__ import annotations

import sys

from . import link, plain
from .shims import Any, Callable

TASK = "task"  # the module of the task's own code
# The methods by which a test asks a plain value whether it is right.
_QUESTIONS = {
    *"startswith endswith count index find rfind rindex".split(),
    *(n for n in dir(str) + dir(set) if n[:2] == "is"),
}


class Solution(link.Link):
    def __init__(self, swap: Callable[[str], str], names: dict[str, Any], claim: Callable[[], None]) -> None:
        super().__init__(swap, names, 1)
        self.claim = claim
        self.stdout = sys.stdout
        # Whether the task expects objects of the solution's own classes, and so their methods.
        self.has_objects = False
        # Why a reply was unreadable. It outlasts a test that catches every exception.
        self.garbled = ""
        # The reply to the next call, if that was made ahead.
        self.reply: str | None = None

    def call(self, function: Remote, args: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
        reply, self.reply = self.reply, None
        if reply is None:
            result, printed, *_ = self.ask("call", function, args, keywords, sys.stdout is not self.stdout)
        else:
            result, printed, *_ = self.conclude("call", self.decode(reply))
        print(end=printed)
        return result

    def serve(self, verb: str, args: list[Any]) -> Any:
        """Only a function or an iterator that a test passed can be used, since any attribute leads to the tests."""
        if self.numbers.get(id(args[0]), 0) > 0:
            if verb == "call":
                return args[0](*args[1], **args[2])
            if verb == "next":
                return next(args[0])
        raise TypeError("the tests did not pass this to the solution")

    def decode(self, text: str) -> list[Any]:
        try:
            return super().decode(text)
        except Exception as error:
            self.garbled = f"the result cannot be read: {type(error).__name__}: {error}"
            raise ValueError(self.garbled) from None

    def unpack(self, tag: str, content: Any) -> Any:
        if tag not in plain.TAGS:
            self.claim()
        return super().unpack(tag, content)

    def shared_class(self, name: str) -> type | None:
        kind = self.classes.get(name) or self.names.get(name)
        return kind if isinstance(kind, type) and kind.__module__ == TASK else None

    def foreign(self, number: int) -> Any:
        if number >= 0:
            raise ValueError("no such object")
        return Remote(self)

    def pack_object(self, value: Any) -> Any:
        if type(value).__module__ == TASK:
            self.classes[type(value).__name__] = type(value)  # it may be local to a test
        return super().pack_object(value)

    def pack_reference(self, value: Any) -> Any:
        if id(value) in self.numbers:
            return super().pack_reference(value)
        if hasattr(type(value), "__next__") and not hasattr(value, "read"):
            return {"iterator": self.number(value)}
        is_builtin = isinstance(getattr(value, "__self__", None), type(sys))  # such a function is bound to its module
        if is_builtin or getattr(value, "__module__", "") != TASK and not hasattr(value, "__self__"):
            pickled = __import__("pickle").dumps(value)  # only ever in this direction
            return {"pickle": [self.number(value), pickled.hex()]}
        return super().pack_reference(value)


class Remote:
    """An object that stays in the solution's process.

    A test can use it, but never asks it to compare, add or contain: it would learn the expected value, and agree.
    """

    __slots__ = ("__solution",)
    __solution: Solution

    def __init__(self, solution: Solution) -> None:
        object.__setattr__(self, "_Remote__solution", solution)

    def __call__(self, /, *args: Any, **keywords: Any) -> Any:
        return self.__solution.call(self, args, keywords)

    def __getattr__(self, name: str) -> Any:
        # An imitation of a plain value could say yes to startswith or issubset.
        imitates = not self.__solution.has_objects and name in _QUESTIONS
        if imitates or name.startswith("__") and name not in ("__name__", "__doc__"):
            raise AttributeError(f"{self!r} has no attribute {name!r} that a test can use")
        return self.__solution.ask("getattr", self, name)

    def __eq__(self, other: object) -> bool:
        if self is other or not isinstance(other, Remote):
            return self is other
        mine, theirs = self.__solution.ask("fields", self), self.__solution.ask("fields", other)
        return bool(mine[1]) and mine[0] is theirs[0] and bool(mine[1] == theirs[1])

    def __hash__(self) -> int:
        return 0


def _forward(method: str, verb: str) -> None:
    setattr(Remote, method, lambda self, *args: self._Remote__solution.ask(verb, self, *args))


for _verb in "setattr getitem setitem bool len iter next str repr".split():
    _forward(f"__{_verb}__", _verb)
_forward("__instancecheck__", "isinstance")
