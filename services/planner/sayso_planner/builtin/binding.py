"""Weighs whether a stretch of the request is the value of a slot."""

import re

from sayso_planner.builtin import weights
from sayso_planner.builtin.actions import Action
from sayso_planner.builtin.english import SEARCH_VERBS, SELF, stemmed
from sayso_planner.builtin.mentions import Mention
from sayso_planner.builtin.paths import KEY_WORDS, head_noun
from sayso_planner.builtin.readings import Support
from sayso_planner.builtin.scene import Scene
from sayso_planner.builtin.slots import Slot

_WORDS_OF_PREPOSITIONS = {
    "from": stemmed("old source from start head since origin"),
    "off": stemmed("old source"),
    "to": stemmed("new target to destination end until base"),
    "into": stemmed("new target destination base"),
    "by": stemmed("due by author"),
}
# Parts of a field's name that people leave out.
_UNTELLING = KEY_WORDS | stemmed("new date url percent")

_FORMS = {
    "email": re.compile(r"[^@\s]+@[^@\s]+\.\w+"),
    "url": re.compile(r"https?://\S+"),
    "color": re.compile(r"#[0-9a-fA-F]{6}"),
}
_WORDS_OF_FORMS = {
    "email": stemmed("email mail"),
    "url": stemmed("url uri website homepage link addr"),
    "color": stemmed("color colour"),
    "date": stemmed("date due deadline"),
}


def taking(scene: Scene, mention: Mention) -> Support:
    """What using the mention as a value explains and costs, whichever slot it goes to."""
    if mention.span.start not in scene.clause.span:
        return Support(bonus=-mention.cost - weights.BORROWED)
    credit = {place: weights.SWALLOWED if scene.tokens[place].worth == weights.WORD else 1 for place in mention.span}
    if mention.by_id:
        credit[mention.span.start - 1] = 1
    if _is_kind_unknown(scene, mention):
        credit[mention.span.start - 1] = 1
    return Support(frozenset(mention.span), credit, -mention.cost)


def _is_kind_unknown(scene: Scene, mention: Mention) -> bool:
    """In a read, "the herb Sage" needs no more than Sage, even if no document says "herb"."""
    before = scene.tokens[max(mention.span.start - 2, 0) : mention.span.start]
    introduced = len(before) == 2 and before[0].word == "the" and before[1].worth == weights.UNKNOWN_WORD
    return introduced and mention.form in ("capital", "quoted") and not scene.clause.changes


def as_thing(scene: Scene, slot: Slot, nouns: tuple[str, ...], mention: Mention) -> tuple[Support, bool]:
    """The mention as the name or id of a thing, and whether a noun beside it says that it is one of this kind."""
    support = taking(scene, mention)
    if scene.pins.get(mention.values[0]) == slot.name:
        return support + Support(credit=_cue_credit(scene, mention), bonus=weights.PINNED), True
    for place in (mention.before, mention.after):
        strength = 0 if mention.possessive and place == mention.after else scene.means(place, nouns)
        if place is not None and strength and place != scene.clause.verb:
            credit = {place: 1.0} if place in scene.clause.span else {}
            return support + Support(credit=credit, bonus=weights.BESIDE_ITS_NOUN * strength * _sureness(mention)), True
    if mention.values[0].startswith("#") and mention.form == "number" and not _beside_a_noun(scene, mention):
        cued = scene.vocabulary.numbered in nouns
        return support + Support(bonus=weights.FITTING_FORM * cued), cued
    bonus = -weights.BESIDE_ANOTHER_NOUN if _beside_a_noun(scene, mention) else 0
    if slot.in_path and bool(mention.preposition) != slot.target:
        bonus += weights.FITTING_PLACE
    if _FORMS["color"].fullmatch(mention.values[0]) or (
        slot.in_path and mention.preposition == "to" and "update" in scene.clause.effects
    ):
        bonus -= weights.ODD_FORM
    return support + Support(bonus=bonus), False


