"""Keeps the other fields of a record that a PUT replaces whole, by reading the record first."""

from collections.abc import Sequence
from typing import Any

from sayso.model.steps import PlannedStep, as_reference
from sayso.openapi import Catalog
from sayso.openapi.model import Schema
from sayso.openapi.shapes import items_of, properties_of
from sayso_planner.builtin.drafting import result_of
from sayso_planner.interface import Lookup


def reads_needed(steps: Sequence[PlannedStep], lookups: Sequence[Lookup], catalog: Catalog) -> list[PlannedStep]:
    reads = filter(None, (_read_for(step, catalog) for step in steps))
    return [read for read in reads if not result_of(read, lookups)]


def with_the_rest(step: PlannedStep, lookups: Sequence[Lookup], catalog: Catalog) -> PlannedStep:
    read = _read_for(step, catalog)
    lookup = result_of(read, lookups) if read else None
    if not lookup or not isinstance(lookup.reply, dict) or not isinstance(step.body, dict):
        return step
    schema = _body_schema(step, catalog)
    # The record may be inside a wrapper.
    records = [lookup.reply, *(child for child in lookup.reply.values() if isinstance(child, dict))]
    record = max(records, key=lambda each: len(each.keys() & properties_of(schema).keys()))
    return step.model_copy(update={"body": _merged(_writable(record, schema), step.body)})


def _read_for(step: PlannedStep, catalog: Catalog) -> PlannedStep | None:
    """The read of the record, if the step replaces it and leaves out some of its fields."""
    if step.method != "PUT" or not isinstance(step.body, dict) or not step.body:
        return None
    fields = {name for name, field in properties_of(_body_schema(step, catalog)).items() if not field.get("readOnly")}
    if fields <= step.body.keys() or any(map(as_reference, step.path_params.values())):
        return None
    if not any((each.api, each.method, each.path) == (step.api, "GET", step.path) for each in catalog.operations):
        return None
    sources = {pointer: source for pointer, source in step.sources.items() if pointer.startswith("/path_params/")}
    return PlannedStep(
        api=step.api,
        method="GET",
        path=step.path,
        path_params=step.path_params,
        description="Read the record, so that its other fields are kept",
        sources=sources,
    )


def _body_schema(step: PlannedStep, catalog: Catalog) -> Schema:
    body = catalog.find(step).body
    return body.schema if body else {}


def _writable(value: Any, schema: Schema) -> Any:
    if isinstance(value, list):
        return [_writable(item, items_of(schema)) for item in value]
    if not isinstance(value, dict) or not (fields := properties_of(schema)):
        return value
    return {
        name: _writable(value[name], field)
        for name, field in fields.items()
        if value.get(name) is not None and not field.get("readOnly")
    }


def _merged(old: Any, new: Any) -> Any:
    if isinstance(old, dict) and isinstance(new, dict):
        return old | {key: _merged(old.get(key), value) for key, value in new.items()}
    return new
