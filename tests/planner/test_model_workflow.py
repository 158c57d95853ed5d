"""A model behind the four services, on real servers."""

import asyncio

from tests.harness.client import delete
from tests.harness.stack import shop
from tests.planner.provider import running_provider

KEY = "sk-secret-0123456789"


async def test_an_invented_id_never_reaches_the_api(make_stack, target):
    def converse(url):
        planner = f'[planner]\nmodel = "openai:any"\nbase_url = "{url}"'
        stack = make_stack(shop(target, planner), env={"OPENAI_API_KEY": KEY})
        lookup = stack.client.chat("Delete the order Kettle")
        write = stack.client.approve(lookup)
        assert "the id of Kettle, from the lookup GET /orders" in write["reply"]
        assert stack.client.approve(write)["state"] == "done"
        assert KEY not in stack.logs()

    async with running_provider() as provider:
        listing = {"method": "GET", "path": "/orders"}
        provider.script = [{"steps": [step]} for step in (delete(123), listing, delete(8))]
        await asyncio.to_thread(converse, provider.url)
    assert target.lines == ["GET /orders", "DELETE /orders/8"]
