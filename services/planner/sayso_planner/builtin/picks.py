"""Reads which of a list's things are meant: "the third", "all", "the newest", "two"."""

from dataclasses import replace

from sayso_planner.builtin import weights
from sayso_planner.builtin.binding import taking
from sayso_planner.builtin.english import EMPTYING_VERBS, EVERY, FOREMOST, NEWEST, NUMBERS, OLDEST, ORDINALS
from sayso_planner.builtin.mentions import Mention
from sayso_planner.builtin.readings import Node, Pick, Support
from sayso_planner.builtin.resources import Supply
from sayso_planner.builtin.scene import Scene
from sayso_planner.builtin.tokens import Token

_REACH = 3


def pick_for(scene: Scene, nouns: list[int], support: Support, indefinite: bool) -> tuple[Pick, Support]:
    """`nouns` are the places of the words for the things. With `indefinite`, "a" and "some" accept any of them."""
    pick = Pick(every=bool(scene.means(scene.clause.verb, EMPTYING_VERBS)))
    credit = {}
    for noun in sorted(nouns)[:2]:
        for place in range(noun, max(noun - _REACH, scene.clause.span.start) - 1, -1):
            token = scene.tokens[place]
            if place in support.taken or token.word in ("of", "in", "to", "from", "'s"):
                break
            if (narrowed := _narrowed(pick, token, indefinite)) is not pick:
                pick, credit[place] = narrowed, 1.0
    # "The top orders" are all that the list of them holds.
    if nouns and scene.tokens[min(nouns)].word.endswith("s") and scene.tokens[min(nouns) - 1].word in FOREMOST:
        pick = replace(pick, rank=None, every=True)
    roles = tuple(scene.tokens[place].word for place in scene.places if scene.tokens[place].role and place in nouns)
    return replace(pick, hints=roles), Support(credit=credit)


def _narrowed(pick: Pick, token: Token, indefinite: bool) -> Pick:
    word = token.word
    if rank := ORDINALS.get(word) or token.rank or -(word == "last"):
        return replace(pick, rank=rank)
    if word in NEWEST | OLDEST:
        return replace(pick, order="newest" if word in NEWEST else "oldest", rank=pick.rank or 1)
    if word in NUMBERS or (word.isascii() and word.isdigit() and len(word) < 3):
        return replace(pick, count=NUMBERS.get(word) or int(word))
    if word in EVERY:
        return replace(pick, every=True)
    if word in FOREMOST or (indefinite and word in ("a", "an", "one", "some", "any")):
        return replace(pick, rank=pick.rank or 1)
    return pick


def hints_in(scene: Scene, name: Mention, taken: frozenset[int]) -> tuple[tuple[str, ...], Support]:
    """The Y of "X by Y", which tells things of one name apart."""
    following = [
        mention
        for mention in scene.mentions
        if mention.span.start == name.span.stop + 1 and mention.preposition == "by" and taken.isdisjoint(mention.span)
    ]
    if not following:
        return (), Support()
    longest = max(following, key=lambda mention: (mention.form == "capital", len(mention.span)))
    return longest.values, taking(scene, longest) + Support(bonus=weights.FITTING_PREPOSITION)


def cues_of(scene: Scene, mention: Mention) -> list[int]:
    """The places of the noun that says what kind of thing a mention names."""
    kinds = scene.vocabulary.kinds
    after = None if mention.possessive else mention.after
    place = next((place for place in (mention.before, after) if scene.means(place, kinds) > weights.ROLE), None)
    if place is None:
        return []
    return [
        near
        for near in (place - 1, place)
        if near == place or scene.means(near, set(scene.tokens[place].senses) & kinds)
    ]


def cues_in(scene: Scene, node: Node) -> set[int]:
    return {place for _, mention in node.mentions() for place in cues_of(scene, mention)}


def suits(scene: Scene, supply: Supply, mention: Mention) -> float:
    """ "By X" and "X's" name a person. In "the K of X" and "who made X", X is no K and no person."""
    is_person = not supply.kinds.isdisjoint(scene.vocabulary.people)
    if scene.means(mention.before, supply.kinds) or (
        scene.means(mention.after, supply.kinds) and not mention.possessive
    ):
        return 0
    if _is_agent(scene, mention) or (
        len(mention.values) > 1 and scene.tokens[scene.clause.span.start].role and not _is_title(mention)
    ):
        return weights.FITTING_PREPOSITION if is_person else -weights.FITTING_PREPOSITION
    owned = range(mention.span.stop, mention.span.stop + 4) if mention.possessive else range(0)
    roles = [place for place in scene.said(supply.kinds) if (place in owned if owned else scene.tokens[place].role)]
    if roles or (
        not owned and mention.preposition in ("of", "from", "in") and scene.means(mention.governor, supply.kinds)
    ):
        return -weights.OTHER_PLACE if roles else -weights.BESIDE_ANOTHER_NOUN
    # Two capitalised words are more often a person than anything else, as is whoever has things.
    full_name = mention.form == "capital" and all(
        len(name.split()) == 2 and name[:4] != "The " for name in mention.values
    )
    owns = mention.governor is not None and (
        scene.tokens[mention.governor].kind or mention.governor in unknown_things(scene)
    )
    likely = weights.PROMINENT_KIND * max(scene.vocabulary.prominence.get(kind, 0) for kind in supply.kinds)
    return likely + weights.FITTING_PLACE * is_person * (
        3 * mention.possessive + 2 * owns + full_name - _is_title(mention)
    )


def _is_title(mention: Mention) -> bool:
    """People's names seldom hold "the" or "of"."""
    return any(word in ("the", "of", "a") for name in mention.values for word in name.lower().split())


def _is_agent(scene: Scene, mention: Mention) -> bool:
    """ "By X", "an event featuring X" and "that X planted"."""
    before = scene.tokens[mention.span.start - 1].word if mention.span.start else ""
    after = scene.tokens[mention.span.stop].word if mention.span.stop in scene.clause.span else ""
    acted = before in ("that", "which", "has", "have") and (after.endswith("ed") or after == "ever")
    takes_part = before.endswith("ing") and mention.span.start > 1 and scene.tokens[mention.span.start - 2].kind
    return mention.preposition == "by" or takes_part or acted


def unknown_things(scene: Scene) -> list[int]:
    """In a question, the noun of "the newest X" stands for some kind, even if no document has the word."""
    if scene.clause.changes:
        return []
    unknown = [place for place in scene.places if scene.tokens[place].worth == weights.UNKNOWN_WORD]
    return [place for place in unknown if scene.tokens[place - 1].word in NEWEST | OLDEST | {"first", "last"}]
