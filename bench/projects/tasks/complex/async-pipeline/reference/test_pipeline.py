import asyncio

from pipeline import Stage, run


def test_failure_is_set_aside():
    async def invert(n):
        return 1 / n

    result = asyncio.run(run([1, 0, 2], [Stage("invert", invert, retries=1)]))
    assert (result.outputs, result.failures[0].index) == ([1, 0.5], 1)
