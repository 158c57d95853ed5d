"""A pydantic-ai agent behind Sayso: SAYSO_TOKEN=... python pydantic_ai_agent.py MODEL "Delete order 7".

It needs `pydantic-ai-slim[mcp]`. MODEL is one of its names, as provider:model.
"""

import asyncio
import os
import sys

from pydantic_ai import Agent
from pydantic_ai.mcp import MCPToolset
from pydantic_ai.models import Model


async def main(model: Model | str, request: str) -> str:
    url = os.environ.get("SAYSO_URL", "http://127.0.0.1:8000")
    sayso = MCPToolset(f"{url}/mcp", auth=os.environ.get("SAYSO_TOKEN"), include_instructions=True)
    return (await Agent(model, toolsets=[sayso]).run(request)).output


if __name__ == "__main__":
    print(asyncio.run(main(*sys.argv[1:])))
