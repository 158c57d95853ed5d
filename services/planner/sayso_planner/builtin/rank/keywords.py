"""Values that are said by a word and not written out: flags, choices, and the entries of a free-form object."""

import re
from collections.abc import Iterator
from typing import Any

from sayso.model.steps import Source
from sayso.openapi.search import stem, stems
from sayso_planner.builtin.index.actions import Action
from sayso_planner.builtin.index.slots import Slot
from sayso_planner.builtin.parse import english
from sayso_planner.builtin.parse.request import Part
from sayso_planner.builtin.parse.spans import bits
from sayso_planner.builtin.rank.readings import Features, Given, Option

_FLAG_FILLER = english.stemmed("is has have with enable allow use include only should can")
_OFF = english.NEGATIONS | english.listed("off disable disabled leave")


def flag_options(part: Part, action: Action, slot: Slot) -> Iterator[Option]:
    request, clause = part.request, part.clause
    naming = {word for word in slot.words if word not in _FLAG_FILLER and word not in english.FILLER}
    is_switch = set(slot.words) - {"is"} <= english.SWITCHES
    wanted = naming | (set(english.SWITCHES) if is_switch else set())
    opposite = {english.OPPOSITES[word] for word in wanted if word in english.OPPOSITES} - wanted
    # "Update" does not set a flag that is called `allow_update`.
    idle = clause.verb_at if clause.verb_class in ("update", "create", "add") and len(naming) > 1 else ()
    said = [at for at in clause.places if request.means(at, wanted | opposite) and at not in idle]
    if not said:
        return
    # The nearest negation before the word, or "off" just after it, reverses it.
    before = [at for at in range(max(said[0] - 3, clause.start), said[0]) if request.tokens[at].word in _OFF]
    following = range(said[-1] + 1, min(said[-1] + 3, clause.end))
    after = [at for at in following if request.tokens[at].word in ("off", "false", "disabled")]
    negators = [at for at in before + after if at not in clause.verb_at]
    by_verb = said[0] in clause.verb_at
    takes_away = clause.verb_class in english.TAKING_AWAY and action.effect != "delete"
    value = not (negators or (clause.undoes if by_verb else takes_away))
    if is_switch:
        value ^= request.means(said[0], {stem("disable")}) != (stem("disable") in slot.words)
    else:
        value ^= not request.means(said[0], wanted)
    exact = [word for word in wanted | opposite if any(word in request.exact[at] for at in said)]
    features: Features = {
        f"flag:{action.effect}": 1,
        "flag:exact" if exact else "flag:near": 1,
        "flag:unsaid": sum(not any(request.means(at, {w, *opposite}) for at in said) for w in naming) * (not is_switch),
        f"flag:by-verb:{action.effect}": by_verb,
        "flag:names-operation": all(action.zones.get(word) in ("noun", "path", "title") for word in exact),
        "flag:depth": len(slot.around),
    }
    spoken = [at for at in following if request.tokens[at].word == "true"]
    source = Source(kind="request", note=f'from "{request.tokens[said[0]].text}"')
    typed = value if "boolean" in slot.types else str(value).lower()
    yield Option(slot, Given((typed,), source=source), bits(*said), bits(*negators, *spoken), features)


def choice_options(part: Part, action: Action, slot: Slot) -> Iterator[Option]:
    request, clause = part.request, part.clause
    cues = [at for at in clause.places if request.means(at, slot.words)]
    mentioned = [(choice, *found) for choice in _choices(slot) if (found := _said(part, choice))]
    for choice, said, how in mentioned:
        # In "all open ones", "all" is not the choice.
        if choice == "all" and any(later > said for _, later, _ in mentioned):
            continue
        by_verb = said[0] in clause.verb_at
        negated = request.tokens[said[0] - 1].word in english.NEGATIONS or (by_verb and clause.undoes)
        features: Features = {
            f"choice:{action.effect}": 1,
            f"choice:{how}": 1,
            f"choice:by-verb:{action.effect}": by_verb,
            "choice:general-verb": by_verb and clause.verb_class != "other",
            "choice:cued": bool(cues),
            "choice:required": slot.required,
            "choice:undeclared": not slot.choices,
            "choice:names-operation": action.zones.get(request.tokens[said[0]].stem) in ("noun", "path", "title"),
            "choice:depth": len(slot.around),
        }
        if not negated and (slot.choices or slot.required or how != "near" or by_verb):
            yield Option(slot, Given((choice,)), bits(*said), bits(*cues), features)


def _choices(slot: Slot) -> list[Any]:
    quoted = re.findall(r"[`'\"*]([a-zA-Z][\w-]{1,24})[`'\"*]", slot.description[:600])
    described = [each for each in quoted if tuple(stems(each)) != slot.words] if 1 < len(quoted) < 12 else []
    states = ("open", "closed") if slot.words == ("state",) else ()
    return slot.choices[:300] or list(dict.fromkeys([*(slot.known_values or states), *described]))


def _said(part: Part, choice: Any) -> tuple[list[int], str] | None:
    """The tokens that say the choice, and how well."""
    request, text = part.request, re.sub(r"[\W_]", "", str(choice).lower())
    for at in part.clause.places:
        token = request.tokens[at]
        if re.sub(r"[\W_]", "", token.text.lower()) == text and (not token.is_filler or token.word in ("on", "off")):
            return [at], "exact"
    wanted = stems(str(choice)) if not re.search(r"\d", text) else []
    for how in ("stem", "near"):
        said = ([at for at in part.clause.places if _spells(part, at, word, near=how == "near")] for word in wanted)
        places = [each[0] for each in said if each]
        if places and len(places) == len(wanted):
            return places, how
    return None


def _spells(part: Part, at: int, word: str, *, near: bool) -> bool:
    if near:
        return part.request.means(at, {word})
    return bool({word, f"re{word}"} & part.request.exact[at]) or part.request.tokens[at].stem + "er" == word


def entry_options(part: Part, slot: Slot) -> Iterator[Option]:
    """ "Set memory to 32G", "change the password in … to x" and "colour=red", for an object with no declared fields."""
    request, tokens = part.request, part.request.tokens
    cues = [at for at in part.clause.places if request.means(at, slot.words)]
    pairs: list[tuple[str, Any, list[int]]] = []
    for at in part.content:
        key, equals, text = tokens[at].text.partition("=")
        if equals and tokens[at].form == "code":
            pairs.append((key, text, [at]))
        elif tokens[at - 1].word in ("to", "=") and at - 2 in part.clause.places:
            keys = {at - 2} if tokens[at - 1].word == "=" else {at - 2, part.content[0]}
            value = int(tokens[at].text) if re.fullmatch(r"0|[1-9]\d{0,17}", tokens[at].text) else tokens[at].text
            pairs += [(tokens[k].text, value, [k, at]) for k in keys & set(part.content) if k != at and k not in cues]
    for key, value, places in pairs if cues or len(slot.place) == 1 or slot.name == "data" else ():
        features: Features = {"entry": 1, "entry:cued": bool(cues), "entry:first": places[0] == part.content[0]}
        yield Option(slot, Given(({key: value},)), bits(*places), bits(*cues), features)
