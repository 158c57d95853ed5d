"""Finds a value in the replies of the lookups that ran."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any, NamedTuple

from sayso.text import shorten
from sayso_planner.interface import Lookup
from sayso_planner.validator.fields import Field, is_id, is_name, is_serial, name_words, text_of

_LABELS = ("name", "title", "full_name", "display_name", "login", "username", "label", "email", "subject", "summary")
_LINKS = ("url", "href")


class Sighting(NamedTuple):
    lookup: Lookup
    # The nearest object around the value, and the value's key in it. A bare value has neither.
    holder: dict[str, Any]
    key: str


class Results:
    """The places where the wanted values occur. The replies are walked once, and only if a value is asked for."""

    def __init__(self, lookups: Sequence[Lookup], wanted: set[str], said: str) -> None:
        self._lookups = lookups
        self._wanted = wanted
        self._said = said.casefold()

    def note(self, value: str, field: Field) -> str | None:
        """Says where the value stands, if that is a place that can supply the field."""
        fitting = [sighting for sighting in self._sightings.get(value, []) if _supplies(sighting.key, value, field)]
        if not fitting:
            return None
        lookup, holder, key = max(fitting, key=lambda sighting: self._relevance(sighting, field))
        label = label_of(holder)
        what = f"the {shorten(key, 40)}" if key else "a result"
        whose = f" of {shorten(label, 80)}" if label and label != value else ""
        return f"{what}{whose}, from step {lookup.number}"

    def _relevance(self, sighting: Sighting, field: Field) -> tuple[bool, bool, bool]:
        label = label_of(sighting.holder).casefold()
        return bool(label) and label in self._said, sighting.key == field.name, sighting.key == "id"

    @cached_property
    def _sightings(self) -> dict[str, list[Sighting]]:
        found = defaultdict(list)
        for lookup in reversed(self._lookups):
            for text, holder, key in _scalars(lookup.reply):
                if text in self._wanted:
                    found[text].append(Sighting(lookup, holder, key))
        return found


def label_of(item: dict[str, Any]) -> str:
    """What a person would call the item."""
    keys = [*_LABELS, *(key for key in item if name_words(key)[-1:] in (("name",), ("title",)))]
    return next((item[key] for key in keys if isinstance(item.get(key), str) and item[key]), "")


def _supplies(key: str, value: str, field: Field) -> bool:
    """An id comes from an id, never from a count or from prose that happens to hold the same characters."""
    if not key:
        return not (field.holds_id and " " in value)
    if is_id(key) or is_serial(key) or name_words(key) == name_words(field.name):
        return True
    if value.lstrip("-").replace(".", "", 1).isdigit():
        shared = not set(name_words(key)).isdisjoint(name_words(field.name))
        return not field.holds_id and (is_name(key) or (shared and not field.identifies))
    if field.holds_id:
        return is_name(key) and " " not in value
    return is_name(key) or not field.identifies or name_words(key)[-1:] == name_words(field.name)[-1:]


def _scalars(reply: Any) -> Iterator[tuple[str, dict[str, Any], str]]:
    """Breadth first, so that an item comes before what is nested in it."""
    level: list[tuple[Any, dict[str, Any], str]] = [(reply, {}, "")]
    while level:
        deeper: list[tuple[Any, dict[str, Any], str]] = []
        for value, holder, key in level:
            if isinstance(value, dict):
                deeper += [(item, value, name) for name, item in value.items()]
                if all(isinstance(item, dict) for item in value.values()):
                    yield from ((name, item, "key") for name, item in value.items() if not name.isalpha())
            elif isinstance(value, list):
                deeper += [(item, holder, key) for item in value]
            elif value is not None and not isinstance(value, bool):
                yield text_of(value), holder, key
                if key in _LINKS:
                    yield text_of(value).rstrip("/").rpartition("/")[2], holder, "id"
        level = deeper
