"""The cycle benchmark on Motor and on PyMongo's async client, in turns: `python -m benchmarks.drivers`."""

import statistics
import sys
from collections import Counter

import aiohttp
import uvloop

from benchmarks.rig import Rig, SaysoClient, cpu_seconds, drive, milliseconds, rig
from tests.harness.stack import SERVICES

ROUNDS, CYCLES = 3, 1000


def serve_on_pymongo() -> None:
    """The two clients take the same calls, so the services run unchanged."""
    from pymongo import AsyncMongoClient

    from sayso.infra.store import mongo
    from sayso_cli.main import main

    mongo.AsyncIOMotorClient = AsyncMongoClient
    main()


async def compare(rigs: dict[str, Rig]) -> None:
    rates, alone, cpu = {name: [] for name in rigs}, {name: [] for name in rigs}, Counter[str]()
    async with aiohttp.ClientSession() as http:
        for _ in range(ROUNDS):
            for name, setup in rigs.items():
                cycle, services = SaysoClient(http, setup.stack.url).cycle, setup.processes()
                await drive(cycle, 128, 32, http, setup.sink_url)
                before = cpu_seconds(services)
                rates[name].append((await drive(cycle, CYCLES, 32, http, setup.sink_url)).rate)
                cpu[name] += sum(cpu_seconds(services)[service] - before[service] for service in SERVICES)
                alone[name] += (await drive(cycle, 100, 1, http, setup.sink_url)).first_call_seconds
    for name in rigs:
        print(
            f"{name}: {statistics.median(rates[name]):.0f} cycles/s, "
            f"{cpu[name] / ROUNDS / CYCLES * 1000:.1f} ms of the services' CPU a cycle, "
            f"{milliseconds(alone[name], 50):.1f} ms from approval to first call"
        )


if __name__ == "__main__":
    if sys.argv[1:2] == ["serve"]:
        serve_on_pymongo()
    else:
        with rig() as motor, rig(launcher="benchmarks.drivers") as pymongo:
            uvloop.run(compare({"Motor": motor, "PyMongo": pymongo}))
