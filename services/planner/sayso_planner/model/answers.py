"""Reads what a model wrote. The form is forgiven; the content is the validator's to judge."""

import json
import re
from dataclasses import dataclass
from typing import Any

from pydantic import ValidationError

from sayso.errors import StepError
from sayso.model.steps import VALUE_FIELDS, PlannedStep, Route
from sayso.openapi import Catalog
from sayso.render.text import shorten
from sayso_planner.model.operations import purpose


@dataclass(frozen=True)
class Answer:
    phase: str
    steps: list[PlannedStep]
    next: list[Route]
    reply: str
    new_task: bool


def read_answer(text: str, catalog: Catalog) -> Answer:
    """Raises StepError. The model's own `goal` and `sources`, if it adds any, are not read."""
    fields = _first_json(text)
    steps = [_step(raw, catalog, number) for number, raw in enumerate(_list(fields, "steps"), 1)]
    later = [_route(raw, catalog) for raw in _list(fields, "next")]
    reply = fields.get("reply") or fields.get("question") or ""
    return Answer(str(fields.get("phase") or ""), steps, later, str(reply), fields.get("new_task") is True)


def route_of(step: PlannedStep, catalog: Catalog) -> Route:
    operation = catalog.find(step)
    return Route(api=operation.api, method=operation.method, path=operation.path)


def _first_json(text: str) -> dict[str, Any]:
    """Models wrap JSON in code fences and remarks."""
    start = re.search(r"\{|\[\s*\{", text)
    try:
        value, _ = json.JSONDecoder().raw_decode(text, start.start() if start else 0)
    except (ValueError, RecursionError):
        value = None
    if isinstance(value, list):
        return {"steps": value}
    if not isinstance(value, dict) or value.keys().isdisjoint({"steps", "reply", "question"}):
        raise StepError("answer", "is not one complete JSON object with steps")
    return value


def _decoded(value: Any) -> Any:
    """Some models write a nested object as a string of JSON."""
    if isinstance(value, str) and value.lstrip()[:1] in ("{", "["):
        try:
            return json.loads(value)
        except (ValueError, RecursionError):
            return value
    return value


def _list(fields: dict[str, Any], name: str) -> list[Any]:
    value = _decoded(fields.get(name)) or []
    return value if isinstance(value, list) else [value]


def _route(raw: Any, catalog: Catalog) -> Route:
    try:
        return route_of(_step(raw, catalog, 1), catalog)
    except StepError as error:
        raise StepError("next", error.problem) from None


def _step(raw: Any, catalog: Catalog, number: int) -> PlannedStep:
    if isinstance(raw, str):
        raw = dict(zip(("method", "path"), raw.split(), strict=False))
    if not isinstance(raw, dict):
        raise StepError("step", "is not an object", number)
    given = {name: _decoded(raw[name]) for name in ("method", "path", *VALUE_FIELDS) if raw.get(name) not in (None, "")}
    if raw.get("api") and len(catalog.apis) > 1:
        given["api"] = raw["api"]
    try:
        step = PlannedStep(**given, description=shorten(" ".join(str(raw.get("description") or "").split()), 200))
        operation = catalog.find(step)
    except ValidationError as error:
        first = error.errors()[0]
        raise StepError(".".join(map(str, first["loc"])), first["msg"], number) from None
    except StepError as error:
        raise StepError(error.field, error.problem, number) from None
    body = None if operation.body is None and not step.body else step.body
    description = step.description or purpose(operation)
    return step.model_copy(update={"api": operation.api, "body": body, "description": description})
