"""Passes items through concurrent stages."""

from __future__ import annotations

import asyncio
from dataclasses import dataclass
from typing import Any, AsyncIterable, AsyncIterator, Awaitable, Callable, Iterable, Sequence

DROP = object()


@dataclass(frozen=True)
class Stage:
    name: str
    func: Callable[[Any], Awaitable[Any]]
    workers: int = 1
    retries: int = 0
    timeout: float | None = None

    def __post_init__(self) -> None:
        if self.workers < 1 or self.retries < 0:
            raise ValueError("a stage needs a worker, and retries cannot be negative")


@dataclass(frozen=True)
class Failure:
    index: int
    stage: str
    error: Exception
    attempts: int


@dataclass(frozen=True)
class Result:
    outputs: list[Any]
    failures: list[Failure]


async def read(source: Iterable[Any] | AsyncIterable[Any]) -> AsyncIterator[Any]:
    if isinstance(source, AsyncIterable):
        async for item in source:
            yield item
    else:
        for item in source:
            yield item


async def call(stage: Stage, item: Any) -> Any:
    for _ in range(stage.retries):
        try:
            return await asyncio.wait_for(stage.func(item), stage.timeout)
        except Exception:
            continue
    return await asyncio.wait_for(stage.func(item), stage.timeout)


async def run(source: Iterable[Any] | AsyncIterable[Any], stages: Sequence[Stage], buffer: int = 1) -> Result:
    queues: list[asyncio.Queue[tuple[int, Any]]] = [asyncio.Queue(buffer) for _ in stages]
    outputs: dict[int, Any] = {}
    failures: list[Failure] = []

    async def hand(position: int, index: int, item: Any) -> None:
        if position == len(stages):
            outputs[index] = item
        else:
            await queues[position].put((index, item))

    async def work(position: int, stage: Stage) -> None:
        while True:
            index, item = await queues[position].get()
            try:
                item = await call(stage, item)
            except Exception as error:
                failures.append(Failure(index, stage.name, error, stage.retries + 1))
            else:
                if item is not DROP:
                    await hand(position + 1, index, item)
            queues[position].task_done()

    workers = [asyncio.create_task(work(i, stage)) for i, stage in enumerate(stages) for _ in range(stage.workers)]
    try:
        count = 0
        async for item in read(source):
            await hand(0, count, item)
            count += 1
        for queue in queues:
            await queue.join()
    finally:
        for worker in workers:
            worker.cancel()
        await asyncio.gather(*workers, return_exceptions=True)
    return Result([outputs[index] for index in sorted(outputs)], sorted(failures, key=lambda f: f.index))
