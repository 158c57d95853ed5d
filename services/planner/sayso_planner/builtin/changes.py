"""Reads a short message as a change to values: "set hours to 5", "use 8 instead of 7", "I meant Vulpix"."""

import re
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from sayso_planner.builtin.draft.questions import shown_value
from sayso_planner.builtin.draft.wording import field_name
from sayso_planner.builtin.index import Index
from sayso_planner.builtin.index.actions import Action
from sayso_planner.builtin.index.slots import Slot
from sayso_planner.builtin.parse.english import PLAIN_VERBS, listed
from sayso_planner.builtin.parse.request import Request
from sayso_planner.builtin.parse.spans import bits
from sayso_planner.builtin.rank.search import Context, Search
from sayso_planner.builtin.rank.weights import Weights

LONGEST = 2000

_OPENING = re.compile(
    r"(?i)((yes|yeah|no|nope|ok|okay|oops|sorry|actually|but|please|wait|not (that|this)( one)?|wrong \w+)\b\W*)*"
)
_CLOSING = re.compile(r"(?i)[ ,]*\b(instead|please|thanks)?[.!]*$")
_MEANT = re.compile(
    r"(?i)(use|try|i (meant?|want(ed)?|said)|it'?s|it should be|make (it|that)|same for|(what|how) about) "
)
_SWAPS = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        r"(?P<new>.+?),? (instead of|rather than|not) (?P<old>.+)",
        r"(change|replace) (?P<old>.+?) (to|with|by) (?P<new>.+)",
        r"not (?P<old>[^,]+?)(,| but) (?P<new>.+)",
    )
]
_TRUTH = {"yes": True, "true": True, "on": True, "no": False, "false": False, "off": False}
_SETTING_VERBS = listed("set make change use call name title rename with turn")


@dataclass(frozen=True)
class Swap:
    new: str
    # Empty if the message does not say which value goes.
    old: str = ""


def bare(message: str) -> str:
    """Without the words around a change that only agree, disagree or apologise."""
    opening = _OPENING.match(message.strip())
    return _CLOSING.sub("", message.strip()[opening.end() if opening else 0 :], count=1)


def lines_of(message: str) -> list[str]:
    return list(filter(None, map(bare, re.split(r"[\n;]", message))))


def swaps_in(change: str) -> list[Swap]:
    """The ways to read the change as one value for another."""
    meant = _MEANT.match(change)
    rest = change[meant.end() :] if meant else change
    return [*(Swap(found["new"], found["old"]) for pattern in _SWAPS if (found := pattern.fullmatch(rest))), Swap(rest)]


def settings_in(index: Index, weights: Weights, now: datetime, action: Action, message: str) -> dict[Slot, Any]:
    """The values that the message gives to fields that it names. Empty unless that accounts for all of it."""
    found: dict[Slot, Any] = {}
    for line in lines_of(message):
        settings = _labelled(action, line) or _cued(index, weights, now, action, line)
        if not settings:
            return {}
        found |= settings
    return found


def _labelled(action: Action, line: str) -> dict[Slot, Any]:
    """`name: value`, with the value taken as it stands."""
    if labelled := re.fullmatch(r"([\w ]{1,60}?) ?[:=] *(.+)", line):
        for slot in action.slots:
            if labelled[1].lower() in (slot.name.lower(), field_name(slot)):
                return {slot: typed(slot, labelled[2])}
    return {}


def typed(slot: Slot, text: str) -> Any:
    """Text that was given as the whole of a slot's value."""
    quoted = re.fullmatch(r'["\u201c`](.*)["\u201d`]', text.strip(), re.DOTALL)
    text = quoted[1] if quoted else text.strip()
    if slot.role == "flag":
        return _TRUTH.get(text.lower(), text)
    if slot.role == "map" and (entries := re.findall(r"([\w.-]+) ?[=:] ?([^,]+)", text)):
        return dict(entries)
    items = re.split(r",\s*(?:and )?| and ", text) if slot.place[-1] == 0 and not quoted else [text]
    items = [next((each for each in slot.choices if str(each).lower() == item.lower()), item) for item in items]
    return items if slot.place[-1] == 0 else items[0]


def _cued(index: Index, weights: Weights, now: datetime, action: Action, line: str) -> dict[Slot, Any]:
    if (first := line.split()[0].lower()) in PLAIN_VERBS - _SETTING_VERBS:
        return {}
    line = re.sub(r"(?i)^(call|name|title) it ", "set name to ", line) if first in _SETTING_VERBS else f"set {line}"
    request = Request(line, index.vocabulary, now)
    if len(request.parts) != 1:
        return {}
    search = Search(index, request.parts[0], Context(now), weights)
    options = [option for slot in action.slots for option in search.options.of(action, slot)]
    cues, weak = ("cue:", "flag:", "choice:"), {"cue:far", "cue:described"}
    named = [each for each in options if any(name.startswith(cues) for name in each.features.keys() - weak)]
    found: dict[Slot, Any] = {}
    used = covered = 0
    for option in sorted(named, key=lambda option: -search.gain(action, option)):
        if option.slot not in found and not option.used & (used | covered):
            found[option.slot] = shown_value(option.slot, option.fill)
            used, covered = used | option.used, covered | option.explained
    return found if all((used | covered) & bits(at) for at in search.part.content) else {}