def as_field(scene: Scene, action: Action, slot: Slot, mention: Mention) -> tuple[Support, bool]:
    """The mention as the value of a field or filter, and whether anything in the request points to that one."""
    support = taking(scene, mention)
    if scene.pins.get(mention.values[0]) == slot.name:
        return support + Support(credit=_cue_credit(scene, mention), bonus=weights.PINNED), True
    telling = tuple(word for word in slot.words if word not in _UNTELLING) or slot.words
    cues = (*slot.words, *slot.kinds)
    share = scene.share_said(telling, mention.span)
    credit = dict.fromkeys(scene.said(cues, mention.span), 1.0)
    beside = max(scene.means(place, cues) for place in (mention.before, mention.governor, _noun_after(mention)))
    evidence = [_by_convention(scene, action, slot, mention)]
    if share > weights.ROLE and (action.operation.write or not mention.possessive):
        evidence.append(weights.BESIDE_ITS_NOUN * beside * share)
        # In "as X into the bed Y", the bed is not X.
        ahead = mention.preposition == "as" and not beside and min(credit, default=0) > mention.span.start
        if (mention.preposition in ("to", "as", "with") and not ahead) or scene.clause.verb in credit:
            evidence.append(weights.FIELD_NAMED_ELSEWHERE * share)
    bonus = max(evidence) + _by_form(slot, mention) - weights.SAME_SPELLING * (1 - scene.share_said(slot.words))
    if slot.required and slot.words[-1:] == ("owner",) and mention.before is not None:
        # An owner can be a thing of any kind.
        credit[mention.before] = 1
    elif not beside and _beside_a_noun(scene, mention, unless=_subject_nouns(action)):
        bonus -= weights.BESIDE_ANOTHER_NOUN
    if not _WORDS_OF_PREPOSITIONS.get(mention.preposition, frozenset()).isdisjoint(slot.words) and share < weights.ROLE:
        bonus += weights.FITTING_PREPOSITION * (
            len(telling) == 1 or "create" in action.effects or not action.operation.write
        )
    if mention.form == "word" and not mention.named and scene.means(mention.span.start, action.field_words) == 1:
        bonus -= weights.KNOWN_AS_VALUE
    return support + Support(credit=credit, bonus=bonus), bonus > weights.FITTING_PLACE


def _by_convention(scene: Scene, action: Action, slot: Slot, mention: Mention) -> float:
    """A new thing's name stands beside its noun or after "called", and its text is quoted."""
    beside = max(scene.means(place, _subject_nouns(action)) for place in (mention.before, _noun_after(mention)))
    if slot is action.search:
        sought = weights.FIELD_NAMED_ELSEWHERE * scene.means(scene.clause.verb, SEARCH_VERBS)
        sought *= not (mention.is_pair or mention.possessive)
        return max(weights.BESIDE_ITS_NOUN * max(beside, mention.named), sought)
    if slot.is_name and "create" in action.effects and (slot.required or len(slot.words) == 1):
        said = scene.tokens[mention.span.start - 1].word in ("saying", "says")
        called = mention.named or (mention.preposition == "as" and not action.makes and mention.form != "word")
        return (
            0
            if said
            else weights.BESIDE_ITS_NOUN
            * max(beside * (1 if slot.required else 0.8), called * (1 if len(slot.words) == 1 else 0.8))
        )
    if mention.preposition == "into" and "create" in action.effects and not slot.opaque and len(slot.words) == 1:
        # A field that is named after a kind says where the new thing goes.
        return weights.FIELD_NAMED_ELSEWHERE * scene.vocabulary.is_kind(slot.words[0])
    if slot.is_prose and "create" in action.effects and (mention.form == "quoted" or len(mention.span) > 1):
        return max(
            weights.FIELD_NAMED_ELSEWHERE * (mention.named or not mention.preposition) / 2, beside * (not action.makes)
        )
    if slot.is_name and mention.named and "update" in action.effects and scene.clause.verb is not None:
        return weights.FIELD_NAMED_ELSEWHERE * (scene.tokens[scene.clause.verb].word == "call")
    return 0


