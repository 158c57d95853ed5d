"""Plain descriptions of steps, built from the document's own words."""

import re

from sayso.openapi.search import stem, words
from sayso.render.text import shorten
from sayso_planner.builtin.actions import Action, title_of
from sayso_planner.builtin.paths import KEY_WORDS
from sayso_planner.builtin.readings import Found
from sayso_planner.builtin.slots import Slot


def describe(action: Action, values: dict[Slot, list[str]]) -> str:
    """ "Cancel an order: 7"."""
    shown = {slot: ", ".join(filter(None, labels)) for slot, labels in values.items()}
    things: list[str] = []
    partner = ""
    for slot, label in shown.items():
        if label and slot.in_path:
            things.append(f"{things.pop()}/{label}" if slot.name == partner and things else label)
        partner = slot.partner if label else ""
    for slot, label in shown.items():
        if label and not slot.in_path:
            named = slot.kinds or slot is action.search or (slot.is_name and slot.required)
            things.append(
                label if named else f"{field_name(slot)} {label.lower() if slot.shape.type == 'boolean' else label}"
            )
    title = shorten(title_of(action.operation), 100) or f"{action.operation.method} {action.operation.path}"
    return f"{title}: {', '.join(shorten(thing, 80) for thing in things)}" if things else title


def describe_lookup(action: Action, slot: Slot, found: Found, name: str) -> str:
    noun, key = noun_for(found, slot), key_name(slot)
    title = shorten(title_of(action.operation), 100) or f"Read {action.operation.path}"
    if name and action.search:
        return f"Search for {noun} named '{shorten(name, 80)}' to get its {key}"
    if name:
        return f"{title}, to get the {key} of '{shorten(name, 80)}'"
    return f"{title}, to get your {key}" if action.own and not action.heads else f"{title}, to get the {noun}'s {key}"


def field_name(slot: Slot) -> str:
    return " ".join(words(slot.name)) or slot.name


def key_name(slot: Slot) -> str:
    last = words(slot.name)[-1:]
    return last[0].removesuffix("s") if last and stem(last[0]) in KEY_WORDS else "id" if slot.opaque else "name"


def noun_for(found: Found, slot: Slot) -> str:
    """The document's word for the kind of thing, in the singular. Kinds themselves are only stems."""
    operation = found.node.action.operation
    selected = found.node.action.selector[1] if found.node.action.selector else ""
    text = f"{selected} {title_of(operation)} {operation.path} {slot.name}"
    kinds = [kind for kind in slot.kinds if kind in found.supply.kinds]
    spelt = [word for word in words(text) if stem(word) in kinds]
    return singular(min(spelt, key=lambda word: word.endswith("s"))) if spelt else "item"


def singular(noun: str) -> str:
    return (
        re.sub(r"(?<=[sx])es$|(?<=[cs]h)es$|(?<![su])s$", "", re.sub(r"ies$", "y", noun))
        if noun.endswith("s")
        else noun
    )
