"""One clause, with all that is needed to weigh readings of it."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

from sayso_planner.builtin.clauses import Clause
from sayso_planner.builtin.english import SELECTORS
from sayso_planner.builtin.mentions import Mention
from sayso_planner.builtin.readings import Support
from sayso_planner.builtin.tokens import Token
from sayso_planner.builtin.vocabulary import Vocabulary

_BACK = frozenset({"it", "its", "them", "that", "this", "those", "him", "his", "her"})


@dataclass(frozen=True)
class Scene:
    tokens: list[Token]
    clause: Clause
    mentions: list[Mention]
    vocabulary: Vocabulary
    # A value that the user gave in answer to a question, with the name of the slot asked about.
    pins: dict[str, str]

    @cached_property
    def _places_of(self) -> dict[str, dict[int, float]]:
        found: dict[str, dict[int, float]] = {}
        for place in self.places:
            for sense, strength in self.tokens[place].senses.items():
                found.setdefault(sense, {})[place] = strength
        return found

    @cached_property
    def places(self) -> list[int]:
        return [place for place in self.clause.span if self.tokens[place].worth]

    @cached_property
    def refers_back(self) -> bool:
        return self.clause.fills or self.has(_BACK) or bool(self.ones)

    @cached_property
    def ones(self) -> list[int]:
        """The place of the "one" of "the first one"."""
        span, tokens = self.clause.span, self.tokens
        return [place for place in span[1:] if tokens[place].word == "one" and tokens[place - 1].word in SELECTORS]

    @cached_property
    def is_self_contained(self) -> bool:
        """ "Delete the tag X in a/b" is about a/b's own tag, whatever else the request names. "Remove" may not be."""
        deletes = self.clause.verb is not None and self.tokens[self.clause.verb].word == "delete"
        return deletes and not self.refers_back and any(each.is_pair and each.preposition for each in self.mentions)

    def places_in(self, phrase: range | None) -> list[int]:
        return self.places if phrase is None else [place for place in self.places if place in phrase]

    def score(self, support: Support) -> float:
        return support.bonus + sum(self.tokens[place].worth * share for place, share in support.credit.items())

    def means(self, place: int | None, wanted: Collection[str]) -> float:
        return 0 if place is None else self.tokens[place].means(wanted)

    def said(self, wanted: Collection[str], but: range = range(0)) -> dict[int, float]:
        """The tokens that mean any of the words, and how nearly."""
        found: dict[int, float] = {}
        for word in wanted:
            for place, strength in self._places_of.get(word, {}).items():
                if place not in but and strength > found.get(place, 0):
                    found[place] = strength
        return found

    def share_said(self, wanted: tuple[str, ...], but: range = range(0)) -> float:
        return sum(max(self.said((word,), but).values(), default=0) for word in wanted) / max(len(wanted), 1)

    def has(self, wanted: frozenset[str]) -> bool:
        return any(self.tokens[place].word in wanted for place in self.clause.span if place not in self.clause.silent)
