"""Finds the list in a reply, which APIs wrap in many ways."""

from typing import Any

_USUAL_NAMES = ("items", "results", "data", "value", "values", "records", "entries", "content", "rows", "hits")
_ABOUT_THE_LIST = ("errors", "warnings", "links", "_links", "included", "facets")
_ONLY_IN_WRAPPERS = ("results", "page", "offset", "next", "has_more", "next_cursor", "nextPageToken")


def find_rows(body: Any, depth: int = 2) -> list[Any] | None:
    """The list that the reply is, or wraps: the very object, not a copy. None for a single record."""
    if isinstance(body, list):
        return body
    if not isinstance(body, dict) or depth == 0 or _is_record(body):
        return None
    for name in _USUAL_NAMES:
        if isinstance(rows := body.get(name), list):
            return rows
    members = [value for name, value in body.items() if name not in _ABOUT_THE_LIST]
    lists = [value for value in members if isinstance(value, list)]
    lists = lists or [inner for value in members if (inner := find_rows(value, depth - 1)) is not None]
    return max(lists, key=lambda rows: (bool(rows) and isinstance(rows[0], dict), len(rows)), default=None)


def _is_record(body: dict[str, Any]) -> bool:
    """Whether this is one thing, which may own lists, and not a wrapper around a list."""
    return not body.keys().isdisjoint(("id", "name", "title")) and body.keys().isdisjoint(_ONLY_IN_WRAPPERS)
