"""The reply when nothing fits: why, and what the APIs can do."""

from collections import Counter

from sayso.openapi import Catalog
from sayso.openapi.model import Api, Operation
from sayso.openapi.search import OperationSearch, words
from sayso.render.text import code, inline, shorten
from sayso_planner.builtin.actions import title_of
from sayso_planner.builtin.english import FILLER, MINOR
from sayso_planner.builtin.paths import segments

_MOST_LISTED = 8


def abilities(search: OperationSearch, catalog: Catalog, request: str) -> str:
    lines = [f"I have no plan for {code(shorten(request, 200))}: no operation fits those words."]
    telling = " ".join(word for word in words(request) if word not in FILLER | MINOR)
    nearest = search.top(telling, 3) if len(catalog.operations) > _MOST_LISTED else []
    if nearest:
        lines.append("The nearest are:\n\n" + _listed(nearest))
    lines += map(_overview, catalog.apis.values())
    return "\n\n".join([*lines, "Say what to do and to what, with names and texts in quotes."])


def _overview(api: Api) -> str:
    name = f"**{inline(shorten(api.title or api.name, 80))}**"
    if not api.operations:
        return f"{name} has no operations."
    if len(api.operations) <= _MOST_LISTED:
        return f"{name} can:\n\n{_listed(list(api.operations))}"
    topics = Counter(topic for operation in api.operations for topic in _topics(operation))
    about = ", ".join(inline(shorten(topic, 40)) for topic, _ in topics.most_common(2 * _MOST_LISTED))
    return f"{name} has {len(api.operations)} operations, about: {about}. `sayso operations` lists them."


def _topics(operation: Operation) -> list[str]:
    return list(operation.tags) or [segment.text for segment in segments(operation.path) if segment.words][:1]


def _listed(operations: list[Operation]) -> str:
    return "\n".join(
        f"- {inline(shorten(title_of(operation), 100))} ({code(f'{operation.method} {operation.path}')})"
        for operation in operations
    )
