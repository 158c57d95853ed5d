"""A LangGraph agent behind Sayso: SAYSO_TOKEN=... python langgraph_agent.py MODEL "Delete order 7".

It needs `langchain` and `fastmcp-slim[client]`. MODEL is one of LangChain's names, as provider:model.
"""

import asyncio
import os
import sys

from fastmcp import Client
from langchain.agents import create_agent
from langchain.chat_models import BaseChatModel
from langchain.mcp import MCPAdapter


async def main(model: BaseChatModel | str, request: str) -> str:
    url = os.environ.get("SAYSO_URL", "http://127.0.0.1:8000")
    async with MCPAdapter(Client(f"{url}/mcp", auth=os.environ.get("SAYSO_TOKEN"))) as sayso:
        # A LangGraph graph. It needs no interrupt of its own, since Sayso holds each plan for a person.
        graph = create_agent(model, await sayso.list_tools(), system_prompt=sayso.client.instructions)
        state = await graph.ainvoke({"messages": [{"role": "user", "content": request}]})
    return state["messages"][-1].text


if __name__ == "__main__":
    print(asyncio.run(main(*sys.argv[1:])))
