"""What is shown of a thing that a write deletes."""

from collections.abc import Iterator
from typing import Any

from sayso.openapi import Operation, Schema
from sayso.openapi.shapes import types_of
from sayso_executor.preview import records
from sayso_executor.preview.edits import Edit, Path, field_for
from sayso_executor.preview.records import Record
from sayso_executor.preview.values import is_blank
from sayso_executor.preview.words import names_an_id, noun, words
from sayso_executor.preview.writes import Write, body_schema, list_field, subject_of, takes_only_input, writable

MOST_SHOWN = 30
_DEPTH = 3
# The schema of a field that no write takes, and of one that only a write changes.
SERVERS_OWN: Schema = {"readOnly": True}
USERS_OWN: Schema = {"readOnly": False}


def removed_fields(write: Write, record: Record, *, part: bool = False) -> list[Edit]:
    """Every field with a value: its id and name first, and flags, times and nested settings last."""
    keys = {**records.ids_of(record), **{key: value for key, value in record.items() if _is_name(record, value)}}
    if not part and keys and is_membership(write):
        record = keys
    settable = {key: {} for key in record} if part else _settable_fields(write, record)
    ranked = sorted(record, key=lambda key: (key not in keys, _is_detail(record[key]), key not in settable))
    return [edit for key in ranked for edit in _fields((key,), record[key], settable.get(key, SERVERS_OWN))]


def _is_detail(value: Any) -> bool:
    return (
        value == 0
        or isinstance(value, bool)
        or records.is_time(value)
        or (isinstance(value, dict) and "id" not in value)
    )


def _is_name(record: Record, value: Any) -> bool:
    return bool(value) and value == records.name_of(record)


def is_membership(write: Write) -> bool:
    """Whether the path only ties together things that exist without it, so that its deletion destroys neither."""
    post = write.routes.write("POST", write.address.parent.shape) if write.address.is_item else None
    if write.routes.is_membership(write.address.shape):
        return True
    return post is not None and bool(id_field(post) or (list_field(post) and write.address.parent.values))


def id_field(operation: Operation) -> str | None:
    """The field of a body that takes nothing but the id of something else."""
    names = list(writable(body_schema(operation)))
    return names[0] if len(names) == 1 and names_an_id(names[0]) and not list_field(operation) else None


def _settable_fields(write: Write, record: Record) -> dict[str, Schema]:
    routes, shape = write.routes, write.address.shape
    settable: dict[str, Schema] = {}
    for operation in routes.writes(shape, "PUT", "PATCH", "POST") + routes.writes(shape[:-1], "POST"):
        wrapper = body_wrapper(operation, record, subject_of(shape))
        schema = writable(body_schema(operation))[wrapper] if wrapper else body_schema(operation)
        fields = writable(schema)
        if not fields and (wrapper or schema.get("additionalProperties", False) is not False):
            settable = {key: {} for key in record} | settable
        rule = USERS_OWN if takes_only_input(schema) else {}
        settable |= {key: rule for name in fields if (key := field_for(record, name))}
    return settable


def body_wrapper(operation: Operation, record: Record, subject: str) -> str | None:
    """The field of the operation's body that holds the whole record."""
    names = (name for name, rule in writable(body_schema(operation)).items() if types_of(rule) <= {"object", "null"})
    return next((name for name in names if noun(name) in (subject, "data") and not field_for(record, name)), None)


def _fields(path: Path, value: Any, rule: Schema) -> Iterator[Edit]:
    # Addresses that the server derives say nothing that the id does not.
    if is_blank(value) or (rule is SERVERS_OWN and words(path[-1])[-1:] in (("url",), ("links",), ("href",), ("uri",))):
        return
    if len(path) > 1 and isinstance(value, list) and records.is_server_kept(path[-1], value):
        return
    if isinstance(value, dict) and (path == ("metadata",) or not records.ids_of(value)) and len(path) < _DEPTH:
        for key, item in value.items():
            yield from _fields((*path, key), item, {} if rule is USERS_OWN else rule)
    else:
        yield Edit(path, None, rule, True, _brief(value), value)


def _brief(value: Any) -> Any:
    """Another record is shown by its id, since its own fields do not go."""
    if isinstance(value, list):
        return [_brief(item) for item in value]
    if not isinstance(value, dict):
        return value
    lasting = {key: _brief(item) for key, item in value.items() if not records.is_server_kept(key, item)}
    return next(iter(records.ids_of(value).values()), lasting)
