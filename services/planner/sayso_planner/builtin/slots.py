"""The places in a call that take a value, and what each takes."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from sayso.model.steps import pointer_to
from sayso.openapi.model import Operation, Parameter
from sayso.openapi.search import stems, words
from sayso_planner.builtin.english import ARTICLES, PEOPLE, PREPOSITIONS, stemmed
from sayso_planner.builtin.paths import (
    ID_WORDS,
    KEY_WORDS,
    NAME_WORDS,
    SERIAL_WORDS,
    head_noun,
    parameter_nouns,
    segments,
)
from sayso_planner.builtin.shapes import Shape, element_of, shape_of

# In a slot's keys, the one item of a list.
ITEM = "0"

_LOCATIONS = {"path": "path_params", "query": "query", "header": "headers"}
_SEARCH_TEXT = frozenset(
    {"q", "query", "search", "searchterm", "searchtext", "searchquery", "term", "keyword", "keywords"}
)
_PROSE = stemmed("body text content message comment note")
_PAGING = frozenset({"page", "offset", "cursor", "after", "before", "limit", "perpage", "pagesize"})
_SILENT = ARTICLES | PREPOSITIONS | stemmed("is has have enable allow include")
_MARKED_CHOICE = re.compile(r"(?:\*\*|`|\")([a-z][\w-]{1,20})(?:\*\*|`|\")")
_BODY_DEPTH = 2


@dataclass(frozen=True, eq=False)
class Slot:
    location: str
    keys: tuple[str, ...]
    name: str
    # Of the value, or of each item if `many`.
    shape: Shape
    description: str
    required: bool
    many: bool
    words: tuple[str, ...]
    choices: tuple[Any, ...]
    # The kinds of thing that the value picks out, if it picks one out.
    kinds: tuple[str, ...] = ()
    # An id or a serial number, so that a name will not do.
    opaque: bool = False
    # The thing that the call acts on, rather than where that thing is.
    target: bool = False
    # The path parameter that follows at once, as `b` does in `/{a}/{b}`.
    partner: str = ""

    @cached_property
    def in_path(self) -> bool:
        return self.location == "path_params"

    @cached_property
    def place(self) -> tuple[str, ...]:
        """The keys that lead from a step to the value, or to the first of several."""
        return (self.location, *self.keys, *([ITEM] if self.many else []))

    @cached_property
    def pointer(self) -> str:
        """Where a form puts the value, or the list of them."""
        return pointer_to((self.location, *self.keys))

    def place_of(self, item: int) -> list[str | int]:
        return [item if key == ITEM else key for key in self.place]

    @cached_property
    def identity(self) -> str:
        """The same for the slots of different operations that take the same value."""
        return self.kinds[0] if self.kinds else self.name

    @cached_property
    def is_name(self) -> bool:
        inner = len(self.keys) - self.keys.count(ITEM) > 1 and not self.required
        return not self.in_path and not self.opaque and not inner and not NAME_WORDS.isdisjoint(self.words[-1:])

    @cached_property
    def is_prose(self) -> bool:
        return self.shape.type == "string" and not _PROSE.isdisjoint(self.words[-1:])

    @cached_property
    def is_search_text(self) -> bool:
        return self.shape.type == "string" and "".join(words(self.name)) in _SEARCH_TEXT

    @cached_property
    def is_person(self) -> bool:
        return not PEOPLE.isdisjoint((*self.kinds, *self.words)) or "username" in self.description.lower()

    @cached_property
    def is_switch(self) -> bool:
        """Set by a word such as "urgent", not by a value."""
        return bool(self.choices) or self.shape.type == "boolean"

    @cached_property
    def is_serial(self) -> bool:
        return not SERIAL_WORDS.isdisjoint(self.words[-1:])

    @cached_property
    def is_number(self) -> bool:
        return self.shape.type in ("integer", "number")


def slots_of(operation: Operation, kinds: set[str]) -> list[Slot]:
    slots = [
        _parameter_slot(operation, parameter)
        for parameter in operation.parameters
        if parameter.location in _LOCATIONS
        and (parameter.required or (parameter.location == "query" and "".join(words(parameter.name)) not in _PAGING))
    ]
    order = [segment.parameter for segment in segments(operation.path)]
    slots.sort(key=lambda slot: order.index(slot.name) if slot.in_path and slot.name in order else len(order))
    if operation.body:
        in_query = {slot.name for slot in slots if slot.location == "query"}
        body = _body_slots(shape_of(operation.body.schema), (), required=True)
        slots += [slot for slot in body if slot.name not in in_query or (slot.required and operation.body.required)]
    return [slot if slot.in_path else _with_kinds(slot, operation, kinds) for slot in slots]


def _parameter_slot(operation: Operation, parameter: Parameter) -> Slot:
    location = _LOCATIONS[parameter.location]
    slot = _slot(location, (parameter.name,), shape_of(parameter.schema), parameter.required, parameter.description)
    if not slot.in_path or slot.shape.choices:
        return slot
    names = [segment.parameter for segment in segments(operation.path)]
    following = names[names.index(parameter.name) + 1 :] if parameter.name in names else []
    return replace(
        slot,
        choices=(),
        kinds=parameter_nouns(operation.path, parameter.name),
        opaque=slot.is_number or (_holds_id(slot) and (operation.write or "name" not in words(slot.description))),
        target=not following,
        partner=following[0] if following else "",
    )


def _body_slots(shape: Shape, keys: tuple[str, ...], required: bool) -> Iterator[Slot]:
    element = element_of(shape)
    if not element.fields:
        if element.type not in ("object", "array") and element.format != "binary" and (keys or shape.type):
            yield _slot("body", keys, shape, required, "")
    elif len(keys) - keys.count(ITEM) < _BODY_DEPTH:
        keys = keys if element is shape else (*keys, ITEM)
        for name, schema in element.fields.items():
            child = shape_of(schema)
            needed = required and (name in element.required or (bool(keys) and len(element.fields) == 1))
            if not child.read_only and (needed or not child.description.lower().startswith("deprecated")):
                yield from _body_slots(child, (*keys, name), needed)


def _slot(location: str, keys: tuple[str, ...], shape: Shape, required: bool, description: str) -> Slot:
    element = element_of(shape)
    named = [key for key in keys if key != ITEM]
    description = description or shape.description
    marked = tuple(dict.fromkeys(_MARKED_CHOICE.findall(description))) if element.type == "string" else ()
    own = tuple(word for word in stems(" ".join(named)) if word not in _SILENT)
    listed = len(marked) > 1 and len(description) < 400 and ID_WORDS.isdisjoint(own)
    return Slot(
        location=location,
        keys=keys,
        name=named[-1] if named else "body",
        shape=replace(element, default=shape.default),
        description=description,
        required=required,
        many=element is not shape,
        words=own or tuple(stems(" ".join(named))),
        choices=element.choices or (marked if listed else ()),
    )


def _holds_id(slot: Slot) -> bool:
    last = slot.words[-1:]
    return not ID_WORDS.isdisjoint(last) or not SERIAL_WORDS.isdisjoint(last) or slot.shape.format == "uuid"


def _with_kinds(slot: Slot, operation: Operation, kinds: set[str]) -> Slot:
    """Marks a query parameter or a field that holds the id of something."""
    if slot.choices or slot.shape.type == "boolean":
        return slot
    nouns = [word for word in slot.words if word not in KEY_WORDS]
    named = tuple(noun for noun in nouns[-1:] if noun in kinds)
    described = stems(slot.description[:200])
    by_id = slot.shape.type in ("integer", "") or ("id" in described and "name" not in described)
    if not ID_WORDS.isdisjoint(slot.words[-1:]):
        if slot.keys == ("id",) and slot.location == "body" and not slot.required:
            return replace(slot, opaque=True)
        own = tuple(noun for noun in [head_noun(operation.path)] if noun in kinds and not nouns)
        found = named or own or tuple(dict.fromkeys(word for word in described if word in kinds and word not in PEOPLE))
        return replace(slot, kinds=found or tuple(nouns[-1:]), opaque=True)
    if named and by_id and slot.words[-1] == named[0]:
        return replace(slot, kinds=named, opaque=True)
    return slot
