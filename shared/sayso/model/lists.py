"""Finds the list or the record in a reply, which APIs wrap in many ways."""

import re
from typing import Any

_USUAL_NAMES = ("items", "results", "data", "value", "values", "records", "entries", "content", "rows", "hits")
_ABOUT_THE_LIST = ("errors", "warnings", "links", "_links", "included", "facets")
_ONLY_IN_WRAPPERS = ("results", "page", "offset", "next", "has_more", "next_cursor", "nextPageToken")
_CONTENT_NAMES = ("data", "result", "response", "payload")
_IDENTIFYING = ("id", "name", "title", "uuid", "key", "email", "username", "login", "slug", "number")
_OUTCOME_NAMES = ("status", "message", "error")
_METADATA = re.compile(r".*(meta|links|paging|pagination|warnings|errors|extensions).*", re.IGNORECASE)
_ENVELOPE = re.compile(r"ok|success|status|code|message|error|(request|trace)_?id|time(stamp)?", re.IGNORECASE)


def contents_of(body: Any) -> Any:
    """The object inside a reply's envelopes, with any words on the outcome that stood beside it. Else the reply."""
    if not isinstance(body, dict) or any(name.lower() in _IDENTIFYING for name in body):
        return body
    fields = {name: value for name, value in body.items() if value and not _METADATA.fullmatch(name)}
    nested = [name for name, value in fields.items() if isinstance(value, dict | list)]
    if len(nested) != 1 or not isinstance(inner := body[nested[0]], dict):
        return body
    is_envelope = all(_ENVELOPE.fullmatch(name) for name in fields.keys() - nested)
    if not is_envelope and body.keys().isdisjoint(_CONTENT_NAMES):
        return body
    inner = contents_of(inner)
    outcome = {name: fields[name] for name in _OUTCOME_NAMES if isinstance(fields.get(name), str)}
    return inner if find_rows(inner) and len(inner) == 1 else outcome | inner


def find_rows(body: Any, *, paged: bool = False) -> list[Any] | None:
    """The list that the reply is, or wraps: the very object, not a copy.

    None for a single record, even one that owns a list, unless the reply is known to be `paged`.
    """
    if isinstance(body, list):
        return body
    if not isinstance(body, dict) or (_is_record(body) and not paged):
        return None
    wrappers = [value for value in body.values() if isinstance(value, dict) and not _is_record(value)]
    return _best([body]) if _lists(body) else _best(wrappers)


def _best(wrappers: list[dict[str, Any]]) -> list[Any] | None:
    """One with a usual name, or else the longest that holds records."""
    lists = [found for wrapper in wrappers for found in _lists(wrapper).items()]
    usual = [rows for name, rows in lists if name in _USUAL_NAMES]
    candidates = usual or [rows for _, rows in lists]
    return max(candidates, key=lambda rows: (bool(rows) and isinstance(rows[0], dict), len(rows)), default=None)


def _lists(wrapper: dict[str, Any]) -> dict[str, list[Any]]:
    return {name: value for name, value in wrapper.items() if isinstance(value, list) and name not in _ABOUT_THE_LIST}


def _is_record(body: dict[str, Any]) -> bool:
    return not body.keys().isdisjoint(("id", "name", "title")) and body.keys().isdisjoint(_ONLY_IN_WRAPPERS)
