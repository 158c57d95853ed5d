"""Runs a peer in processes of its own. Each makes its share of the load itself, so a peer pays for no HTTP API."""

import asyncio
import contextlib
import importlib
import multiprocessing
from collections.abc import Iterator
from multiprocessing.connection import Connection

import aiohttp
import psutil
import uvloop

from benchmarks.rig import Timings, run_cycles


class Workers:
    def __init__(self) -> None:
        self.processes: list[psutil.Process] = []
        self._pipes: list[Connection] = []

    async def run(self, names: list[str], at_once: int) -> Timings:
        pipes = self._pipes[:at_once]
        for number, pipe in enumerate(pipes):
            pipe.send((names[number :: len(pipes)], at_once // len(pipes)))
        shares = await asyncio.gather(*(asyncio.to_thread(pipe.recv) for pipe in pipes))
        return {name: timing for share in shares for name, timing in share.items()}

    def add(self, peer: str, store_url: str, sink_url: str) -> None:
        """Returns once it is ready, so that two processes do not create the peer's tables at once."""
        context = multiprocessing.get_context("spawn")
        ours, theirs = context.Pipe()
        process = context.Process(target=_serve, args=(theirs, peer, store_url, sink_url), daemon=True)
        process.start()
        theirs.close()
        self.processes.append(psutil.Process(process.pid))
        self._pipes.append(ours)
        ours.recv()


@contextlib.contextmanager
def workers(peer: str, count: int, store_url: str, sink_url: str) -> Iterator[Workers]:
    group = Workers()
    try:
        for _ in range(count):
            group.add(peer, store_url, sink_url)
        yield group
    finally:
        for process in group.processes:
            with contextlib.suppress(psutil.NoSuchProcess):
                process.kill()


def _serve(pipe: Connection, peer: str, store_url: str, sink_url: str) -> None:
    async def serve() -> None:
        async with aiohttp.ClientSession() as http:
            cycle = await importlib.import_module(f"benchmarks.peers.{peer}").connect(store_url, http, sink_url)
            pipe.send("ready")
            while True:
                pipe.send(await run_cycles(cycle, *await asyncio.to_thread(pipe.recv)))

    uvloop.run(serve())
