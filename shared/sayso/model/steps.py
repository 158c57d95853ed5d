"""A step as a caller or a planner writes it, and references between steps."""

import math
from collections.abc import Callable, Iterator
from typing import Any, Literal, NamedTuple, TypeVar

from pydantic import BaseModel, ConfigDict, Field, field_validator

from sayso import limits

VALUE_FIELDS = ("path_params", "query", "headers", "body")


class Step(BaseModel):
    """One HTTP call, in the terms of the API's document."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    api: str | None = Field(None, description="Needed when several APIs are configured.")
    method: str = Field(min_length=1)
    path: str = Field(min_length=1, description="The document's own template, such as /orders/{id}.")
    description: str = ""
    path_params: dict[str, Any] = Field(default_factory=dict)
    query: dict[str, Any] = Field(default_factory=dict)
    headers: dict[str, Any] = Field(default_factory=dict)
    body: Any = None

    @field_validator("method")
    @classmethod
    def _upper_case(cls, method: str) -> str:
        return method.upper()

    @field_validator("api", "method", "path", "description", *VALUE_FIELDS)
    @classmethod
    def _plain_json(cls, value: Any) -> Any:
        check_json(value)
        return value


class Source(BaseModel):
    """Where one value of a planner's step came from."""

    model_config = ConfigDict(frozen=True)

    kind: Literal["request", "lookup", "document", "defaults", "model"]
    note: str = Field(description="Reads after the value, as in `7: the id of Blue mug, from step 1`.")


class PlannedStep(Step):
    """A step with the source of each value, keyed by a JSON Pointer into the step such as `/path_params/id`."""

    sources: dict[str, Source] = Field(default_factory=dict)


class Route(BaseModel):
    """An operation that a later phase is expected to call."""

    model_config = ConfigDict(frozen=True)

    api: str
    method: str
    path: str


class Reference(NamedTuple):
    """`{"$step": 1, "$pointer": "/id"}`: a place in the reply of an earlier step, counted from 1."""

    step: int
    pointer: str

    def as_json(self) -> dict[str, Any]:
        return {"$step": self.step, "$pointer": self.pointer}


AnyStep = TypeVar("AnyStep", bound=Step)


def check_json(value: Any, depth: int = 0) -> None:
    """Raise ValueError for what could not be stored, shown and sent as the same JSON."""
    if depth > limits.NESTING:
        raise ValueError(f"is nested more than {limits.NESTING} levels deep; flatten it")
    if isinstance(value, str):
        try:
            value.encode()
        except UnicodeEncodeError:
            raise ValueError("holds half of a surrogate pair; send valid Unicode") from None
    elif isinstance(value, dict):
        for key, item in value.items():
            check_json(key)
            check_json(item, depth + 1)
    elif isinstance(value, list):
        for item in value:
            check_json(item, depth + 1)
    elif isinstance(value, float) and not math.isfinite(value):
        raise ValueError("holds NaN or an infinite number, which JSON cannot carry")


def as_reference(value: Any) -> Reference | None:
    """The reference that `value` spells, if it is a well-formed one."""
    if not isinstance(value, dict) or "$step" not in value or not value.keys() <= {"$step", "$pointer"}:
        return None
    step, pointer = value["$step"], value.get("$pointer", "")
    if type(step) is int and isinstance(pointer, str) and pointer[:1] in ("", "/"):
        return Reference(step, pointer)
    return None


def leaves(step: Step) -> Iterator[tuple[str, Any]]:
    """Every scalar and reference in the step, with its JSON Pointer."""
    for name in VALUE_FIELDS:
        if (value := getattr(step, name)) is not None:
            yield from _leaves(f"/{name}", value)


def _leaves(pointer: str, value: Any) -> Iterator[tuple[str, Any]]:
    if isinstance(value, dict) and "$step" not in value:
        for key, item in value.items():
            yield from _leaves(f"{pointer}/{key.replace('~', '~0').replace('/', '~1')}", item)
    elif isinstance(value, list):
        for index, item in enumerate(value):
            yield from _leaves(f"{pointer}/{index}", item)
    else:
        yield pointer, value


def references(step: Step) -> list[Reference]:
    return [reference for _, value in leaves(step) if (reference := as_reference(value))]


def replace_references(step: AnyStep, value_of: Callable[[Reference], Any]) -> AnyStep:
    def replaced(value: Any) -> Any:
        if reference := as_reference(value):
            return value_of(reference)
        if isinstance(value, dict):
            return {key: replaced(item) for key, item in value.items()}
        if isinstance(value, list):
            return [replaced(item) for item in value]
        return value

    return step.model_copy(update={name: replaced(getattr(step, name)) for name in VALUE_FIELDS})


def follow_pointer(document: Any, pointer: str) -> Any:
    """The value at an RFC 6901 pointer. Raises LookupError if there is none."""
    for escaped in pointer.split("/")[1:]:
        token = escaped.replace("~1", "/").replace("~0", "~")
        if isinstance(document, dict):
            document = document[token]
        elif isinstance(document, list) and token.isascii() and token.isdigit() and len(token) < 10:
            document = document[int(token)]
        else:
            raise LookupError(pointer)
    return document
