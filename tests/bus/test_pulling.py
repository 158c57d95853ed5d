"""What a puller does when the client misbehaves. `tests/faults` has it on a real server."""

import asyncio
import contextlib
from unittest.mock import AsyncMock

from sayso.errors import UnavailableError
from sayso.infra.bus.delivery import Deliveries
from sayso.infra.bus.pulling import Puller


async def test_it_outlives_a_fetch_that_fails_and_takes_no_more_than_it_has_room_for():
    messages, started = [AsyncMock(), AsyncMock(), AsyncMock()], asyncio.Queue()
    fetch = AsyncMock(side_effect=[UnavailableError("away"), ValueError("a bug"), None, *messages])
    go_on, deliveries = asyncio.Semaphore(0), Deliveries(AsyncMock())

    async def handle(message):
        started.put_nowait(message)
        await go_on.acquire()

    puller = Puller(fetch, handle, deliveries, room=2)
    puller.start()
    assert [await started.get(), await started.get()] == messages[:2]
    assert fetch.await_count == 5
    go_on.release()
    assert await started.get() is messages[2]
    puller.stop()
    await deliveries.finish(0)


async def test_a_message_that_comes_as_it_stops_is_given_back():
    message, handle, fetching, given_back = AsyncMock(), AsyncMock(), asyncio.Event(), asyncio.Event()
    message.nak.side_effect = lambda delay: given_back.set()

    async def fetch():
        fetching.set()
        with contextlib.suppress(asyncio.CancelledError):
            await asyncio.Future()
        return message

    puller = Puller(fetch, handle, Deliveries(AsyncMock()), room=2)
    puller.start()
    await fetching.wait()
    puller.stop()
    await given_back.wait()
    handle.assert_not_called()
