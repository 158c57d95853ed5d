"""A change to one part of a record keeps the rest."""

import json

import pytest

from sayso.config import Config
from sayso.contracts.planning import Ask
from sayso.openapi import load_catalog
from sayso_planner.builtin import BuiltinPlanner
from sayso_planner.interface import Lookup

STRING = {"type": "string"}
FIELDS = {
    "description": STRING,
    "quota": {"type": "integer"},
    "topics": {"type": "array", "items": STRING, "description": "A comma-separated list of topics"},
}
PAIR = {"key": STRING, "value": STRING}
RECORD = {"description": "Old", "quota": 5, "topics": ["tea", "jam"]}
READ = {"summary": "Get a shelf", "responses": {"200": {"description": "OK"}}}


def written(summary, fields):
    body = {"content": {"application/json": {"schema": {"type": "object", "properties": fields}}}}
    return {"summary": summary, "requestBody": body, "responses": {"200": {"description": "OK"}}}


async def body_for(request, operations, folder):
    named = {"parameters": [{"name": "name", "in": "path", "required": True, "schema": STRING}]}
    paths = {"/shelves/{name}": named | operations, "/variables": {"post": written("Create a variable", PAIR)}}
    (folder / "api.json").write_text(json.dumps({"openapi": "3.0.3", "info": {"title": "Pantry"}, "paths": paths}))
    api = {"spec": "api.json", "base_url": "http://127.0.0.1:9"}
    config = Config.model_validate({"apis": {"pantry": api}}, context={"folder": folder})
    planner = BuiltinPlanner(config, load_catalog(config))
    draft = await planner.plan(Ask(message=request), [])
    if draft.phase == "resolution":
        ask = Ask(cause="lookups", message=request, goal=draft.goal, previous=draft.steps, memo=draft.memo)
        draft = await planner.plan(ask, [Lookup(draft.steps[0], 1, RECORD)])
    return draft.steps[0].body if draft.steps else draft.reply


@pytest.mark.parametrize(
    ("method", "request_", "body"),
    [
        ("put", "set the quota of shelf b-12 to 9", RECORD | {"quota": 9}),
        ("patch", "set the quota of shelf b-12 to 9", {"quota": 9}),
        ("patch", "add the topic honey to shelf b-12", {"topics": ["tea", "jam", "honey"]}),
        ("patch", "remove the topic jam from shelf b-12", {"topics": ["tea"]}),
    ],
)
async def test_what_is_not_named_is_kept(method, request_, body, tmp_path):
    assert await body_for(request_, {"get": READ, method: written("Update a shelf", FIELDS)}, tmp_path) == body


async def test_a_list_that_cannot_be_read_is_not_replaced(tmp_path):
    reply = await body_for("add the topic honey to shelf b-12", {"patch": written("Update a shelf", FIELDS)}, tmp_path)
    assert "could not read the present ones" in reply


async def test_a_pair_fills_a_key_and_a_value(tmp_path):
    assert await body_for("create the variable REGION=eu-1", {"get": READ}, tmp_path) == {
        "key": "REGION",
        "value": "eu-1",
    }
