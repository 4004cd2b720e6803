"""One end of the line between judge and solver: requests, replies, and the objects that cannot be sent as values."""

from __future__ import annotations

import builtins
import json
import sys

from . import values
from .shims import Any, Callable

_CHUNK = 4 << 20  # well within what a host function may be given


class Link:
    """A subclass says what its side does for the other, and how it sees the other's objects."""

    def __init__(self, swap: Callable[[str], str], names: dict[str, Any], step: int) -> None:
        """Swap sends a text and returns the next one. The two sides number their objects in opposite steps."""
        self.swap, self.names, self.step = swap, names, step
        self.objects: dict[int, Any] = {}
        self.numbers: dict[int, int] = {}
        self.classes: dict[str, type] = {}
        self.sending: list[Any] = []
        self.sent: set[int] = set()
        # Whether a list or the like stays one object across calls, as it would in one process.
        self.aliases = True

    def serve(self, verb: str, args: list[Any]) -> Any:
        raise NotImplementedError

    def shared_class(self, name: str) -> type | None:
        """Return this side's version of a class that the task defines. Its instances cross as their fields."""
        return self.classes.get(name)

    def foreign(self, number: int) -> Any:
        """Return the stand-in for an object of the other side."""
        raise NotImplementedError

    def describe(self, error: BaseException) -> str:
        return ""

    def ask(self, verb: str, *args: Any) -> Any:
        """Make a request, and serve those that the other side makes before it replies."""
        return self.conclude(verb, self.exchange(self.encode(verb, *args)))

    def conclude(self, verb: str, message: list[Any]) -> Any:
        while message[0] not in ("return", "raise"):
            message = self.exchange(self.answer(message))
        if message[0] == "raise":
            raise self.rebuild(verb, *message[1:])
        return message[1]

    def answer(self, request: list[Any]) -> str:
        try:
            return self.encode("return", self.serve(request[0], request[1:]))
        except BaseException as error:
            kinds = [kind.__name__ for kind in type(error).__mro__]
            plain = all(type(arg) in (str, int, float) for arg in error.args) and not isinstance(error, OSError)
            return self.encode("raise", kinds, error.args if plain else (str(error),), self.describe(error))

    def rebuild(self, verb: str, kinds: list[str], args: tuple[Any, ...], account: str) -> BaseException:
        """Return the nearest exception that this side knows, unless it could end a loop as if all were well."""
        known = (self.shared_class(name) or getattr(builtins, name, None) for name in kinds)
        kind = next((k for k in known if isinstance(k, type) and issubclass(k, Exception)), RuntimeError)
        if issubclass(kind, StopIteration) and verb != "next":
            kind = RuntimeError
        error = kind.__new__(kind)
        error.args = args
        vars(error)["account"] = str(account)
        return error

    def exchange(self, text: str) -> list[Any]:
        last = max(len(text) - 1, 0) // _CHUNK * _CHUNK
        for start in range(0, last, _CHUNK):
            self.swap("+" + text[start : start + _CHUNK])
        parts = [self.swap("." + text[last:])]
        while parts[-1].startswith("+"):
            parts.append(self.swap(""))
        return self.decode("".join(part[1:] for part in parts))

    def encode(self, *message: Any) -> str:
        """Instances' fields follow the message in a flat list, since a linked list is too deep for recursion."""
        self.sending, self.sent = [], set()
        parts = [values.pack(message, self)]
        for instance in self.sending:  # it grows meanwhile
            parts.append(values.pack((instance, tuple(vars(instance).items())), self))
        return _encode(parts)

    def decode(self, text: str) -> list[Any]:
        message, *instances = _Decoder(object_pairs_hook=lambda pairs: self.unpack(*pairs[0])).decode(text)
        for instance, fields in instances:
            kind = type(instance)
            if self.shared_class(kind.__name__) is not kind:
                raise TypeError("fields for an object that has none")
            vars(instance).clear()
            vars(instance).update({k: v for k, v in fields if not callable(getattr(kind, k, None))})
        return list(message)

    def pack_object(self, value: Any) -> Any:
        kind = type(value)
        shared = self.shared_class(kind.__name__) is not None
        if shared and isinstance(value, getattr(sys.modules.get("enum"), "Enum", ())):
            return {"member": [kind.__name__, vars(value)["_name_"]]}
        if isinstance(value, type) and self.shared_class(value.__name__):
            return {"class": value.__name__}
        plain = values.reduced(value)
        if plain is not value:
            return values.pack_content(plain, self) if type(plain) in (list, dict, set) else values.pack(plain, self)
        if not shared or not hasattr(value, "__dict__"):
            return self.pack_reference(value)
        if id(value) not in self.sent:
            self.sent.add(id(value))
            self.sending.append(value)
        return {"instance": [self.number(value), kind.__name__]}

    def pack_container(self, value: Any) -> Any:
        if id(value) in self.sent:
            return {"reference": self.number(value)}
        self.sent.add(id(value))
        return {"container": [self.number(value), values.pack_content(value, self)]}

    def pack_reference(self, value: Any) -> Any:
        return {"reference": self.number(value)}

    def number(self, value: Any) -> int:
        if id(value) not in self.numbers:
            self.register((len(self.objects) + 1) * self.step, value)
        return self.numbers[id(value)]

    def register(self, number: int, value: Any) -> Any:
        self.objects[number], self.numbers[id(value)] = value, number
        return value

    def unpack(self, tag: str, content: Any) -> Any:
        if tag == "reference":
            return self.objects[content] if content in self.objects else self.register(content, self.foreign(content))
        if tag == "container":
            number, new = content
            if number not in self.objects:
                return self.register(number, new)
            values.refill(self.objects[number], new)
            return self.objects[number]
        if tag == "instance":
            number, name = content
            if number not in self.objects:
                self.register(number, object.__new__(self.known(name)))
            return self.objects[number]
        if tag == "member":
            return self.known(content[0])[content[1]]
        if tag == "class":
            return self.known(content)
        return values.unpack(tag, content)

    def known(self, name: str) -> Any:
        kind = self.shared_class(name)
        if kind is None:
            raise TypeError(f"the task has no class {name}")
        return kind


# Bound here, since the code on either side may patch the json module.
_encode = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode
_Decoder = json.JSONDecoder
