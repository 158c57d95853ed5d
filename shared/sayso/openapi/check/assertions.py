"""The keywords of a schema that judge a value without looking at other schemas, checked by jsonschema-rs."""

import functools
from typing import Any

import jsonschema_rs

from sayso.model.jsontext import ExactFloat, map_scalars
from sayso.openapi.encode.pending import holds_pending, unmark
from sayso.openapi.hints import listed, nearest, quoted
from sayso.openapi.model import Schema
from sayso.openapi.shapes import as_decimal
from sayso.render.text import shorten

_PROBLEMS = {
    "const": "must be {}",
    "minimum": "must be at least {}",
    "maximum": "must be at most {}",
    "exclusiveMinimum": "must be more than {}",
    "exclusiveMaximum": "must be less than {}",
    "multipleOf": "must be a multiple of {}",
    "minLength": "must be at least {} characters long",
    "maxLength": "must be at most {} characters long",
    "minItems": "must have at least {} items",
    "maxItems": "must have at most {} items",
    "uniqueItems": "must not hold the same item twice",
    "minProperties": "must have at least {} fields",
    "maxProperties": "must have at most {} fields",
}
_BACKTRACKS = 20_000
_BACKTRACKED_CHARACTERS = 1000


class Assertions:
    """A keyword whose own value makes no sense is passed over, and left for the API to enforce."""

    def __init__(self, schema: Schema) -> None:
        self._schema = schema
        compiled = {key: _compile({key: schema[key]}) for key in ("enum", *_PROBLEMS) if key in schema}
        self._validators = {key: validator for key, validator in compiled.items() if validator}

    def broken(self, value: Any) -> str | None:
        """The first keyword that the value breaks."""
        if self._validators and isinstance(value, dict | list) and holds_pending(value):
            if "enum" in self._validators or "const" in self._validators:
                return None
            value = unmark(value)
        exact = map_scalars(value, _as_number) if self._validators else value
        for key, validator in self._validators.items():
            if not validator.is_valid(exact):
                return key
        if isinstance(value, str) and "pattern" in self._schema and matches(self._schema["pattern"], value) is False:
            return "pattern"
        return None


def _as_number(value: Any) -> Any:
    return as_decimal(value) if isinstance(value, ExactFloat) else value


def explain(keyword: str, rule: Any, value: Any) -> str:
    if keyword == "enum":
        return _not_a_choice(value, rule)
    if keyword == "pattern":
        return f"must match the pattern {shorten(rule, 200)}, and {quoted(value)} does not"
    return _PROBLEMS[keyword].format(quoted(rule))


def _not_a_choice(value: Any, choices: list[Any]) -> str:
    names = [quoted(choice) for choice in choices]
    close = nearest(quoted(value), names) if isinstance(value, str) else []
    return f"must be one of {listed(names)}, not {quoted(value)}" + (f"; did you mean {close[0]}?" if close else "")


def _compile(schema: Schema, **options: Any) -> jsonschema_rs.Draft202012Validator | None:
    try:
        return jsonschema_rs.Draft202012Validator(schema, offline=True, **options)
    except ValueError:
        return None


@functools.lru_cache(maxsize=4096)
def _compile_pattern(pattern: str) -> tuple[jsonschema_rs.Draft202012Validator | None, bool]:
    """The validator, and whether it runs in linear time."""
    if linear := _compile({"pattern": pattern}, pattern_options=jsonschema_rs.RegexOptions()):
        return linear, True
    bounded = jsonschema_rs.FancyRegexOptions(backtrack_limit=_BACKTRACKS)
    return _compile({"pattern": pattern}, pattern_options=bounded), False


def matches(pattern: str, text: str) -> bool | None:
    """None if the pattern is not valid, or would take too long to decide."""
    validator, linear = _compile_pattern(pattern)
    if validator is None or (not linear and len(text) > _BACKTRACKED_CHARACTERS):
        return None
    try:
        validator.validate(text)
    except jsonschema_rs.ValidationError as error:
        return False if isinstance(error.kind, jsonschema_rs.ValidationErrorKind.Pattern) else None
    return True
