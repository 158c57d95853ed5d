"""The example agents, each with a scripted model. A person rejects the first plan, and approves the second."""

import json
import runpy

import pytest

from tests.harness.client import create
from tests.harness.data import ROOT


def script(person, target):
    """Yields the model's tool calls and then its last words. It is sent each tool's result."""
    found = yield "search_operations", {"query": "create an order"}
    best = found["operations"][0]
    yield "get_operation", {"method": best["method"], "path": best["path"]}
    plan = yield "propose_plan", {"description": "Order mugs", "steps": [create("Mug", count=900)]}
    person.decide(plan["plan_id"], "reject", feedback="90")
    outcome = yield "wait_for_outcome", {"plan_id": plan["plan_id"]}
    steps = [create("Mug", count=int(outcome["feedback"][0]))]
    plan = yield "propose_plan", {"description": "Order fewer mugs", "steps": steps}
    assert target.lines == []
    person.approve(plan, wait=0)
    outcome = yield "wait_for_outcome", {"plan_id": plan["plan_id"], "select": "count"}
    yield f"Ordered {outcome['steps'][0]['reply']['body']} mugs."


def pydantic_ai_model(turns):
    from pydantic_ai.messages import ModelResponse, TextPart, ToolCallPart
    from pydantic_ai.models.function import FunctionModel

    def reply(messages, info):
        assert "you cannot approve" in info.instructions
        turn = turns.send(messages[-1].parts[-1].content if len(messages) > 1 else None)
        return ModelResponse([TextPart(turn) if isinstance(turn, str) else ToolCallPart(*turn)])

    return FunctionModel(reply)


def langgraph_model(turns):
    from langchain_core.language_models import BaseChatModel
    from langchain_core.messages import AIMessage
    from langchain_core.outputs import ChatGeneration, ChatResult

    class Scripted(BaseChatModel):
        _llm_type = "scripted"

        def bind_tools(self, tools, **_):
            return self

        def _generate(self, messages, *_, **__):
            assert "you cannot approve" in messages[0].text
            turn = turns.send(json.loads(messages[-1].text) if messages[-1].type == "tool" else None)
            calls = [] if isinstance(turn, str) else [{"id": str(len(messages)), "name": turn[0], "args": turn[1]}]
            return ChatResult(generations=[ChatGeneration(message=AIMessage("" if calls else turn, tool_calls=calls))])

    return Scripted()


@pytest.mark.parametrize(("name", "model"), [("pydantic_ai", pydantic_ai_model), ("langgraph", langgraph_model)])
async def test_an_agent_mends_a_rejected_plan(team, kim, target, monkeypatch, name, model):
    monkeypatch.setenv("SAYSO_URL", team.url)
    monkeypatch.setenv("SAYSO_TOKEN", "bob-token")
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    monkeypatch.setenv("LANGSMITH_TRACING", "false")
    main = runpy.run_path(f"{ROOT}/examples/{name}_agent.py")["main"]
    assert await main(model(script(kim, target)), "Order mugs") == "Ordered 90 mugs."
    assert [request.body for request in target.requests] == [{"name": "Mug", "count": 90}]
