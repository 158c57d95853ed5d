"""The parts of a JSON Schema that planning needs, with its combinations flattened."""

from dataclasses import dataclass
from typing import Any

from sayso.openapi.model import Schema
from sayso_planner.validator.fields import branches, properties


@dataclass(frozen=True)
class Shape:
    type: str
    fields: dict[str, Schema]
    required: frozenset[str]
    items: Schema | None
    choices: tuple[Any, ...]
    default: Any
    format: str
    description: str
    read_only: bool


def shape_of(schema: Schema | None) -> Shape:
    parts = branches([schema])

    def first(keyword: str, kind: type) -> Any:
        return next((part[keyword] for part in parts if isinstance(part.get(keyword), kind)), None)

    fields, items = properties(parts), first("items", dict)
    types = [name for part in parts for name in _as_list(part.get("type")) if name != "null"]
    choices = [choice for part in parts for key in ("enum", "const") for choice in _as_list(part.get(key))]
    return Shape(
        type=str(types[0]) if types else "object" if fields else "array" if items is not None else "",
        fields={str(name): field for name, field in fields.items() if isinstance(field, dict)},
        required=_required(schema),
        items=items,
        choices=tuple(dict.fromkeys(choice for choice in choices if isinstance(choice, str | int))),
        default=next((part["default"] for part in parts if "default" in part), None),
        format=first("format", str) or "",
        description=first("description", str) or "",
        read_only=first("readOnly", bool) is True,
    )


def element_of(shape: Shape) -> Shape:
    """The shape of a list's items, or the shape itself if it is no list."""
    return shape_of(shape.items) if shape.type == "array" else shape


def _required(schema: Any, depth: int = 4) -> frozenset[str]:
    """Of several alternatives, the one that asks for least."""
    if not isinstance(schema, dict) or not depth:
        return frozenset()
    names = {name for name in _as_list(schema.get("required")) if isinstance(name, str)}
    names.update(*(_required(part, depth - 1) for part in _as_list(schema.get("allOf"))))
    alternatives = [*_as_list(schema.get("oneOf")), *_as_list(schema.get("anyOf"))]
    real = [
        _required(part, depth - 1) for part in alternatives if isinstance(part, dict) and part.get("type") != "null"
    ]
    least: frozenset[str] = min(real, key=len, default=frozenset())
    return least | names


def _as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]
