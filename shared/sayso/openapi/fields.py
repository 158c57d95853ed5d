"""Follows a value down its schemas, to see what they say of each field in it."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Any

from sayso.openapi.check.assertions import matches
from sayso.openapi.hints import nearest
from sayso.openapi.model import Schema
from sayso.openapi.shapes import branches

# Finding the nearest name is slow, and a body can have thousands of fields.
_SUGGESTIONS = 50


class Place:
    """Every schema that may describe one place in a value. Remembers its children, since a list's rows are alike."""

    def __init__(self, schemas: Iterable[Schema]) -> None:
        own = [branch for schema in schemas for branch in branches(schema)]
        conditional = [branch[key] for branch in own for key in ("then", "else") if key in branch]
        conditional += [rule for branch in own for rule in branch.get("dependentSchemas", {}).values()]
        every = [*own, *(branch for schema in conditional for branch in branches(schema))]
        self._branches = list({id(branch): branch for branch in every}.values())
        self._children: dict[tuple[int, ...], Place] = {}
        self.is_secret = any(each.get("format") == "password" or each.get("writeOnly") for each in self._branches)

    @cached_property
    def names(self) -> dict[str, None]:
        """The declared fields, in order."""
        return {
            name: None for each in self._branches for key in ("properties", "required") for name in each.get(key, ())
        }

    @cached_property
    def item(self) -> "Place":
        rules = [branch["items"] for branch in self._branches if "items" in branch]
        return Place([*rules, *(rule for branch in self._branches for rule in branch.get("prefixItems", ()))])

    def field(self, name: str) -> "Place":
        if not self._branches:
            return self
        rules = [rule for branch in self._branches for rule in _rules_for(name, branch)]
        key = tuple(map(id, rules))
        if key not in self._children:
            self._children[key] = Place(rules)
        return self._children[key]

    def declares(self, name: str) -> bool:
        patterns = (pattern for branch in self._branches for pattern in branch.get("patternProperties", ()))
        return name in self.names or any(matches(pattern, name) is not False for pattern in patterns)

    @cached_property
    def is_open(self) -> bool:
        """Whether the document declares no field here, or says that there may be others."""
        others = (
            each.get(key, False) for each in self._branches for key in ("additionalProperties", "unevaluatedProperties")
        )
        # A discriminator with no choices beside it stands for subtypes whose fields are declared elsewhere.
        has_subtypes = len(self._branches) == 1 and "discriminator" in self._branches[0]
        has_fields = any(branch.get("properties") for branch in self._branches)
        return not has_fields or has_subtypes or any(rule is not False for rule in others)


def _rules_for(name: str, schema: Schema) -> list[Schema]:
    if name in schema.get("properties", ()):
        return [schema["properties"][name]]
    rules = [rule for pattern, rule in schema.get("patternProperties", {}).items() if matches(pattern, name)]
    other = schema.get("additionalProperties")
    return rules or ([other] if isinstance(other, dict) else [])


def is_stand_in(value: Any) -> bool:
    """A reference or a file, whose keys are not fields of the request."""
    return isinstance(value, dict) and ("$step" in value or "$file" in value)


def unknown_fields(value: Any, schema: Schema) -> list[tuple[str, str | None]]:
    """The dotted name of each field that the schema does not declare, and of the nearest one that it does."""
    found: list[tuple[str, str | None]] = []
    for prefix, name, place in _undeclared(value, Place([schema]), ""):
        close = nearest(name, place.names) if len(found) < _SUGGESTIONS else []
        found.append((prefix + name, prefix + close[0] if close else None))
    return found


def _undeclared(value: Any, place: Place, prefix: str) -> Iterator[tuple[str, str, Place]]:
    if isinstance(value, list):
        for index, item in enumerate(value):
            yield from _undeclared(item, place.item, f"{prefix}{index}.")
    elif isinstance(value, dict) and not is_stand_in(value):
        for name, item in value.items():
            if place.is_open or place.declares(name):
                yield from _undeclared(item, place.field(name), f"{prefix}{name}.")
            else:
                yield prefix, name, place