def doubt_of(scene: Scene, action: Action, slot: Slot, mention: Mention) -> float:
    """The cost of taking a mention as a value with nothing to say that it is this one."""
    own = (*action.words, *action.field_words)
    cost = weights.KNOWN_AS_VALUE * (
        mention.form != "quoted" and all(scene.means(p, own) or scene.tokens[p].word in SELF for p in mention.span)
    )
    cost += weights.ODD_FORM * (
        mention.cost >= weights.KNOWN_AS_VALUE and scene.tokens[mention.span.start - 1].word == "my"
    )
    placed = slot.target and slot.is_person and mention.preposition in ("in", "of")
    phrase = mention.form == "word" and " " in mention.values[0] and not slot.opaque
    cost += weights.ODD_FORM * (placed + (bool(slot.kinds) and (mention.is_pair or phrase)))
    cost += weights.BESIDE_ANOTHER_NOUN * mention.ordinal
    cost += 2 * weights.ODD_FORM * (slot.in_path and action.operation.write and mention.preposition in ("with", "as"))
    if slot.partner:
        return cost + weights.HALF_A_PAIR * (not mention.possessive)
    return cost + weights.HALF_A_PAIR / 2 * action.in_pair(slot)


def is_misshapen(slot: Slot, mention: Mention) -> bool:
    """A phrase is no colour, address or date."""
    has_a_form = any(slot.words[-1:] and slot.words[-1] in nouns for nouns in _WORDS_OF_FORMS.values())
    return has_a_form and not slot.opaque and mention.form != "date" and " " in mention.values[0]


def _sureness(mention: Mention) -> float:
    return weights.PLAIN_WORD_BESIDE if mention.form == "word" and not mention.named else 1


def _by_form(slot: Slot, mention: Mention) -> float:
    value = mention.values[0]
    form = "date" if mention.form == "date" else next((name for name in _FORMS if _FORMS[name].fullmatch(value)), "")
    takes = {name for name, nouns in _WORDS_OF_FORMS.items() if not nouns.isdisjoint(slot.words)}
    takes |= {"date"} if slot.shape.format.startswith("date") else {slot.shape.format} & {"email"}
    if form and not slot.opaque and form in takes:
        return weights.FITTING_FORM
    odd_number = mention.form == "number" and not slot.is_number and not slot.opaque
    odd_pair = mention.is_pair and mention.form != "quoted" and mention.preposition in ("in", "on", "of", "for")
    odd_text = mention.form != "quoted" and len(mention.span) > 1 and slot.is_person and len(mention.values) == 1
    return -weights.ODD_FORM if (form and not slot.is_prose) or odd_number or odd_pair or odd_text else 0


def _subject_nouns(action: Action) -> tuple[str, ...]:
    return (
        *(action.kinds if action.search else [head_noun(action.operation.path)]),
        *(head[-1] for head in action.heads[1:]),
    )


def _noun_after(mention: Mention) -> int | None:
    return None if mention.possessive else mention.after


def _beside_a_noun(scene: Scene, mention: Mention, unless: tuple[str, ...] = ()) -> bool:
    place = mention.before
    if place is None and not mention.preposition and not mention.is_pair:
        place = _noun_after(mention)
    if place is None or place == scene.clause.verb or scene.tokens[place].role or scene.means(place, unless):
        return False
    return scene.tokens[place].kind or (mention.named and not unless)


def _cue_credit(scene: Scene, mention: Mention) -> dict[int, float]:
    start = mention.span.start
    opener = next(
        (place for place in range(start - 1, max(start - 6, 0), -1) if scene.tokens[place].word == "with"), start
    )
    return dict.fromkeys(range(opener, start), 1)
