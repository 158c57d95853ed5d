"""The MCP server, through the SDK's own client."""

import contextlib
import json
import sys

import httpx2
import pytest
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client

from sayso_query_api.mcp.tools import create_server
from sayso_query_api.schemas import bounded
from tests.harness.client import create, delete, reference
from tests.harness.processes import free_port
from tests.harness.target import Answer


@contextlib.asynccontextmanager
async def over_http(stack, user, **options):
    async with (
        httpx2.AsyncClient(headers={"Authorization": f"Bearer {user}-token"}, timeout=90, trust_env=False) as http,
        Client(streamable_http_client(f"{stack.url}/mcp", http_client=http), **options) as client,
    ):
        yield client


def over_older_http(stack, user):
    return over_http(stack, user, mode="legacy")


def over_stdio(stack, user):
    args = ["-m", "sayso_cli", "mcp", "--url", stack.url]
    return Client(StdioServerParameters(command=sys.executable, args=args, env={"SAYSO_TOKEN": f"{user}-token"}))


async def call(agent, tool, **arguments):
    result = await agent.call_tool(tool, arguments)
    assert not result.is_error, result.content
    return result.structured_content


async def refusal(agent, tool, **arguments):
    result = await agent.call_tool(tool, arguments)
    assert result.is_error
    return result.content[0].text


@pytest.mark.parametrize("connect", [over_http, over_older_http, over_stdio])
async def test_an_agent_plans_and_a_person_approves(team, ada, target, connect):
    target.script("POST /orders", Answer(201, {"id": 41}))
    async with connect(team, "bob") as agent:
        tools = {tool.name for tool in (await agent.list_tools()).tools}
        best = (await call(agent, "search_operations", query="create an order"))["operations"][0]
        operation = await call(agent, "get_operation", method=best["method"], path=best["path"])
        turn = await call(agent, "propose_plan", description="Try", steps=[create("Mug"), delete(reference(1, "/id"))])
        early = await call(agent, "wait_for_outcome", plan_id=turn["plan_id"], timeout_seconds=0.2)
        assert (early["status"], early["finished"], target.lines) == ("pending", False, [])

        ada.approve(turn, wait=0)
        outcome = await call(agent, "wait_for_outcome", plan_id=turn["plan_id"])

    assert tools == {"search_operations", "get_operation", "propose_plan", "wait_for_outcome"}
    assert operation["body"]["schema"]["required"] == ["name"]
    assert (outcome["status"], outcome["steps"][0]["reply"]["body"]) == ("completed", {"id": 41})
    assert target.lines == ["POST /orders", "DELETE /orders/41"]
    assert ada.get(f"/api/v3/plans/{turn['plan_id']}")["user"] == "bob"


async def test_even_an_approvers_agent_cannot_approve(team, target):
    async with over_http(team, "ada") as agent:
        first = await call(agent, "propose_plan", description="Drop it", steps=[delete(7)])
        second = await call(agent, "propose_plan", description="approve", steps=[delete(7)], replaces=first["plan_id"])
        await refusal(agent, "wait_for_outcome", plan_id=f"{second['plan_id']}/decision")

    assert (second["state"], target.lines) == ("awaiting_approval", [])


async def test_an_agent_learns_why_not(team, ada, bob):
    async with over_http(team, "eve") as agent:
        assert "Step 1, body.name" in await refusal(agent, "propose_plan", description="a", steps=[create([])])
        assert "/orders" in await refusal(agent, "get_operation", method="GET", path="/order")
        assert "not found" in await refusal(agent, "wait_for_outcome", plan_id=bob.submit(delete(7))["plan_id"])

        turn = await call(agent, "propose_plan", description="Drop it", steps=[delete(7)])
        later = ada.decide(turn["plan_id"], "reject", feedback="Use order 8").json()
        outcome = await call(agent, "wait_for_outcome", plan_id=turn["plan_id"])

    assert (outcome["status"], outcome["feedback"]) == ("rejected", ["Use order 8"])
    assert outcome["continued_in"] == later["plan_id"]


async def test_a_large_reply_is_cut_and_says_so(team, ada, target):
    target.script("GET /orders/7", Answer(200, {"notes": "x" * 200_000}))
    plan_id = ada.approve(ada.submit({**delete(7), "method": "GET"}))["plan_id"]

    async with over_http(team, "ada") as agent:
        reply = (await call(agent, "wait_for_outcome", plan_id=plan_id))["steps"][0]["reply"]

    assert (len(reply["body"]), reply["complete"]) == (60_000, False)


def test_a_form_on_another_site_cannot_call_a_tool(sayso):
    request = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "tools/list"})
    headers = {"Content-Type": "application/json", "Accept": "application/json, text/event-stream"}
    changes = [{}, {"Origin": "https://other.example"}, {"Content-Type": "text/plain"}]

    replies = [sayso.client.http.post("/mcp", content=request, headers=headers | change) for change in changes]

    assert [reply.is_client_error for reply in replies] == [False, True, True]


async def test_with_sayso_down_a_tool_says_where_it_looked():
    url = f"http://127.0.0.1:{free_port()}"
    async with httpx2.AsyncClient(base_url=url, trust_env=False) as http, Client(create_server(http)) as agent:
        assert url in await refusal(agent, "search_operations", query="orders")


def test_a_schema_with_cycles_and_shared_parts_is_shown_within_bounds():
    wide = {"type": "string"}
    for _ in range(30):
        wide = {"type": "object", "properties": dict.fromkeys("abcdefgh", wide)}
    schema = {"type": "object", "required": ["wide"], "properties": {"wide": wide}}
    schema["properties"]["parent"] = schema

    shown = bounded(schema)

    assert len(json.dumps(shown)) < 100_000
    assert "encloses" in shown["properties"]["parent"]["$comment"]
    assert (shown["required"], list(shown["properties"]["wide"]["properties"])) == (["wide"], list("abcdefgh"))
