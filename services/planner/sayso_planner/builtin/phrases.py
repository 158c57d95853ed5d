"""Which words of a clause describe which noun.

In "add the first plant of my second bed to my basket", "first" and "my second" each say which of one thing is meant,
and neither says anything of the other.
"""

from collections.abc import Iterable

from sayso_planner.builtin.english import ARTICLES, AUXILIARIES, PREPOSITIONS, QUESTION_WORDS, listed
from sayso_planner.builtin.scene import Scene

_OPENERS = ARTICLES | listed("my our this these those")
_BREAKS = PREPOSITIONS | AUXILIARIES | QUESTION_WORDS | listed("'s that and or ,")


def runs(places: Iterable[int]) -> list[list[int]]:
    """Neighbouring nouns, as in "credit card", stand for one thing."""
    found: list[list[int]] = []
    for place in sorted(places):
        if found and found[-1][-1] == place - 1:
            found[-1].append(place)
        else:
            found.append([place])
    return found


def nouns_of(scene: Scene) -> list[list[int]]:
    """Each thing that the clause speaks of by its kind or its role."""
    return runs(place for place in scene.places if _is_noun(scene, place))


def phrase_of(scene: Scene, noun: list[int]) -> range:
    """The noun with what precedes it, and with what follows it up to the phrase of the next."""
    tokens, clause = scene.tokens, scene.clause
    for place in range(noun[-1] + 1, clause.span.stop):
        word = tokens[place].word
        if (word == "'s" and place == noun[-1] + 1) or (word in ("to", "into") and clause.changes):
            return range(_start(scene, noun[0]), place)
        if _is_noun(scene, place) and (start := _start(scene, place)) > noun[-1] + 1:
            return range(_start(scene, noun[0]), start)
    return range(_start(scene, noun[0]), clause.span.stop)


def is_within(scene: Scene, noun: int, holder: int) -> bool:
    """Whether the wording lets the one belong to the other: "the plants of the bed", "the bed's plants"."""
    return holder >= noun - 1 or any(token.word == "'s" for token in scene.tokens[holder:noun])


def _start(scene: Scene, noun: int) -> int:
    place = noun
    while place > scene.clause.span.start and scene.tokens[place].word not in _OPENERS:
        if scene.tokens[place - 1].word in _BREAKS or place - 1 == scene.clause.verb:
            break
        place -= 1
    return place


def _is_noun(scene: Scene, place: int) -> bool:
    token = scene.tokens[place]
    return (token.kind or token.role) and place != scene.clause.verb and token.word not in QUESTION_WORDS
