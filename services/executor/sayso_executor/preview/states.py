"""Finds the read that shows what a write touches, and makes it."""

from dataclasses import dataclass, replace
from typing import Any, Literal

from sayso.model.steps import references
from sayso.openapi import Operation
from sayso.openapi.shapes import properties_of
from sayso_executor.preview import records
from sayso_executor.preview.addresses import SLOT, Address, parse
from sayso_executor.preview.reader import Reading
from sayso_executor.preview.values import is_object
from sayso_executor.preview.words import noun, plain, words
from sayso_executor.preview.writes import Write, subject_of, writable

# The words of `/orders/{id}/actions/cancel` after the order.
_ACTION_SEGMENTS = 2
# The `status` of a state that is not known because the record that it belongs to is not there.
GONE = 404
_WIDENING = frozenset(("all", "archived", "deleted", "hidden", "inactive", "disabled", "expired", "stopped"))
_ORDINARY_WORDS = ("name", "id", "type", "value", "description", "content", "message", "key", "data")


@dataclass(frozen=True)
class State:
    """What the API shows now. It is stored in the run, so it holds only JSON."""

    found: Literal["present", "absent", "unknown"]
    # `own` is a reply about the thing itself, `row` its entry in a list, and `parent` the record that it belongs to.
    source: Literal["own", "row", "parent"] = "own"
    value: Any = None
    # How many segments of the write's path lead to `value`.
    depth: int = 0
    # Only where the read was of the very address that is written.
    etag: str = ""
    # Why it is not known, as the end of a sentence.
    problem: str = ""
    # Equal for states of the same thing that were read in the same way.
    origin: str = ""
    # The status of a read that failed.
    status: int | None = None


def unknown(problem: str, status: int | None = None) -> State:
    return State("unknown", problem=problem, status=status)


NO_READ = unknown("the API's document has no read that shows it")


def chosen_read(write: Write) -> str | Literal[False] | None:
    """The operator's `preview_reads` entry for the write."""
    wanted = (write.method, parse(write.call.path)[0])
    for key, read in write.settings.preview_reads.items():
        method, _, path = key.partition(" ")
        if (method.upper(), parse(path.strip())[0]) == wanted:
            return read
    return None


async def read_state(write: Write) -> State:
    address = write.address
    if (chosen := chosen_read(write)) is False:
        return unknown("the operator has turned off the preview of this operation")
    if waiting := references(write.call.model_copy(update={"body": None})):
        return unknown(f"what it touches depends on the reply to step {waiting[0].step}")
    if write.collection is not None:
        return await _namesake(write, write.collection)
    if chosen:
        return await _chosen(write, chosen)
    if write.operation.fixed_query or "#" in write.call.path:
        state = await item_state(write, address)
        return replace(state, source="parent") if state.found == "present" else NO_READ
    if address.is_item:
        return await _with_details(write, await item_state(write, address, written=True))
    if named := await _named_in_body(write):
        return named
    state = await _own(write, address, written=True)
    if state is NO_READ or (state.found == "absent" and write.method == "POST"):
        return await parent_state(write)
    return state


async def item_state(write: Write, address: Address, *, written: bool = False) -> State:
    """Of the thing at an address, from its own read or else from the list that holds it."""
    state = await _own(write, address, written=written)
    # Some APIs answer 400 for what is not there. A read that is forbidden is not worked around.
    if address.is_item and (state is NO_READ or state.status in (400, 405)):
        listed = await _row(write, address)
        return state if listed is NO_READ else listed
    return state


async def parent_state(write: Write) -> State:
    """Of the record that an action, or a list or a part with no read of its own, belongs to."""
    address = write.address
    for _ in range(_ACTION_SEGMENTS):
        address = address.parent
        if not address.shape:
            break
        if not address.is_item and write.routes.items_in(address.shape):
            break
        state = await item_state(write, address)
        if state.found == "absent":
            return unknown("the API does not have the record that this belongs to", GONE)
        if state is not NO_READ or address.is_item:
            return replace(state, source="parent") if state.found == "present" else state
    return NO_READ


