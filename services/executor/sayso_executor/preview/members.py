"""Writes that add to a list, take from it or replace it, such as the members of a group."""

from typing import Any, Literal

from sayso.openapi import Schema
from sayso.openapi.shapes import properties_of
from sayso_executor.preview import records
from sayso_executor.preview.edits import Edit, Path, field_for
from sayso_executor.preview.states import State
from sayso_executor.preview.values import NoWrittenFormError, as_written, is_object
from sayso_executor.preview.words import noun, words
from sayso_executor.preview.writes import ADDING, UPDATING, Write, list_field, subject_of

Mode = Literal["add", "remove", "replace"]
_REMOVING = frozenset(("remove", "delete", "unassign", "detach"))
_IDS: Schema = {"type": "array", "items": {"type": "integer"}}


def member_edit(write: Write, state: State) -> Edit | None:
    """The list before and after. None if the write is not of this kind, or the state holds no such list."""
    clears = write.method == "DELETE" and write.call.body is None and not write.call.query
    if write.address.is_item or not (write.members or clears) or (found := list_in(write, state)) is None:
        return None
    place, rows = found
    name, items = write.members or (None, [])
    schema = _IDS if clears else properties_of(write.schema).get(name, {}) if name else write.schema
    if (mode := "replace" if clears else mode_of(write, place)) is None:
        return None
    if mode != "replace" and any(map(is_object, items)):
        return None
    try:
        before = as_written(rows, name or "", schema, items)
    except NoWrittenFormError:
        return None
    after = {"add": before + without(items, before), "remove": without(before, items), "replace": items}[mode]
    return Edit((name,) if name else (), after, schema, True, before, rows, place)


def without(items: list[Any], others: list[Any]) -> list[Any]:
    texts = set(map(str, others))
    return [item for item in items if str(item) not in texts]


def list_in(write: Write, state: State) -> tuple[Path, list[Any]] | None:
    """The list that the write's path names, and its place in the reply."""
    subject = subject_of(write.address.shape[: state.depth])
    value, place = state.value, Path()
    while key := records.wrapper_key(value, subject):
        value, place = value[key], (*place, key)
    if isinstance(value, list) and state.source != "parent":
        return place, value
    if not isinstance(value, dict):
        return None
    if state.source != "parent":
        rows = records.rows_of(value, subject)
        return next((((*place, key), rows) for key in value if rows is not None and value[key] is rows), None)
    segment = noun("_".join(word for word in words(write.address.last) if word not in ADDING | UPDATING | _REMOVING))
    name = write.members[0] if write.members else None
    keys = [key for key in value if noun(key) == segment]
    if name and (key := field_for(value, name)) and noun(key).endswith(segment):
        keys.insert(0, key)
    is_list = keys and (isinstance(value[keys[0]], list) or (value[keys[0]] is None and write.members))
    return ((*place, keys[0]), value[keys[0]] or []) if is_list else None


def mode_of(write: Write, place: Path) -> Mode | None:
    """None where the document leaves it open."""
    said = write.verbs | set(words(write.address.last))
    if write.method == "DELETE" or said & _REMOVING:
        return "remove"
    if said & ADDING and not said & UPDATING:
        return "add"
    if write.method == "PUT" or (said & UPDATING and not said & ADDING):
        return "replace"
    shape, routes = write.address.shape, write.routes
    if write.method != "POST" or said & UPDATING:
        return None
    delete = routes.write("DELETE", shape)
    if routes.items_in(shape) or routes.write("PUT", shape) or (delete and list_field(delete)):
        return "add"
    # With no way to take one member out, a POST of the very field that the read shows sets that field.
    return "replace" if write.members and place[-1:] == (write.members[0],) else None
