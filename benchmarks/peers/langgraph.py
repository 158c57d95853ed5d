"""The same cycle in LangGraph: an interrupt, then three calls, with a journaled MongoDB checkpoint after each."""

import operator
import time
from collections.abc import Awaitable, Callable
from typing import Annotated, Any, TypedDict

import aiohttp
from langgraph.checkpoint.mongodb import MongoDBSaver
from langgraph.graph import START, StateGraph
from langgraph.types import Command, interrupt
from pymongo import MongoClient

from benchmarks.rig import CALLS, Cycle


class Plan(TypedDict):
    bodies: list[dict[str, str]]
    replies: Annotated[list[Any], operator.add]


async def connect(store_url: str, http: aiohttp.ClientSession, sink_url: str) -> Cycle:
    async def gate(plan: Plan) -> dict[str, Any]:
        assert interrupt(plan["bodies"]) == "approve"
        return {}

    def call(index: int) -> Callable[[Plan], Awaitable[dict[str, Any]]]:
        async def send(plan: Plan) -> dict[str, Any]:
            async with http.post(f"{sink_url}/orders", json=plan["bodies"][index]) as response:
                return {"replies": [await response.json()]}

        return send

    builder = StateGraph(Plan).add_sequence([("gate", gate), *((f"call{n}", call(n)) for n in range(CALLS))])
    saver = MongoDBSaver(MongoClient(store_url, w="majority", journal=True))
    graph = builder.add_edge(START, "gate").compile(checkpointer=saver)

    async def cycle(name: str) -> float:
        thread = {"configurable": {"thread_id": name}}
        bodies = [{"name": f"{name}/{n}"} for n in range(CALLS)]
        assert "__interrupt__" in await graph.ainvoke({"bodies": bodies, "replies": []}, thread, durability="sync")
        approved_at = time.monotonic()
        await graph.ainvoke(Command(resume="approve"), thread, durability="sync")
        assert len((await graph.aget_state(thread)).values["replies"]) == CALLS
        return approved_at

    return cycle
