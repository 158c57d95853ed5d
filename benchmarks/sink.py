"""The benchmarks' target API, in a process of its own: it notes each POST, and gives up its notes on request."""

import asyncio
import sys
import time
from typing import Any

import uvloop
from aiohttp import web


async def serve(port: int) -> None:
    arrivals: list[tuple[str, float]] = []

    async def handle(request: web.BaseRequest) -> web.StreamResponse:
        if request.method == "GET":
            notes, arrivals[:] = list(arrivals), []
            return web.json_response(notes)
        order: dict[str, Any] = await request.json()
        arrivals.append((order["name"], time.monotonic()))
        if request.path.startswith("/hanging/"):
            await asyncio.Future()
        return web.json_response({"id": len(arrivals), **order}, status=201)

    runner = web.ServerRunner(web.Server(handle, access_log=None))
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", port, backlog=1024).start()
    await asyncio.Future()


if __name__ == "__main__":
    uvloop.run(serve(int(sys.argv[1])))
