"""An API's reply in a few lines, for a person."""

import html
import itertools
import json
import re
from collections.abc import Iterator
from typing import Any

from sayso.lists import find_rows
from sayso.replies import Reply
from sayso.text import block, inline, shorten, visible

_ROOM = 1800
_ROWS, _COLUMNS, _FIELDS = 25, 5, 10
_CELL, _VALUE, _EXCERPT = 60, 200, 1000

# The first that matches a field's name says how much it tells. Fields that match none rank as "other".
_TELLING = [
    r"id|number|key|code|sku",
    r"name|title|label|login|user_?name|subject|summary",
    r"state|status|message|result|error|type|kind",
    r"full_?name|display_?name|e?mail|description|body|text|content|price|amount|total|count|quantity|value",
]
_DULL = r".*(url|uri|href|link|path|hash|_at|[_-]ids?)|_.*"
_RANKS = [re.compile(pattern, re.IGNORECASE) for pattern in _TELLING]
_DULL_NAME = re.compile(_DULL, re.IGNORECASE)
_TAGS = re.compile(r"<(script|style|head)\b.*?(</\1>|$)|<[^<>]*>", re.DOTALL | re.IGNORECASE)


def summarise(reply: Reply) -> str:
    """Markdown of about 2,000 characters at most."""
    if (rows := find_rows(reply.body)) is not None and _mostly_rows(reply.body, rows):
        return _list(rows, reply)
    if reply.kind == "empty":
        return "The reply has no content." if reply.complete else "The reply's content did not arrive."
    if reply.kind == "binary":
        text = f"The reply is {inline(_binary(reply))}."
    elif isinstance(reply.body, dict) and reply.body:
        text = _record(reply.body)
    else:
        text = block(_bounded(_as_text(reply.body), _ROOM // 3))
    return text if reply.complete else f"{text}\n\nThis is not the whole reply: it was too large, or broke off."


def excerpt(reply: Reply) -> str:
    """What an error reply says, as bounded plain text."""
    if reply.kind == "empty":
        return ""
    if reply.kind == "binary":
        return f"({_binary(reply)})"
    text = _as_text(reply.body)
    if reply.kind == "text" and "html" in reply.content_type.lower():
        text = " ".join(html.unescape(_TAGS.sub(" ", text[: 50 * _EXCERPT])).split())
    return _bounded(text, _EXCERPT)


def _mostly_rows(body: Any, rows: list[Any]) -> bool:
    """False for an object that merely has a list of words, or an empty one, among its fields."""
    return body is rows or (bool(rows) and isinstance(rows[0], dict)) or len(_fields(body)) <= 1 or _counts_only(body)


def _counts_only(body: dict[str, Any]) -> bool:
    return all(re.search("total|count|page|next|prev|limit|offset|more|^ok$", name, re.I) for name in _fields(body))


def _list(rows: list[Any], reply: Reply) -> str:
    if not rows:
        return "The list is empty." if reply.complete else "The pages fetched are empty, but the list may go on."
    records = [_fields(row) if isinstance(row, dict) else {} for row in rows[:_ROWS]]
    if columns := _columns(records):
        head = [_table_row([_cell(name) for name in columns]), _table_row(["---"] * len(columns))]
        lines = (_table_row([_cell(record.get(name)) for name in columns]) for record in records)
    else:
        head, lines = [], (f"- {_cell(row, _VALUE)}" for row in rows[:_ROWS])
    shown = _fitting(lines, _ROOM - sum(map(len, head)))
    count = f"{len(rows):,} {'item' if len(rows) == 1 else 'items'}"
    if reply.pages > 1:
        count += f" on {reply.pages} pages"
    count += f"; the first {len(shown)} are shown." if len(shown) < len(rows) else "."
    if not reply.complete:
        count += " The list was cut short, so there may be more."
    return "\n".join([count, "", *head, *shown]).strip()


def _columns(records: list[dict[str, Any]]) -> list[str]:
    """Names and states first, then fields that tell the rows apart."""
    names = list(dict.fromkeys(name for record in records for name in record))
    same = {name for name in names if len(records) > 1 and all(r.get(name) == records[0].get(name) for r in records)}
    ranked = sorted(names, key=lambda name: _rank(name, records) + 2 * (name in same and _rank(name, records) > 2))
    columns: list[str] = []
    for name in ranked:
        if len(columns) == _COLUMNS or (len(columns) > 1 and _rank(name, records) > len(_RANKS) + 1):
            break
        if not any(all(record.get(name) == record.get(other) for record in records) for other in columns):
            columns.append(name)
    return columns


def _record(body: dict[str, Any]) -> str:
    fields = _fields(body) or body
    names = sorted(fields, key=lambda name: _rank(name, [fields]))[:_FIELDS]
    lines = _fitting((f"- {_cell(name)}: {_cell(fields[name], _VALUE)}" for name in names), _ROOM)
    left_out = len(body) - len({name if name in body else name.partition(".")[0] for name in names[: len(lines)]})
    return "\n".join(lines) + (f"\n\nOther fields in the full reply: {left_out}." if left_out > 0 else "")


def _fields(record: dict[str, Any], nested: bool = True) -> dict[str, Any]:
    """The values that fit on a line. A related record stands as its name, and a wrapped one is opened."""
    fields: dict[str, Any] = {}
    for name, value in itertools.islice(record.items(), 200):
        if isinstance(value, list) and value and nested:
            if len(record) > 1 and (words := [word for item in value[:10] if (word := _name_of(item)) is not None]):
                fields[name] = ", ".join(map(str, words)) + (", …" if len(value) > 10 else "")
        elif isinstance(value, dict) and nested:
            if len(record) > 3 and (word := _name_of(value)) is not None:
                fields[name] = word
            else:
                fields |= {f"{name}.{key}": item for key, item in _fields(value, nested=False).items()}
        elif value not in (None, "") and not isinstance(value, dict | list):
            fields[name] = value
    return fields


def _name_of(value: Any) -> Any:
    if isinstance(value, dict):
        return next((item for key, item in value.items() if _RANKS[1].fullmatch(key) and isinstance(item, str)), None)
    return None if isinstance(value, list) else value


def _rank(name: str, records: list[dict[str, Any]]) -> int:
    for rank, pattern in enumerate(_RANKS):
        if pattern.fullmatch(name.rpartition(".")[2]):
            return len(_RANKS) if "." in name and rank != 1 else rank
    if _DULL_NAME.fullmatch(name):
        return len(_RANKS) + 2
    return len(_RANKS) + (not any(record.get(name) for record in records))


def _fitting(lines: Iterator[str], room: int) -> list[str]:
    kept = []
    for line in lines:
        if (room := room - len(line) - 1) < 0:
            break
        kept.append(line)
    return kept


def _table_row(cells: list[str]) -> str:
    return f"| {' | '.join(cells)} |"


def _cell(value: Any, most: int = _CELL) -> str:
    return "" if value is None else inline(_bounded(_as_text(value), most))


def _bounded(text: str, most: int) -> str:
    """Hidden characters grow when they are spelt out, so the bound is applied after that too."""
    return shorten(visible(text.strip()[: most + 1]), most)


def _as_text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _binary(reply: Reply) -> str:
    size = len(reply.body.rstrip("=")) * 3 // 4
    return f"{size:,} bytes of {reply.content_type.partition(';')[0][:80] or 'binary data'}"
