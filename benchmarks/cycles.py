"""`make bench`: approval cycles through Sayso's HTTP API and through LangGraph, in turns on one MongoDB."""

import argparse
import os
import statistics
from collections import Counter
from dataclasses import dataclass, field

import aiohttp
import psutil
import uvloop

from benchmarks.langgraph_peer import langgraph_cycle
from benchmarks.rig import Cycle, Load, Rig, SaysoClient, cpu_seconds, drive, megabytes, milliseconds, rig
from tests.harness.stack import SERVICES

AT_ONCE = 32


@dataclass
class Contender:
    name: str
    cycle: Cycle
    loaded: list[Load] = field(default_factory=list)
    alone: list[Load] = field(default_factory=list)
    cpu: Counter[str] = field(default_factory=Counter)

    def figures(self) -> dict[str, float]:
        cycles = [seconds for load in self.loaded for seconds in load.cycle_seconds]
        first_calls = [seconds for load in self.alone for seconds in load.first_call_seconds]
        alone = [seconds for load in self.alone for seconds in load.cycle_seconds]
        return {
            f"cycles/s at {AT_ONCE}, median of rounds": statistics.median(load.rate for load in self.loaded),
            **{f"cycle at {AT_ONCE}, p{p}, ms": milliseconds(cycles, p) for p in (50, 95, 99)},
            "cycle alone, p50, ms": milliseconds(alone, 50),
            **{f"approval to first call, alone, p{p}, ms": milliseconds(first_calls, p) for p in (50, 95)},
            "CPU per cycle, all processes, ms": self.cpu.total() / len(cycles) * 1000,
        }


async def compare(setup: Rig, rounds: int, cycles: int) -> None:
    processes = setup.processes() | {"driver (and LangGraph)": psutil.Process()}
    async with aiohttp.ClientSession() as http:
        sayso = Contender("Sayso", SaysoClient(http, setup.stack.url).cycle)
        peer = Contender("LangGraph", langgraph_cycle(setup.mongod.url, http, setup.sink_url))
        for contender in (sayso, peer):
            await drive(contender.cycle, 4 * AT_ONCE, AT_ONCE, http, setup.sink_url)
        for number in range(1, rounds + 1):
            for contender in (sayso, peer):
                before = cpu_seconds(processes)
                contender.loaded.append(await drive(contender.cycle, cycles, AT_ONCE, http, setup.sink_url))
                contender.cpu.update({name: used - before[name] for name, used in cpu_seconds(processes).items()})
                contender.alone.append(await drive(contender.cycle, max(cycles // 10, 2), 1, http, setup.sink_url))
                print(f"round {number}: {contender.name} {contender.loaded[-1].rate:.0f} cycles/s", flush=True)

    print(f"\nEvery call arrived once, in order, after its approval. {os.cpu_count()} cores.\n")
    print(f"{'':44}{'Sayso':>10}{'LangGraph':>10}{'ratio':>8}")
    for (label, ours), theirs in zip(sayso.figures().items(), peer.figures().values(), strict=True):
        print(f"{label:44}{ours:10.1f}{theirs:10.1f}{ours / theirs:8.2f}")
    print(f"\n{'CPU per cycle, ms':44}{'Sayso':>10}{'LangGraph':>10}{'RSS, MB':>10}")
    for name, process in processes.items():
        ours, theirs = (contender.cpu[name] / (rounds * cycles) * 1000 for contender in (sayso, peer))
        print(f"{name:44}{ours:10.2f}{theirs:10.2f}{megabytes(process):10.0f}")
    print(f"\nThe four services hold {sum(megabytes(processes[name]) for name in SERVICES):.0f} MB together.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--cycles", type=int, default=1000, help="in each round, for each system")
    options = parser.parse_args()
    with rig() as setup:
        uvloop.run(compare(setup, options.rounds, options.cycles))


if __name__ == "__main__":
    main()
