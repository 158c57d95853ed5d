"""Trimming bounds a stream, and never takes a message that a service has yet to finish with."""

import asyncio

import nats
import pytest

from sayso.infra.bus import topology
from sayso.infra.bus.trimming import trim
from sayso.infra.runtime.connections import NatsSettings
from sayso.model.formats import utc_now
from tests.harness.servers import NatsServer

READERS = BUSY, OTHER, IDLE = topology.PARTITIONS[:3]
STREAM = topology.COMMANDS
UNBOUNDED = 2**40


@pytest.fixture
async def jetstream(tmp_path):
    server = NatsServer(tmp_path)
    try:
        async with await nats.connect(server.start().wait().url) as connection:
            jetstream = connection.jetstream(timeout=20)
            await topology.provision(jetstream, READERS, NatsSettings([], ack_seconds=60))
            yield jetstream
    finally:
        server.kill()


async def send(jetstream, reader, count, *, handled):
    for _ in range(count):
        await jetstream.publish(reader.subject, b"x" * 1000)
    if handled:
        for _ in range(count):
            await (await take(jetstream, reader)).ack_sync(20)
        while (await jetstream.consumer_info(STREAM, reader.name)).num_ack_pending:  # noqa: ASYNC110
            await asyncio.sleep(0.01)


async def take(jetstream, reader):
    subscription = await jetstream.pull_subscribe_bind(reader.name, STREAM)
    return (await subscription.fetch(1, timeout=20))[0]


async def held(jetstream):
    state = (await jetstream.stream_info(STREAM)).state
    return list(range(state.first_seq, state.last_seq + 1))


async def test_the_oldest_handled_messages_go_when_the_stream_is_over_its_size(jetstream):
    await send(jetstream, BUSY, 20, handled=True)
    await trim(jetstream, STREAM, READERS, UNBOUNDED, None)
    assert len(await held(jetstream)) == 20
    await trim(jetstream, STREAM, READERS, 5500, None)
    assert await held(jetstream) == [16, 17, 18, 19, 20]


async def test_handled_messages_go_when_they_are_older_than_the_cutoff(jetstream):
    start = utc_now()
    await send(jetstream, BUSY, 3, handled=True)
    middle = utc_now()
    await send(jetstream, OTHER, 2, handled=True)
    for cutoff, kept in [(start, [1, 2, 3, 4, 5]), (middle, [4, 5]), (utc_now(), [])]:
        await trim(jetstream, STREAM, READERS, UNBOUNDED, cutoff)
        assert await held(jetstream) == kept


@pytest.mark.parametrize("handled_before", [0, 4])
@pytest.mark.parametrize("in_hand", [False, True], ids=["queued", "in hand"])
async def test_a_message_that_is_not_yet_handled_outlives_both_bounds(jetstream, in_hand, handled_before):
    await send(jetstream, OTHER, handled_before, handled=True)
    await send(jetstream, OTHER, 1, handled=False)
    taken = await take(jetstream, OTHER) if in_hand else None
    await send(jetstream, BUSY, 5, handled=True)

    await trim(jetstream, STREAM, READERS, 1, utc_now())
    assert (await held(jetstream))[0] == handled_before + 1
    if taken:
        await taken.nak()
    delivered = await take(jetstream, OTHER)
    assert delivered.metadata.sequence.stream == handled_before + 1
