"""Batched writes on a real server: as one `bulkWrite`, and as a server before 8.0 takes them."""

import asyncio
import uuid
from urllib.parse import urlsplit

import pytest

from sayso.errors import UnavailableError
from sayso.infra.store.mongo import Database


@pytest.fixture(params=["as it is", "without bulkWrite"])
def database(request, mongo_url):
    database = Database(urlsplit(mongo_url)._replace(path=f"/writes_{uuid.uuid4().hex}").geturl(), 30)
    if request.param == "without bulkWrite":
        alter_commands(database, lambda command: {"noSuchCommand": 1} if "bulkWrite" in command else command)
    yield database
    database.close()


def alter_commands(database, alter):
    run = database._writer._run
    database._writer._run = lambda name, command: run(name, alter(command))


async def test_each_write_of_a_batch_learns_its_own_result(database):
    mugs, pots = database.collection("mugs"), database.collection("pots")
    await asyncio.gather(mugs.insert({"_id": "a", "n": 1}), pots.insert({"_id": "b", "n": 1}))
    results = await asyncio.gather(
        pots.insert({"_id": "a", "n": 2}),
        mugs.insert({"_id": "a", "n": 2}),
        pots.put({"_id": "b", "n": 2}, {"n": 1}),
        mugs.put({"_id": "c", "n": 2}, {"n": 1}),
        pots.put({"_id": "b", "n": 3}, {"n": 1}),
        mugs.update({"_id": "absent"}, {"$set": {"n": 2}}),
    )
    assert results == [True, False, True, True, False, None]
    assert [found async for found in mugs.scan({})] == [{"_id": "a", "n": 1}, {"_id": "c", "n": 2}]
    assert [found async for found in pots.scan({})] == [{"_id": "a", "n": 2}, {"_id": "b", "n": 2}]


async def test_a_batch_in_which_hundreds_collide_names_them_all(database):
    mugs = database.collection("mugs")
    await asyncio.gather(*(mugs.insert({"_id": str(n)}) for n in range(0, 900, 2)))
    results = await asyncio.gather(*(mugs.insert({"_id": str(n)}) for n in range(900)))
    assert results == [False, True] * 450


async def test_a_batch_larger_than_a_command_is_split(database):
    mugs, text = database.collection("mugs"), "x" * 6_000_000
    results = await asyncio.gather(*(mugs.insert({"_id": name, "text": text}) for name in "abcdefgha"))
    assert results == [True] * 8 + [False]
    assert await mugs.count({}) == 8


async def test_a_write_that_fails_is_not_taken_for_a_collision(database):
    mugs = database.collection("mugs")
    await mugs.insert({"_id": "a", "n": "text"})
    with pytest.raises(UnavailableError):
        await mugs.update({"_id": "a"}, {"$inc": {"n": 1}})


async def test_every_command_asks_for_the_journal_of_a_majority(database):
    sent, mugs = [], database.collection("mugs")
    alter_commands(database, lambda command: sent.append(command["writeConcern"]) or command)
    await asyncio.gather(mugs.insert({"_id": "a"}), mugs.put({"_id": "b"}, {}))
    assert sent
    assert all(concern == {"w": "majority", "j": True} for concern in sent)


async def test_a_write_that_is_not_durable_does_not_count(database):
    run = database._writer._run

    async def without_a_majority(name, command):
        return await run(name, command) | {"writeConcernError": {"code": 189, "errmsg": "The primary stepped down"}}

    database._writer._run = without_a_majority
    with pytest.raises(UnavailableError):
        await database.collection("mugs").insert({"_id": "a"})
