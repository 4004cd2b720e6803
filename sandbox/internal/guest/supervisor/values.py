"""Python values as JSON. Libraries' types are recognised without importing the libraries."""

from __future__ import annotations

import json
import os
import sys

from .shims import Any

quote = json.JSONEncoder().encode  # bound here, since the code may patch the json module

_MAX_DEPTH = 100
_MAX_ITEMS = 1 << 22
_NOT_FINITE = {"nan": "null", "snan": "null", "inf": '"Infinity"', "-inf": '"-Infinity"'}


def dumps(value: object) -> bytes:
    """The json module will not do: it writes a bare NaN, refuses most keys, and cannot keep a Decimal's digits."""
    return _encode(value, 0).encode()


def _encode(value: Any, depth: int) -> str:
    if depth > _MAX_DEPTH:
        raise ValueError("the value contains itself or is nested too deeply to leave the sandbox")
    if isinstance(value, str):
        return quote(value)
    if value is None:
        return "null"
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, int):
        return int.__repr__(value)  # a subclass, such as an IntEnum, has a repr that is no number
    if isinstance(value, float):
        text = float.__repr__(value)
        return _NOT_FINITE.get(text, text)
    if isinstance(value, dict):
        return "{" + ",".join([_key(k, depth + 1) + ":" + _encode(v, depth + 1) for k, v in value.items()]) + "}"
    if isinstance(value, (list, tuple)):
        return "[" + ",".join([_encode(item, depth + 1) for item in value]) + "]"
    if _is(value, "decimal", "Decimal"):
        return str(value) if value.is_finite() else _encode(None if value.is_nan() else float(value), depth)
    return _encode(_simplify(value), depth + 1)


def _key(key: object, depth: int) -> str:
    text = _encode(key, depth)
    return text if text.startswith('"') else quote(text)


def _is(value: object, module: str, name: str) -> bool:
    """If a module has not been imported, no value is of its type."""
    kind = getattr(sys.modules.get(module), name, None)
    return isinstance(kind, type) and isinstance(value, kind)


def _simplify(value: Any) -> object:
    """Return a value that is a step nearer to JSON.

    The order counts: NaT has isoformat, and a DataFrame and a Series have keys. Attributes are looked up on the type,
    since some objects answer to any name.
    """
    kind = type(value)
    if isinstance(value, (bytes, bytearray, memoryview)):
        import binascii

        return binascii.b2a_base64(bytes(value), newline=False).decode()
    if isinstance(value, (set, frozenset)):
        try:
            return sorted(value)
        except TypeError:
            return sorted(value, key=repr)
    if kind.__name__ in ("NAType", "NaTType"):
        return None
    if _is(value, "enum", "Enum"):
        return value.value
    if _is(value, "datetime", "timedelta"):
        return value.total_seconds()
    if hasattr(kind, "isoformat"):
        return value.isoformat()
    if hasattr(kind, "__fspath__"):
        return os.fsdecode(value)
    if hasattr(kind, "__dataclass_fields__"):
        return {f.name: getattr(value, f.name) for f in sys.modules["dataclasses"].fields(value)}
    if hasattr(kind, "model_dump"):
        return value.model_dump()
    if _is(value, "pandas", "DataFrame"):
        return value.to_dict("records")
    if _is(value, "numpy", "generic") or _is(value, "numpy", "ndarray"):
        return _from_numpy(value)
    if hasattr(kind, "keys") and hasattr(kind, "items"):
        return dict(value.items())
    if hasattr(kind, "tolist"):
        return value.tolist()
    if isinstance(value, complex) or _is(value, "fractions", "Fraction") or _is(value, "uuid", "UUID"):
        return str(value)
    if hasattr(kind, "__iter__"):
        return _items(value)
    raise TypeError(f"a value of type {kind.__name__} cannot leave the sandbox: pass text, numbers, lists or dicts")


def _from_numpy(value: Any) -> object:
    if value.dtype.kind in "Mm":  # at nanoseconds, tolist gives bare integers
        if value.dtype.name.endswith(("[ns]", "[ps]")):
            value = value.astype(value.dtype.name[:-4] + "[us]")
    elif value.dtype.kind == "f":
        value = value.astype(float)
    return value.tolist()


def _items(iterable: Any) -> list[object]:
    items = [item for _, item in zip(range(_MAX_ITEMS + 1), iterable)]  # it may never end
    if len(items) > _MAX_ITEMS:
        raise ValueError("the value has too many items to leave the sandbox")
    return items
