"""Stand-ins for the values that an earlier step has yet to supply."""

import re
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote

from sayso.errors import StepError
from sayso.model.steps import Reference, as_reference
from sayso.render.text import shorten


@dataclass(frozen=True)
class Pending:
    """A reference, told apart by its type from data that only looks like one."""

    reference: Reference

    def __str__(self) -> str:
        return self.placeholder()

    def placeholder(self, *, spans_segments: bool = False) -> str:
        """Real values have their braces escaped, so none can pass for this. A `+` says that it may hold slashes."""
        place = f"header {self.reference.header}" if self.reference.header else quote(self.reference.pointer)
        return f"{{{'+' * spans_segments}step {self.reference.step}{': ' if place else ''}{place}}}"


def mark_references(value: Any, field: str, step: int) -> Any:
    """The value with a Pending for each reference. `step` is the number of the step that holds it."""
    if isinstance(value, list):
        return [mark_references(item, f"{field}.{index}", step) for index, item in enumerate(value)]
    if not isinstance(value, dict):
        return value
    if value.keys().isdisjoint(("$step", "$pointer", "$header")):
        return {key: mark_references(item, f"{field}.{shorten(key, 80)}", step) for key, item in value.items()}
    reference = as_reference(value)
    if reference is None or re.search("~(?![01])", reference.pointer):
        example = '"$header": "Location"' if "$header" in value else '"$pointer": "/id"'
        raise StepError(field, f'is not a well-formed reference; write it as {{"$step": 1, {example}}}')
    if not 1 <= reference.step < step:
        raise StepError(field, f"refers to step {reference.step}; refer to an earlier step, counted from 1")
    return Pending(reference)


def unmark(value: Any) -> Any:
    if isinstance(value, list):
        return [unmark(item) for item in value]
    if isinstance(value, dict):
        return {key: unmark(item) for key, item in value.items()}
    return value.reference.as_json() if isinstance(value, Pending) else value


def holds_pending(value: Any) -> bool:
    if isinstance(value, dict | list):
        return any(map(holds_pending, value.values() if isinstance(value, dict) else value))
    return isinstance(value, Pending)
