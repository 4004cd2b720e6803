"""A cache that forgets old and little-used entries."""

from __future__ import annotations

import functools
import time
from collections import OrderedDict
from typing import Any, Callable, Hashable


class Cache:
    def __init__(self, capacity: int, ttl: float, clock: Callable[[], float] = time.monotonic) -> None:
        if capacity < 1 or ttl <= 0:
            raise ValueError("capacity and ttl must be positive")
        self._capacity, self._ttl, self._clock = capacity, ttl, clock
        self._entries: OrderedDict[Hashable, tuple[Any, float]] = OrderedDict()
        self._stats = {"hits": 0, "misses": 0, "evictions": 0}

    def __contains__(self, key: Hashable) -> bool:
        return key in self._entries and self._clock() < self._entries[key][1]

    def __len__(self) -> int:
        return sum(key in self for key in self._entries)

    def set(self, key: Hashable, value: Any) -> None:
        self._entries.pop(key, None)
        if len(self._entries) == self._capacity:
            self._entries = OrderedDict(item for item in self._entries.items() if item[0] in self)
        if len(self._entries) == self._capacity:
            self._entries.popitem(last=False)
            self._stats["evictions"] += 1
        self._entries[key] = (value, self._clock() + self._ttl)

    def get(self, key: Hashable, default: Any = None) -> Any:
        if key not in self:
            self._stats["misses"] += 1
            return default
        self._stats["hits"] += 1
        self._entries.move_to_end(key)
        return self._entries[key][0]

    def delete(self, key: Hashable) -> bool:
        live = key in self
        self._entries.pop(key, None)
        return live

    def stats(self) -> dict[str, int]:
        return dict(self._stats)


def memoize(cache: Cache) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    def decorate(function: Callable[..., Any]) -> Callable[..., Any]:
        absent = object()

        @functools.wraps(function)
        def wrapper(*args: Any, **kwargs: Any) -> Any:
            key = (function, args, frozenset(kwargs.items()))
            value = cache.get(key, absent)
            if value is absent:
                value = function(*args, **kwargs)
                cache.set(key, value)
            return value

        return wrapper

    return decorate
