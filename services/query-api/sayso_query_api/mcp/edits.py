"""What an edit changed in a plan's steps."""

from collections.abc import Iterator
from difflib import SequenceMatcher
from itertools import zip_longest
from typing import Any

from sayso.model.steps import VALUE_FIELDS, Step, leaves
from sayso.render.text import shorten
from sayso_query_api.mcp.client import Json, compact

_OPERATION = ("api", "method", "path")
_VALUE_CHARACTERS = 300


def differences(before: list[Json], after: list[Json]) -> list[Json]:
    """`step` is the step's number in the new plan, or in the old one for a step that was removed."""
    matcher = SequenceMatcher(None, list(map(_request, before)), list(map(_request, after)), autojunk=False)
    found: list[Json] = []
    for kind, old_start, old_end, new_start, new_end in matcher.get_opcodes():
        if kind == "equal":
            continue
        for old, new in zip_longest(range(old_start, old_end), range(new_start, new_end)):
            if old is not None and new is not None and _operation(before[old]) == _operation(after[new]):
                found += ({"step": new + 1, **change} for change in _changed_values(before[old], after[new]))
                continue
            if old is not None:
                found.append({"step": old + 1, "removed": _line(before[old])})
            if new is not None:
                found.append({"step": new + 1, "added": _line(after[new]), "body": _short(after[new]["body"])})
    return found


def _changed_values(old: Json, new: Json) -> Iterator[Json]:
    """`before` is absent for a value that was added, and `after` for one that was removed."""
    sides = {"before": _values(old), "after": _values(new)}
    for pointer in sides["before"] | sides["after"]:
        change = {side: values[pointer] for side, values in sides.items() if pointer in values}
        if len(change) == 1 or compact(change["before"]) != compact(change["after"]):
            yield {"pointer": pointer, **{side: _short(value) for side, value in change.items()}}


def _values(step: Json) -> Json:
    values = dict(leaves(Step.model_construct(**{name: step[name] for name in (*_OPERATION, *VALUE_FIELDS)})))
    return values | {"/content_type": step["content_type"]}


def _operation(step: Json) -> list[str]:
    return [step[name] for name in _OPERATION]


def _request(step: Json) -> str:
    return compact([step[name] for name in (*_OPERATION, *VALUE_FIELDS, "content_type")])


def _line(step: Json) -> str:
    return shorten(f"{step['method']} {step['target']}", _VALUE_CHARACTERS)


def _short(value: Any) -> Any:
    text = value if isinstance(value, str) else compact(value)
    return value if len(text) <= _VALUE_CHARACTERS else shorten(text, _VALUE_CHARACTERS)
