"""The same cycle in DBOS: a workflow that publishes its plan, waits for a message, and makes three calls as steps."""

import os
import time
from typing import Any

import aiohttp
from dbos import DBOS

from benchmarks.rig import CALLS, Cycle

_WAIT_SECONDS = 60


async def connect(store_url: str, http: aiohttp.ClientSession, sink_url: str) -> Cycle:
    # With an id of its own, a process does not recover the workflows that another is running.
    settings = {"system_database_url": store_url, "executor_id": str(os.getpid()), "log_level": "WARNING"}
    DBOS(config={"name": "bench", **settings})

    @DBOS.step()
    async def call(body: dict[str, str]) -> Any:
        async with http.post(f"{sink_url}/orders", json=body) as response:
            return await response.json()

    @DBOS.workflow()
    async def plan(bodies: list[dict[str, str]]) -> list[Any]:
        await DBOS.set_event_async("pending", bodies)
        assert await DBOS.recv_async("decision", timeout_seconds=_WAIT_SECONDS) == "approve"
        return [await call(body) for body in bodies]

    DBOS.launch()

    async def cycle(name: str) -> float:
        bodies = [{"name": f"{name}/{n}"} for n in range(CALLS)]
        handle = await DBOS.start_workflow_async(plan, bodies)
        assert await DBOS.get_event_async(handle.workflow_id, "pending", _WAIT_SECONDS) == bodies
        approved_at = time.monotonic()
        await DBOS.send_async(handle.workflow_id, "approve", "decision")
        assert len(await handle.get_result()) == CALLS
        return approved_at

    return cycle