async def _own(write: Write, address: Address, *, written: bool = False) -> State:
    routes = write.routes
    # Administrators often write under a prefix what everyone reads without it.
    public = Address(address.shape[1:], address.values) if address.shape[:1] == ("admin",) else None
    place = public if public and address.is_item and not routes.read(address.shape) else address
    if (read := routes.read(place.shape)) is None:
        return NO_READ
    query = selectors(write, read) if written else {}
    if query is None:
        return unknown("the step writes to a new place, which cannot be read yet")
    reading = await write.read(read, place, {name: value for name, (_, value) in query.items()})
    state = _state_of(reading, len(address.shape))
    return state if written and place is address else replace(state, etag="")


def _state_of(reading: Reading, depth: int) -> State:
    if reading.missing:
        return State("absent", depth=depth, origin=reading.origin)
    if reading.problem or not reading.complete:
        return unknown(reading.problem or "the reply is too long to read whole", reading.status)
    return State("present", value=reading.body, depth=depth, etag=reading.etag, origin=reading.origin)


def selectors(write: Write, read: Operation) -> dict[str, tuple[str, Any]] | None:
    """By parameter of the read: the field of the body that says which copy is written, such as a branch, and its value.

    Such a field is one that the record does not have, and that the parameter is named after or described by.
    None if the body names a new copy.
    """
    shown = properties_of(records.record_schema(read.reply, subject_of(write.address.shape)))
    if not shown or not is_object(write.body) or not write.address.is_item:
        return {}
    found = {}
    for name, value in write.body.items():
        bare = plain(name).removeprefix("new")
        if not isinstance(value, str) or bare in _ORDINARY_WORDS or records.key_for(shown, bare):
            continue
        for parameter in (each for each in read.parameters if each.location == "query"):
            if bare in (plain(parameter.name), *words(parameter.description)):
                if bare != plain(name):
                    return None
                found[parameter.name] = name, value
    return found


async def _row(write: Write, address: Address) -> State:
    holder = address.parent
    if SLOT in holder.last:
        return NO_READ
    if read := write.routes.read(holder.shape):
        reading = await write.read(read, holder)
    elif holder.parent.is_item and (read := write.routes.read(holder.parent.shape)):
        reading = await write.read(read, holder.parent)
        record = records.fields_of(reading.body, subject_of(holder.parent.shape))
        if not reading.problem and not records.key_for(record, holder.last):
            return NO_READ
        reading = replace(reading, body=record.get(records.key_for(record, holder.last) or "") or [])
    else:
        return NO_READ
    return _row_in(reading, read, address, write.routes.variable(address.shape))


def _row_in(reading: Reading, read: Operation, address: Address, variable: str) -> State:
    if reading.problem:
        return unknown(reading.problem)
    matches = _matching(reading.body, address.values[-1], variable, subject_of(address.shape))
    if matches is None or len(matches) > 1:
        return unknown(f"{read.method} {read.path} does not show which entry is meant")
    if not matches and not reading.complete:
        return unknown(f"it is not in the part of {read.method} {read.path} that was read")
    if not matches and _may_hide_rows(read):
        return unknown(f"it is not in {read.method} {read.path}, which may not list them all")
    origin = f"{reading.origin} {address.key[-2:]}"
    return State(
        "present" if matches else "absent", "row", next(iter(matches), None), len(address.shape), origin=origin
    )


def _may_hide_rows(read: Operation) -> bool:
    """Whether the list has a filter that applies unless it is told otherwise, such as to open items."""
    return any(
        not _WIDENING.isdisjoint(words(each.name))
        or (plain(each.name) in ("state", "status") and each.schema.get("default", "all") != "all")
        for each in read.parameters
        if each.location == "query"
    )


