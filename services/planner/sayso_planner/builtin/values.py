"""Turns words into values of the type that a slot takes."""

import re
from collections.abc import Iterator
from typing import Any

from sayso.model.steps import Source
from sayso.openapi.search import stem, stems
from sayso_planner.builtin import weights
from sayso_planner.builtin.english import NEGATIONS, OPPOSITES, STOPPING, SWITCHES
from sayso_planner.builtin.mentions import Mention
from sayso_planner.builtin.readings import Given, Option, Support
from sayso_planner.builtin.scene import Scene
from sayso_planner.builtin.slots import Slot
from sayso_planner.builtin.tokens import MONTHS


def converted(slot: Slot, mention: Mention) -> tuple[Any, ...] | None:
    """The mention's values as the slot takes them, if it can take them as they are."""
    values = tuple(_converted(slot, value, mention) for value in mention.values)
    return None if None in values else values


def _converted(slot: Slot, text: str, mention: Mention) -> Any:
    number = text.removeprefix("#")
    is_number = re.fullmatch(r"-?\d{1,30}(\.\d+)?", number) is not None and (
        mention.form != "quoted" or mention.by_id or not slot.opaque
    )
    if mention.ordinal and not (slot.is_number and slot.is_serial and len(slot.words) > 1):
        return None
    if slot.is_name and mention.form == "number" and not mention.named and mention.preposition != "to":
        return None
    if slot.shape.choices:
        return next((choice for choice in slot.shape.choices if str(choice).lower() == text.lower()), None)
    if slot.is_number or (slot.opaque and not slot.shape.type):
        if not is_number or ("." in number and slot.shape.type != "number"):
            return None
        return float(number) if "." in number else int(number)
    if slot.shape.format.startswith("date"):
        return _date(text, slot.shape.format) if mention.form == "date" or text[:4].isdigit() else None
    if slot.opaque and is_number and len(number) < 4 and not slot.in_path and not mention.by_id:
        # "3 things": a short number is seldom an id that the document spells as text.
        return None if mention.after is not None or mention.before is None else number
    if slot.opaque:
        looks_like_id = re.fullmatch(r"(?=.*\d)[\w:-]{8,}|[a-z]+_\w*\d\w*|[A-Z]+-\d+", text) and mention.form == "code"
        return number if is_number else text if mention.by_id or looks_like_id or not slot.kinds else None
    if slot.is_person and mention.form != "quoted":
        return text.removeprefix("@")
    return None if slot.shape.type == "boolean" else text


def _date(text: str, form: str) -> str:
    if month := next((place for place, name in enumerate(MONTHS, 1) if name in text.lower()), None):
        numbers = re.findall(r"\d+", text)
        text = f"{numbers[-1]}-{month:02}-{int(numbers[0]):02}"
    return f"{text}T00:00:00Z" if form == "date-time" and len(text) == len("2000-01-01") else text


def switched(scene: Scene, slot: Slot, free: list[int]) -> Option | None:
    """The choice, or the yes or no, that the tokens at the `free` places set."""
    return next((_chosen if slot.choices else _flagged)(scene, slot, free), None)


def _chosen(scene: Scene, slot: Slot, free: list[int]) -> Iterator[Option]:
    """Each of the slot's choices that the free tokens spell, that of the verb first, then the last said."""
    spelt: list[tuple[Any, dict[int, float]]] = []
    for choice in slot.choices:
        found = [{p: s for p, s in scene.said((word,)).items() if p in free} for word in stems(str(choice))]
        if str(choice).lower() in ("on", "off") and not all(found):
            wanted = SWITCHES[str(choice).lower()]
            meant = SWITCHES | dict.fromkeys(STOPPING, False)
            found = [{p: 1 for p in scene.places if meant.get(scene.tokens[p].word) is wanted}]
        if found and all(found):
            spelt.append((choice, {place: strength for said in found for place, strength in said.items()}))
    for choice, said in sorted(spelt, key=lambda entry: (scene.clause.verb not in entry[1], -max(entry[1]))):
        if any(_is_denied(scene, place) for place in said):
            continue
        source = Source(kind="document", note=f'the document\'s choice for "{scene.tokens[max(said)].text}"')
        named = dict.fromkeys(scene.said(slot.words), 1.0)
        # The document's account of the choice may hold the request's other words.
        told = [line for line in slot.description.splitlines()[1:] if stems(line)[:1] == stems(str(choice))]
        glossed = dict.fromkeys(scene.said(stems(" ".join(told))), weights.IN_DESCRIPTION)
        yield Option(
            {slot: Given((choice,), source)},
            Support(credit=glossed | named | said, bonus=(len(named) - len(slot.words)) * weights.TIE_BREAK),
        )


def _flagged(scene: Scene, slot: Slot, free: list[int]) -> Iterator[Option]:
    """A yes or no that the free tokens set, as "not private" and "turn off alerts" do."""
    said = {place: strength for place, strength in scene.said(slot.words).items() if place in free}
    opposed = [place for place in free if OPPOSITES.get(stem(scene.tokens[place].word)) in slot.words[-1:]]
    if not (said and scene.share_said(slot.words) >= weights.SAME_ROOT) and not (opposed and len(slot.words) == 1):
        return
    place = max([*said, *opposed])
    switches = [near for near in scene.clause.span if _is_switch(scene, near, place)]
    if not switches and scene.tokens[place].kind and stems(slot.name)[0] not in slot.words:
        return
    denied = _is_denied(scene, place)
    undone = scene.clause.undoes and place == scene.clause.verb
    value = SWITCHES[scene.tokens[switches[-1]].word] if switches else not denied and not undone
    credit = dict.fromkeys([*said, *opposed, *switches, *([place - 1, place - 2] if denied else [])], 1.0)
    source = Source(kind="request", note=f'from "{scene.tokens[place].text}" in your request')
    yield Option({slot: Given((value != (place in opposed),), source)}, Support(credit=credit))


def _is_switch(scene: Scene, place: int, flag: int) -> bool:
    word = scene.tokens[place].word
    if word in ("on", "off"):
        verb = scene.clause.verb
        return verb is not None and scene.tokens[verb].word in ("turn", "switch") and place in (verb + 1, flag + 1)
    return word in SWITCHES


def _is_denied(scene: Scene, place: int) -> bool:
    before = [token.word for token in scene.tokens[max(place - 2, scene.clause.span.start) : place]]
    return bool(before) and (
        before[-1] in NEGATIONS or (before[0] in NEGATIONS and before[-1] in ("a", "an", "longer"))
    )
