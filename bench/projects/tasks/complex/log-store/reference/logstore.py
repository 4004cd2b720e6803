"""A key-value store in a log. Each line is a checksum and the changes of one transaction."""

from __future__ import annotations

import json
import os
import zlib
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Iterator, Mapping


class CorruptLog(Exception):
    """A record does not match its checksum."""


def encode(changes: Mapping[str, str | None]) -> bytes:
    body = json.dumps(changes).encode()
    return b"%08x %s\n" % (zlib.crc32(body), body)


def append(path: Path, data: bytes, mode: str = "ab") -> None:
    with open(path, mode) as file:
        file.write(data)
        file.flush()
        os.fsync(file.fileno())


class Store:
    def __init__(self, path: str) -> None:
        self._path = Path(path)
        self._data: dict[str, str | None] = {}  # JSON text, or None once deleted
        self._pending: dict[str, str | None] | None = None
        self._path.touch()
        *lines, torn = self._path.read_bytes().split(b"\n")
        for line in lines:
            if line[:9] != b"%08x " % zlib.crc32(line[9:]):
                raise CorruptLog(path)
            self._data.update(json.loads(line[9:]))
        if torn:
            os.truncate(path, self._path.stat().st_size - len(torn))

    def __enter__(self) -> Store:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """No file stays open between changes."""

    def put(self, key: str, value: Any) -> None:
        if not isinstance(key, str):
            raise TypeError("a key must be a string")
        self._change(key, json.dumps(value))

    def get(self, key: str, default: Any = None) -> Any:
        text = self._text(key)
        return default if text is None else json.loads(text)

    def delete(self, key: str) -> bool:
        if self._text(key) is None:
            return False
        self._change(key, None)
        return True

    def keys(self, prefix: str = "") -> list[str]:
        known = {*self._data, *(self._pending or ())}
        return sorted(key for key in known if key.startswith(prefix) and self._text(key))

    @contextmanager
    def transaction(self) -> Iterator[None]:
        if self._pending is not None:
            raise RuntimeError("transactions do not nest")
        self._pending = {}
        try:
            yield
            self._commit(self._pending)
        finally:
            self._pending = None

    def compact(self) -> None:
        self._data = {key: text for key, text in self._data.items() if text}
        draft = self._path.with_name(self._path.name + ".new")
        append(draft, encode(self._data), "wb")
        draft.replace(self._path)

    def _text(self, key: str) -> str | None:
        if not isinstance(key, str):
            raise TypeError("a key must be a string")
        return (self._pending or {}).get(key, self._data.get(key))

    def _change(self, key: str, text: str | None) -> None:
        if self._pending is None:
            self._commit({key: text})
        else:
            self._pending[key] = text

    def _commit(self, changes: Mapping[str, str | None]) -> None:
        append(self._path, encode(changes))
        self._data.update(changes)