def _matching(body: Any, value: Any, variable: str, subject: str) -> list[Any] | None:
    if (rows := records.rows_of(body, subject)) is not None:
        return records.find_row(rows, value, variable, subject)
    # Otherwise the records may be kept by name.
    named = records.unwrap(body, subject)
    if isinstance(named, dict) and named and all(isinstance(item, dict) for item in named.values()):
        return [item for name, item in named.items() if name.strip("/") == str(value).strip("/")]
    return None


async def _with_details(write: Write, state: State) -> State:
    """Where a read only says that the thing is there, each of its settings may have a read of its own."""
    put = write.routes.write("PUT", write.address.shape)
    if state.found != "present" or state.value is not None or put is None or put.body is None:
        return state
    details: dict[str, Any] = {}
    for name in writable(put.body.schema):
        address = write.address.child(name)
        if read := write.routes.read(address.shape):
            record = records.fields_of((await write.read(read, address)).body, noun(name))
            details |= {name: record[name]} if name in record else {}
    return replace(state, value=details or None)


async def _namesake(write: Write, collection: Address) -> State:
    """What already has the name that a creation gives. Some APIs then update that, and others refuse."""
    body = write.call.body if is_object(write.call.body) else {}
    for shape in write.routes.items_in(collection.shape):
        key = records.key_for(body, write.routes.variable(shape))
        if key and isinstance(body[key], str | int) and write.routes.read(shape):
            state = await _own(write, Address(shape, (*collection.values, body[key])))
            return replace(state, depth=len(collection.shape), origin="")
    return NO_READ


async def _named_in_body(write: Write) -> State | None:
    """For `PUT /things` whose body has the thing's id."""
    shape = (*write.address.shape, SLOT)
    if write.method == "POST" or not is_object(write.call.body) or not write.routes.read(shape):
        return None
    key = records.key_for(write.body, write.routes.variable(shape)) or records.key_for(write.body, "id")
    if key is None or type(write.call.body.get(key)) not in (str, int):
        return None
    state = await item_state(write, write.address.child(SLOT, write.call.body[key]))
    return replace(state, depth=len(write.address.shape))


async def _chosen(write: Write, chosen: str) -> State:
    """The read's variables take the write's values of the same name, or else those in the same position."""
    method, _, path = chosen.partition(" ")
    read = write.routes.declared(method.upper(), path.strip())
    if read is None or read.write:
        return unknown(f"preview_reads names {chosen}, which is not a read of this API")
    shape, names = parse(read.path)
    by_position = dict(zip(names, write.address.values, strict=False))
    values = [by_position.get(name) if (own := write.value_named(name)) is None else own for name in names]
    # The write's new name would filter out the record, which still has the old one.
    filters = (each.name for each in read.parameters if each.location == "query" and each.name not in ("name", "title"))
    query = {name: value for name in filters if (value := write.value_named(name)) is not None}
    reading = await write.read(read, Address(shape, tuple(values)), query)
    subject = subject_of(shape)
    if write.address.is_item and (rows := records.rows_of(reading.body, subject)) is not None:
        return _row_in(replace(reading, body=rows), read, write.address, parse(write.call.path)[1][-1])
    state = _state_of(replace(reading, etag=""), len(write.address.shape))
    key = records.wrapper_key(state.value, subject) or _only_record(state.value)
    wraps_both = is_object(write.body) and is_object(write.body.get(key))
    return replace(state, value=state.value[key]) if key and not wraps_both else state


def _only_record(reply: Any) -> str | None:
    """The key of the one record in a reply such as `{"ok": true, "channel": {...}}`."""
    if not isinstance(reply, dict) or records.identity(reply) or records.name_of(reply):
        return None
    keys = [key for key, item in reply.items() if isinstance(item, dict) and records.identity(item)]
    return keys[0] if len(keys) == 1 else None
