"""Finds a value in the API's document."""

import re
from collections.abc import Iterator
from typing import Any

from sayso.openapi.model import Api
from sayso_planner.validator.fields import Field, branches, properties, text_of


def document_note(value: str, field: Field, api: Api) -> str | None:
    """An example is never a source: its ids belong to things that the user did not ask about."""
    if value in _texts(field.stated("default")):
        return "the document's default"
    if value in _texts([*field.stated("enum"), *field.stated("const")]):
        return "one of the document's choices"
    if field.identifies:
        return None
    if value in _texts([*field.stated("minimum"), *field.stated("maximum")]):
        return "the document's limit"
    # Many documents list a field's choices only in its description, or only where the field is read.
    if re.search(rf"[`'\"*]{re.escape(value)}[`'\"*]", field.description) or value in _choices_elsewhere(field, api):
        return "one of the document's choices"
    return None


def _texts(values: list[Any]) -> set[str]:
    return {text_of(item) for value in values for item in (value if isinstance(value, list) else [value])}


def _choices_elsewhere(field: Field, api: Api) -> set[str]:
    return _texts([schema["enum"] for schema in branches(_namesakes(field.name, api)) if "enum" in schema])


def _namesakes(name: str, api: Api) -> Iterator[Any]:
    for operation in api.operations:
        yield from (parameter.schema for parameter in operation.parameters if parameter.name == name)
        whole = [operation.reply, operation.body.schema if operation.body else None]
        if namesake := properties(branches(whole)).get(name):
            yield namesake
