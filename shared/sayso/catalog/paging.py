"""Tells from an operation's parameters and reply whether it gives a list in pages."""

import re
from collections.abc import Collection, Sequence

from sayso.catalog.model import Operation, Paging, Parameter, Schema
from sayso.catalog.shapes import properties_of, types_of

# In order of preference. Names are compared by their lower-case letters alone.
_CURSORS = (
    *("cursor", "pagecursor", "nextcursor", "startcursor", "pagetoken", "nextpagetoken", "nexttoken"),
    *("continuationtoken", "paginationtoken", "skiptoken", "continue", "marker", "startingafter", "pageafter"),
)
_PAGES = ("page", "pagenumber", "pagenum", "pageno", "pageindex", "currentpage")
_OFFSETS = ("offset", "pageoffset", "skip", "startindex", "startat")
_SIZES = (
    *("perpage", "pagesize", "limit", "pagelimit", "maxresults", "maxitems", "pagelen", "itemsperpage"),
    *("size", "count", "top", "take", "rows", "first"),
)


def _letters(name: str) -> str:
    return re.sub("[^a-z]", "", name.lower())


def detect_paging(parameters: Sequence[Parameter]) -> Paging | None:
    query = {_letters(parameter.name): parameter for parameter in parameters if parameter.location == "query"}
    counted = {name: parameter.name for name, parameter in query.items() if _is_count(name, parameter.schema)}
    size = next((counted[name] for name in _SIZES if name in counted), None)
    for name in _PAGES:
        if name in counted:
            return Paging("page", counted[name], size)
    for name in (*_OFFSETS, *(["start"] if size else [])):
        if name in counted:
            return Paging("offset", counted[name], size)
    # Without a size beside them, these names are as likely to be filters.
    for name in (*_CURSORS, *(["after", "page", "offset"] if size else [])):
        if name in query and not _is_time(query[name].schema) and "boolean" not in types_of(query[name].schema):
            return Paging("cursor", query[name].name, size)
    return None


def _is_count(name: str, schema: Schema) -> bool:
    types = types_of(schema)
    if types & {"integer", "number"}:
        return not _is_time(schema)
    # Many documents call every parameter a string.
    return name != "start" and (name in _SIZES or not types or str(schema.get("default", "")).isdigit())


def _is_time(schema: Schema) -> bool:
    return schema.get("format") in ("date", "date-time", "unix-time")


def may_have_pages(operation: Operation) -> bool:
    """A reply that the document leaves open counts, since it may come with a `Link` header."""
    if operation.write or operation.method == "HEAD":
        return False
    if operation.paging or not operation.reply:
        return True
    types, properties = types_of(operation.reply), properties_of(operation.reply)
    if "array" in types or not properties:
        return not types or bool(types & {"array", "object"})
    return "id" not in properties and any("array" in types_of(schema) for schema in properties.values())


def picks_a_page(operation: Operation, query: Collection[str]) -> bool:
    """A page's size is no such choice: a lookup that asks for large pages still needs all of them."""
    if operation.paging and operation.paging.parameter in query:
        return True
    return any(_letters(name) in (*_PAGES, *_OFFSETS, *_CURSORS) for name in query)
