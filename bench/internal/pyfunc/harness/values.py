"""Plain values as JSON.

A value is sent as what it holds and rebuilt from the receiver's own types. A subclass arrives as its base, so its
methods, such as a generous __eq__, stay behind.
"""

from __future__ import annotations

import collections
import sys

from .shims import Any, Callable, Iterable, Link

TYPES: tuple[Any, ...] = (
    bool,
    int,
    float,
    complex,
    str,
    bytes,
    bytearray,
    list,
    tuple,
    set,
    frozenset,
    dict,
    type(None),
)

_NATIVE = {type(None), bool, float, str}
_MUTABLE = (list, dict, set, bytearray, collections.deque)
# Python writes long integers in decimal slowly, or not at all.
_BIG = 1 << 1024

# For each type of a library: its module, and the arguments of its constructor.
_LIBRARY: dict[str, tuple[str, Callable[[Any], Any]]] = {
    "complex": ("builtins", lambda v: [v.real, v.imag]),
    "range": ("builtins", lambda v: [v.start, v.stop, v.step]),
    "Counter": ("collections", lambda v: [dict(v)]),
    "OrderedDict": ("collections", lambda v: [dict(v)]),
    "defaultdict": ("collections", lambda v: [v.default_factory, dict(v)]),
    "deque": ("collections", lambda v: [list(v), v.maxlen]),
    "array": ("array", lambda v: [v.typecode, list(v)]),
    "Decimal": ("decimal", lambda v: [str(v)]),
    "Fraction": ("fractions", lambda v: [v.numerator, v.denominator]),
    "datetime": ("datetime", lambda v: [*v.timetuple()[:6], v.microsecond, v.tzinfo and _zone(v)]),
    "date": ("datetime", lambda v: [v.year, v.month, v.day]),
    "time": ("datetime", lambda v: [v.hour, v.minute, v.second, v.microsecond, v.tzinfo and _zone(v)]),
    "timedelta": ("datetime", lambda v: [v.days, v.seconds, v.microseconds]),
    "Path": ("pathlib", lambda v: [str(v)]),
    "PurePosixPath": ("pathlib", lambda v: [str(v)]),
    "UUID": ("uuid", lambda v: [v.hex]),
    "timezone": ("datetime", lambda v: [v.utcoffset(None)]),
}
_BUILD: dict[str, Callable[[Any], Any]] = {
    "int": lambda text: int(text, 16),
    "tuple": tuple,
    "set": set,
    "frozenset": frozenset,
    "dict": lambda parts: dict(zip(*parts)),
    "bytes": bytes.fromhex,
    "bytearray": bytearray.fromhex,
    "dict_keys": lambda keys: dict.fromkeys(keys).keys(),
    "dict_items": lambda items: dict(items).items(),
    "namedtuple": lambda parts: collections.namedtuple(parts[0], parts[1], rename=True)(*parts[2]),
    "numpy": lambda parts: __import__("numpy").array(parts[1], str(parts[0])),
    "type": TYPES.__getitem__,
}


def pack(value: Any, link: Link) -> Any:
    """Return value in the types of JSON, where an object is a tag with its content."""
    kind = type(value)
    if kind in _NATIVE:
        return value
    if kind is int:
        return value if -_BIG < value < _BIG else {"int": hex(value)}
    if link.aliases and (isinstance(value, _MUTABLE) or _is(value, "numpy", "ndarray")):
        return link.pack_container(value)
    return pack_content(value, link)


def pack_content(value: Any, link: Link) -> Any:
    kind = type(value)
    if kind is list:
        return _each(value, link)
    if kind in (tuple, set, frozenset) or kind.__name__ in ("dict_keys", "dict_items"):
        return {kind.__name__: _each(value, link)}
    if kind is dict:
        return {"dict": [_each(value, link), _each(value.values(), link)]}
    if kind in (bytes, bytearray):
        return {kind.__name__: value.hex()}
    if kind is type and value in TYPES:
        return {"type": TYPES.index(value)}
    if _is(value, "numpy", "ndarray"):
        return {"numpy": [str(value.dtype), pack(value.tolist(), link)]}
    if _is(value, "numpy", "generic"):  # a narrow float would round whatever it is compared with
        return pack(value.item(), link)
    for name, (module, arguments) in _LIBRARY.items():
        if _is(value, module, name):
            return {name: _each(arguments(value), link)}
    if isinstance(value, tuple) and hasattr(kind, "_fields"):
        return {"namedtuple": [kind.__name__, list(kind._fields), _each(value, link)]}
    return link.pack_object(value)


def refill(old: Any, new: Any) -> None:
    """Give a container the content that its twin on the other side has. A test may be iterating over it."""
    if not isinstance(old, type(new)):
        raise TypeError("a container changed its type")
    if isinstance(old, (list, bytearray)) or _is(old, "numpy", "ndarray"):
        old[:] = new
    elif isinstance(old, dict):
        if list(old) != list(new):
            old.clear()
        for key, value in new.items():
            old[key] = value
    elif old != new:
        old.clear()
        (old.update if isinstance(old, set) else old.extend)(new)


def reduced(value: Any) -> Any:
    """Return an instance of a plain type's subclass as that type, and anything else as it is."""
    for base in TYPES:
        if isinstance(value, base):
            return str.__str__(value) if base is str else base(value)
    if isinstance(value, (collections.UserList, collections.UserString)):
        return value.data
    return dict(value) if isinstance(value, (collections.UserDict, collections.ChainMap, type(vars(int)))) else value


def unpack(tag: str, content: Any) -> Any:
    if tag in _LIBRARY:
        return getattr(__import__(_LIBRARY[tag][0]), tag)(*content)
    return _BUILD[tag](content)


def digest(value: Any, salt: bytes) -> str:
    """Return a text that only one who has this very sequence can give, or "" if it is no sequence of plain values."""
    import hashlib
    import marshal

    total = hashlib.sha256(salt)
    try:
        for start in range(0, len(value), 1000):
            total.update(marshal.dumps(value[start : start + 1000], 2))  # later versions tell shared items apart
    except Exception:
        return ""
    return total.hexdigest() if type(value) in TYPES else ""


def _each(values: Iterable[Any], link: Link) -> list[Any]:
    kinds = set(map(type, values))
    if kinds <= _NATIVE or kinds == {int} and -_BIG < min(values) and max(values) < _BIG:
        return list(values)  # some results have millions of items
    return [pack(value, link) for value in values]


def _is(value: object, module: str, name: str) -> bool:
    kind = getattr(sys.modules.get(module), name, None)
    return isinstance(kind, type) and isinstance(value, kind)


def _zone(moment: Any) -> Any:
    return sys.modules["datetime"].timezone(moment.utcoffset())
