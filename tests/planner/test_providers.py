import socket

import pytest
from pydantic import ValidationError

from sayso.config.planner import PlannerConfig
from sayso.contracts.planning import Ask
from sayso_planner.choose import choose_planner
from tests.planner.provider import REFUSAL, SILENCE, Failure, running_provider
from tests.planner.shop import delete, shop

KEY = "sk-secret-0123456789"
PLAN = {"phase": "execution", "steps": [delete(7)]}
each_provider = pytest.mark.parametrize("name", ["openai", "anthropic", "ollama"])


@pytest.fixture
async def provider(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    monkeypatch.setenv("ANTHROPIC_API_KEY", KEY)
    monkeypatch.setattr("sayso_planner.model.client._PAUSES", (0, 0))
    async with running_provider() as running:
        yield running


async def plan(provider, name, *script, **settings):
    provider.script = script
    planner = choose_planner(*shop({"model": f"{name}:some-model", "base_url": provider.url, **settings}))
    return await planner.plan(Ask(message="Delete product 7"), [])


async def test_openai_is_made_to_call_a_tool(provider):
    draft = await plan(provider, "openai", PLAN)
    [request] = provider.requests
    assert draft.steps[0].path_params == {"id": 7}
    assert (request["route"], request["model"]) == ("/v1/chat/completions", "some-model")
    assert request["headers"]["Authorization"] == f"Bearer {KEY}"
    assert request["tool_choice"] in ("required", {"type": "function", "function": {"name": "plan"}})
    step = request["tools"][0]["function"]["parameters"]["properties"]["steps"]["items"]
    assert "/products/{id}" in step["properties"]["path"]["enum"]


async def test_anthropic_is_made_to_call_a_tool(provider):
    draft = await plan(provider, "anthropic", PLAN)
    [request] = provider.requests
    assert draft.steps[0].path_params == {"id": 7}
    assert request["route"] == "/v1/messages"
    assert {KEY, f"Bearer {KEY}"} & {request["headers"].get(name) for name in ("x-api-key", "Authorization")}
    assert request["tool_choice"]["type"] in ("any", "tool")
    assert "steps" in request["tools"][0]["input_schema"]["required"]


async def test_ollama_is_given_a_schema_to_enforce_and_no_other_providers_key(provider):
    draft = await plan(provider, "ollama", PLAN, base_url=provider.url.removesuffix("/v1"))
    [request] = provider.requests
    assert draft.steps[0].path_params == {"id": 7}
    assert "steps" in request["response_format"]["json_schema"]["schema"]["required"]
    assert "tools" not in request
    assert KEY not in str(request)


@pytest.mark.parametrize(("name", "variable"), [("openai", "OPENAI_API_KEY"), ("anthropic", "ANTHROPIC_API_KEY")])
async def test_a_missing_key_is_named_before_any_request(provider, monkeypatch, name, variable):
    monkeypatch.delenv(variable)
    draft = await plan(provider, name, PLAN)
    assert draft.kind == "error"
    assert variable in draft.reply
    assert provider.requests == []


async def test_a_server_that_needs_no_key_is_sent_none(provider):
    assert (await plan(provider, "openai", PLAN, api_key="")).kind == "plan"
    assert KEY not in str(provider.requests)


@each_provider
@pytest.mark.parametrize(
    ("answer", "words", "requests"),
    [
        (Failure(401, f"Bad key {KEY[:12]}…"), "did not accept the key", 1),
        (Failure(404, "No such model"), "No such model", 1),
        (Failure(400, f"Bad header {KEY}"), "HTTP 400", 1),
        (Failure(429), "rate limit (HTTP 429)", 3),
        (Failure(429, headers={"Retry-After": "90"}), "Try again in 90 seconds", 1),
        (Failure(500), "HTTP 500", 3),
        (REFUSAL, "refused the request", 1),
        (b"<html>", "could not be read", 1),
        (b"{}", "could not be read", 1),
    ],
)
async def test_a_failure_is_explained_without_the_key(provider, name, answer, words, requests):
    draft = await plan(provider, name, answer, api_key="${OPENAI_API_KEY}")
    assert (draft.kind, len(provider.requests)) == ("error", requests)
    assert words in draft.reply
    assert KEY[:12] not in draft.reply


@each_provider
async def test_a_passing_rate_limit_is_waited_out(provider, name):
    assert (await plan(provider, name, Failure(429), PLAN)).kind == "plan"


@each_provider
async def test_a_silent_model_times_out(provider, name):
    draft = await plan(provider, name, SILENCE, timeout_seconds=0.2)
    assert draft.kind == "error"
    assert "timed out" in draft.reply


@each_provider
async def test_an_unreachable_server_is_named(provider, name):
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{unheard.getsockname()[1]}"
        draft = await plan(provider, name, base_url=f"http://{address}/v1")
    assert f"could not be reached at {address}" in draft.reply


def test_the_settings_name_the_variables_that_the_planner_needs():
    assert PlannerConfig().credential_variables() == []
    assert PlannerConfig(model="ollama:a:7b").credential_variables() == []
    assert PlannerConfig(model="anthropic:a").credential_variables() == ["ANTHROPIC_API_KEY"]
    assert PlannerConfig(model="openai:a", api_key="${OTHER}").credential_variables() == ["OTHER"]
    with pytest.raises(ValidationError, match="openai:NAME"):
        PlannerConfig(model="gpt")
