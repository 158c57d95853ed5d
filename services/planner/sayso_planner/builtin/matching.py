"""Finds the things that were meant in a lookup's reply."""

import difflib
import json
import re
import unicodedata
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from sayso.model.lists import find_rows
from sayso.openapi.search import stems, words
from sayso_planner.builtin.paths import ID_WORDS, NAME_WORDS, SERIAL_WORDS
from sayso_planner.builtin.readings import Pick
from sayso_planner.builtin.resources import Place, Supply
from sayso_planner.builtin.slots import Slot

Item = dict[str, Any]

_OTHER_NAMES = frozenset({"label", "email", "subject", "summary", "text", "body", "content", "key", "code", "sku"})
_LEAST_RESEMBLANCE = 0.8


@dataclass(frozen=True)
class Match:
    items: list[Item]
    # False if they only resemble what was asked for.
    exact: bool = True


def key_for(slot: Slot, fields: Collection[str]) -> str | None:
    """The field of a thing that holds what the slot takes."""
    spelt = {tuple(stems(name)): name for name in reversed(list(fields))}
    last = slot.words[-1:]
    wanted: list[tuple[str, ...]] = [tuple(stems(slot.name))]
    if not SERIAL_WORDS.isdisjoint(last):
        wanted += [("number",), ("index",)]
    elif not slot.opaque:
        wanted += [(*slot.kinds[:1], "name"), *([("login",), ("usernam",)] if slot.is_person else [])]
        wanted += [last, ("slug",), ("key",), ("name",)]
    wanted += [last, ("id",), (*slot.kinds[:1], "id"), ("uuid",)] if slot.opaque or slot.in_path else []
    if slot.opaque and ID_WORDS.isdisjoint(last) and SERIAL_WORDS.isdisjoint(last):
        wanted = wanted[-3:]
    return next((spelt[name] for name in wanted if name in spelt), None)


def items_in(reply: Any, supply: Supply) -> list[Item]:
    items = [item for place in supply.places for item in _at(reply, place)]
    # A reply need not keep to its schema, and there may be none.
    if not supply.nested and not any(names_of(item) or "id" in item for item in items):
        rows = find_rows(reply)
        return [row for row in rows if isinstance(row, dict)] if rows is not None else items
    return items


def _at(value: Any, place: Place) -> list[Item]:
    if isinstance(value, list):
        return [item for each in value for item in _at(each, place)]
    if not isinstance(value, dict):
        return []
    return _at(value.get(place[0]), place[1:]) if place else [value]


def names_of(item: Item) -> list[str]:
    named = [key for key in item if key in _OTHER_NAMES or not NAME_WORDS.isdisjoint(stems(key)[-1:])]
    named.sort(key=lambda key: (key in _OTHER_NAMES, len(words(key))))
    return [item[key] for key in named if isinstance(item[key], str) and item[key]]


def by_name(items: list[Item], name: str) -> Match:
    """Only the best grade of match counts: the very name, then the name in another case, then a part of one."""
    folded = fold(name)
    named = [(item, names_of(item)) for item in items]
    for same in (
        [item for item, names in named if name in names[:1]],
        [item for item, names in named if name.casefold() in map(str.casefold, names[:1])],
        [item for item, names in named if folded and folded in map(fold, names)],
    ):
        if same:
            return Match(same)
    partial = [item for item, names in named if folded and any(folded in fold(other) for other in names)]
    return Match(
        partial or [item for item, names in named if names and _resembles(folded, fold(names[0]))], exact=False
    )


def by_hints(items: list[Item], hints: tuple[str, ...]) -> list[Item]:
    wanted = [fold(hint) for hint in hints]
    return [item for item in items if any(hint in fold(json.dumps(item, ensure_ascii=False)) for hint in wanted)]


def by_place(items: list[Item], pick: Pick) -> list[Item]:
    key = _date_key(items) if pick.order or pick.rank == -1 else None
    # "The last" is the last made, whichever way the list runs.
    if key and (pick.order or "creat" in key):
        dated = [item for item in items if isinstance(item.get(key), str) and item[key]]
        items = sorted(dated, key=lambda item: item[key], reverse=pick.order == "newest")
    if pick.count:
        return items[-pick.count :] if pick.rank == -1 else items[: pick.count]
    if pick.rank and not pick.every:
        return items[-1:] if pick.rank < 0 else items[pick.rank - 1 : pick.rank]
    return items


def fold(text: str) -> str:
    """Without case, accents or punctuation. Symbols stay, since they can be all that tells two names apart."""
    plain = unicodedata.normalize("NFKD", text.casefold())
    kept = (
        char
        if unicodedata.category(char)[0] in "LNS"
        else ""
        if unicodedata.combining(char) or char in "'\u2019"
        else " "
        for char in plain
    )
    return " ".join("".join(kept).split())


def _resembles(one: str, other: str) -> bool:
    matcher = difflib.SequenceMatcher(None, one[:200], other[:200])
    return matcher.real_quick_ratio() >= _LEAST_RESEMBLANCE and matcher.ratio() >= _LEAST_RESEMBLANCE


def _date_key(items: list[Item]) -> str | None:
    dates = [key for item in items[:5] for key, value in item.items() if re.match(r"\d{4}-\d\d-\d\d", str(value)[:10])]
    return min(dates, key=lambda key: "creat" not in key, default=None)
