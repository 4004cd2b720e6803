import asyncio

import pytest
from pipeline import DROP, Stage, run


async def turns(n):
    """Lets other tasks run, without depending on the clock."""
    for _ in range(n):
        await asyncio.sleep(0)


async def same(item):
    return item


async def forever(_):
    await asyncio.Event().wait()


def finish(coroutine):
    async def main():
        result = await coroutine
        assert asyncio.all_tasks() == {asyncio.current_task()}
        return result

    return asyncio.run(main())


def test_order_and_workers():
    active, peak = set(), []

    async def slow(n):
        active.add(n)
        peak.append(len(active))
        await turns(400 - 40 * n)
        active.remove(n)
        return n * n

    result = finish(run(range(8), [Stage("slow", slow, workers=3), Stage("same", same)]))
    assert (result.outputs, result.failures, max(peak)) == ([n * n for n in range(8)], [], 3)


def test_async_source_drop_and_none():
    async def source():
        for item in (1, None, 2, 3):
            yield item

    async def no_two(item):
        return DROP if item == 2 else item

    assert finish(run(source(), [Stage("filter", no_two), Stage("same", same)])).outputs == [1, None, 3]
    assert finish(run("ab", [])).outputs == ["a", "b"]
    assert finish(run([], [Stage("same", same)])).outputs == []


def test_retries():
    calls = []

    async def flaky(n):
        calls.append(n)
        if calls.count(n) <= n:
            raise KeyError(calls.count(n))
        return n

    result = finish(run([5, 2, 0, 3], [Stage("same", same), Stage("flaky", flaky, workers=2, retries=2)]))
    assert result.outputs == [2, 0]
    failures = [(f.index, f.stage, f.error.args, f.attempts) for f in result.failures]
    assert failures == [(0, "flaky", (3,), 3), (3, "flaky", (3,), 3)]


def test_timeout():
    (failure,) = finish(run([1], [Stage("stuck", forever, retries=1, timeout=0.01)])).failures
    assert isinstance(failure.error, asyncio.TimeoutError) and failure.attempts == 2


def test_backpressure_overlap_and_cancellation():
    taken, begun = [], []

    def source():
        for n in range(1000):
            taken.append(n)
            yield n

    async def stuck(n):
        begun.append(n)
        await forever(n)

    async def main():
        task = asyncio.ensure_future(run(source(), [Stage("same", same), Stage("stuck", stuck, retries=3)], buffer=2))
        await turns(500)
        task.cancel()
        with pytest.raises(asyncio.CancelledError):
            await task

    finish(main())
    assert begun == [0] and len(taken) <= 7


def test_source_raises():
    def source():
        yield 1
        raise OSError("gone")

    async def main():
        with pytest.raises(OSError, match="gone"):
            await run(source(), [Stage("same", same)])

    finish(main())


@pytest.mark.parametrize("options", [{"workers": 0}, {"retries": -1}])
def test_bad_stage(options):
    with pytest.raises(ValueError):
        Stage("bad", same, **options)
