import asyncio

from sayso.infra.batching import Batcher


async def test_what_arrives_during_a_batch_shares_the_next():
    batches, under_way, go_on = [], asyncio.Event(), asyncio.Event()

    async def double(numbers):
        batches.append(numbers)
        under_way.set()
        await go_on.wait()
        return [number * 2 for number in numbers]

    batcher = Batcher(double, linger_seconds=0.01)
    first = batcher.submit(1)
    await under_way.wait()
    later = [batcher.submit(number) for number in (2, 3)]
    go_on.set()
    assert await asyncio.gather(first, *later) == [2, 4, 6]
    assert batches == [[1], [2, 3]]


async def test_a_failed_batch_fails_its_own_items_and_no_later_one():
    async def invert(numbers):
        return [1 / number for number in numbers]

    batcher = Batcher(invert)
    failed = await asyncio.gather(batcher.submit(0), batcher.submit(1), return_exceptions=True)
    assert [type(result) for result in failed] == [ZeroDivisionError] * 2
    assert await batcher.submit(2) == 0.5
