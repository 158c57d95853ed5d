"""The stretches of a clause that may be values. They overlap: binding decides which are."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

from sayso_planner.builtin import weights
from sayso_planner.builtin.clauses import Clause
from sayso_planner.builtin.english import (
    ARTICLES,
    EVERY,
    NAMING,
    NEGATIONS,
    NUMBERS,
    ORDINALS,
    PREPOSITIONS,
    QUESTION_WORDS,
    SELECTORS,
    listed,
)
from sayso_planner.builtin.tokens import Form, Token

_INSIDE_NAMES = listed("of the a an in on at to as for with from and : & - . 's")
_LINKS = listed(": = is be it")
_CONJUNCTIONS = listed("and or versus vs")
_BY_ID = listed("id number no #")
_SUBJECTS = listed("how who i we they")
_LONGEST_NAME = 12


@dataclass(frozen=True, eq=False)
class Mention:
    span: range
    # Several, for "2 and 3".
    values: tuple[str, ...]
    form: Form
    # How unlikely it is to be a value at all.
    cost: float = 0
    # The place of the word just before it, and of the noun just after.
    before: int | None = None
    after: int | None = None
    preposition: str = ""
    # The place of the word before that preposition: the "price" of "price of 5".
    governor: int | None = None
    named: bool = False
    by_id: bool = False
    possessive: bool = False
    ordinal: bool = False

    @cached_property
    def is_pair(self) -> bool:
        return all(value.count("/") == 1 and all(value.split("/")) and " " not in value for value in self.values)


def mentions_in(clause: Clause, tokens: list[Token], text: str) -> list[Mention]:
    reader = _Reader(clause, tokens, text)
    singles: dict[range, Mention] = {}
    for mention in (*reader.words(), *reader.names(), *reader.tails()):
        if mention.span not in singles or mention.cost < singles[mention.span].cost:
            singles[mention.span] = mention
    found = [*singles.values(), *reader.lists(singles)]
    if len(found) > weights.MENTIONS:
        found = sorted(found, key=lambda mention: mention.cost - len(mention.span) * weights.JOINED_NAME)
    return [reader.in_context(mention) for mention in found[: weights.MENTIONS]]


class _Reader:
    def __init__(self, clause: Clause, tokens: list[Token], text: str) -> None:
        self._clause = clause
        self._tokens = tokens
        self._text = text
        self._places = [place for place in clause.span if place != clause.verb and place not in clause.silent]

    def words(self) -> Iterator[Mention]:
        for place in self._places:
            token = self._tokens[place]
            span = range(place, place + 1)
            if rank := ORDINALS.get(token.word) or token.rank:
                yield Mention(span, (str(rank),), "number", ordinal=True)
            elif token.word == "one" and place - 1 in self._places and self._tokens[place - 1].kind:
                yield Mention(span, ("1",), "number")
            elif token.form == "number" and self._word(place - 1) in ("top", "first", "last"):
                yield Mention(span, (token.text,), "number", 2 * weights.KNOWN_AS_VALUE)
            elif token.word in NUMBERS:
                yield Mention(span, (str(NUMBERS[token.word]),), "number", weights.UNKNOWN_AS_VALUE)
            elif token.is_value:
                known = token.form == "code" and bool(token.senses) and not self._clause.changes
                part = (self._is_capital(place) or self._opens_a_name(place)) and (
                    self._continues(place) or self._is_capital(place + 1)
                )
                yield Mention(
                    span, (token.text,), token.form, weights.PART_OF_A_NAME * part + weights.KNOWN_AS_VALUE * known
                )
            elif (
                token.word in NEGATIONS | QUESTION_WORDS | {"this"}
                or self._is_participle(place)
                or self._is_noun(place)
            ):
                continue
            elif token.worth > weights.MINOR_WORD:
                odd = (bool(token.senses) and not token.role) + self._is_predicate(place)
                yield Mention(span, (token.text,), "word", odd * weights.KNOWN_AS_VALUE or weights.UNKNOWN_AS_VALUE)
            elif token.word in SELECTORS - EVERY:
                yield Mention(span, (token.text,), "word", 1.5 * weights.KNOWN_AS_VALUE)

    def names(self) -> Iterator[Mention]:
        """Runs of capitalised words, with the small words that titles hold, and runs of unknown words."""
        for start in self._places:
            first = self._tokens[start]
            capital = self._is_capital(start) or self._opens_a_name(start)
            if (not capital and (first.worth != weights.UNKNOWN_WORD or self._is_participle(start))) or (
                capital and self._continues(start)
            ):
                continue
            joins = 0
            for place in range(start + 1, min(start + _LONGEST_NAME, self._clause.span.stop)):
                token = self._tokens[place]
                if self._is_capital(place) or token.form == "number" if capital else token.worth == first.worth:
                    cost = joins * weights.JOINED_NAME if capital else weights.UNKNOWN_AS_VALUE
                    # "My Account" is the API's own term.
                    cost += weights.KNOWN_AS_VALUE * (token.word == "my")
                    cost += 2 * weights.KNOWN_AS_VALUE * (self._word(place - 1) == "my" and token.worth == weights.WORD)
                    yield self._stretch(start, place + 1, "capital" if capital else "word", cost)
                elif capital and token.word in _INSIDE_NAMES and not self._is_plain_and(place):
                    joins += token.word not in ("of", "the", ":")
                else:
                    break

    def tails(self) -> Iterator[Mention]:
        """Unquoted text after "called", a colon or "to", up to each place where it could end."""
        for place in self._places[:-1]:
            opener = self._tokens[place].word
            titled = self._clause.changes and self._tokens[place].kind and self._is_capital(place + 1)
            introduces = titled or opener in NAMING or opener in (":", "title", "description")
            if not introduces and not (opener == "to" and "update" in self._clause.effects):
                continue
            start = place + 1 + (self._tokens[place + 1].word in ("it", ":"))
            for stop in range(start + 1, self._clause.span.stop + 1):
                last = self._tokens[stop - 1]
                if last.form == "quoted" or stop - 1 in self._clause.silent or self._tokens[start].word in PREPOSITIONS:
                    break
                # A name stops at a comma or at "with". A text runs on.
                if last.word in (",", "with") and opener not in (":", "saying", "says"):
                    break
                if titled and last.word in ("my", "our"):
                    break
                ends = stop == self._clause.span.stop or self._word(stop) in PREPOSITIONS | {"and", ",", ".", "!"}
                if ends and last.form != "mark" and (last.worth or stop > start + 1):
                    inner = sum(self._word(inside) in PREPOSITIONS | {"and", ","} for inside in range(start, stop))
                    inner += 4 * sum(self._tokens[inside].form == "code" for inside in range(start + 1, stop))
                    cost = weights.UNKNOWN_AS_VALUE * (1 + inner)
                    if opener != "to" or stop > start + 1:
                        yield self._stretch(
                            start,
                            stop,
                            "capital" if titled else "word",
                            cost if opener != "to" else cost + weights.ODD_FORM,
                        )

    def lists(self, singles: dict[range, Mention]) -> Iterator[Mention]:
        """ "A, B and C", each as long as it can be."""
        longest = {
            span.start: singles[span]
            for span in sorted(singles, key=len)
            if len(span) == 1 or singles[span].form == "capital"
        }
        for first in singles.values():
            joined = first
            while True:
                stop = joined.span.stop
                while self._word(stop) in (",", *_CONJUNCTIONS) and stop < joined.span.stop + 2:
                    stop += 1
                following = longest.get(stop) if stop > joined.span.stop else None
                if not following or (following.form == "number") != (first.form == "number") or first.ordinal:
                    break
                if self._word(stop - 1) == "or" and self._clause.changes:
                    break
                span = range(first.span.start, following.span.stop)
                if (first.form == "word") != (following.form == "word") and max(
                    first.cost, following.cost
                ) >= weights.KNOWN_AS_VALUE:
                    break
                # "Which has more plants, North or South?" lists two things.
                if first.form == "word" and following.form == "capital" and self._word(stop - 1) == ",":
                    break
                if following.cost > weights.UNKNOWN_AS_VALUE and self._content(following.span.stop) is not None:
                    break
                cost = min(joined.cost, following.cost)
                joined = replace(joined, span=span, values=joined.values + following.values, cost=cost)
            if any(self._word(place) in _CONJUNCTIONS for place in joined.span[len(first.span) :]):
                yield joined

    def in_context(self, mention: Mention) -> Mention:
        place = mention.span.start - 1
        named = by_id = False
        # In "which plant is Kim growing?", Kim is no plant.
        possessive = self._word(mention.span.stop) in ("'s", "'")
        links = _LINKS - {"is"} if possessive or self._word(place - 2) in ("which", "what") else _LINKS
        while (word := self._word(place)) in NAMING | ARTICLES | links | _BY_ID or (
            word == "with" and (named or by_id)
        ):
            named |= word in NAMING or (word == "it" and self._word(place - 1) in ("name", "title"))
            by_id |= word in _BY_ID
            place -= 1
        preposition = word if word in PREPOSITIONS else ""
        after = mention.span.stop
        if self._word(after) in ("as", *ARTICLES):
            after += 1 + (self._word(after + 1) in ARTICLES)
        articled = self._word(mention.span.start - 1) in ARTICLES
        return replace(
            mention,
            before=None if preposition or (articled and not named) else self._content(place),
            after=self._content(after),
            preposition=preposition,
            governor=self._content(place - 1) if preposition else None,
            named=named,
            by_id=by_id,
            possessive=possessive,
        )

    def _stretch(self, start: int, stop: int, form: Form, cost: float) -> Mention:
        return Mention(
            range(start, stop), (self._text[self._tokens[start].start : self._tokens[stop - 1].end],), form, cost
        )

    def _word(self, place: int) -> str:
        return self._tokens[place].word if place in self._clause.span else "\0"

    def _content(self, place: int) -> int | None:
        return place if place in self._clause.span and self._tokens[place].worth else None

    def _is_capital(self, place: int) -> bool:
        if place not in self._places:
            return False
        token = self._tokens[place]
        opens = token.form == "word" and token.worth == weights.UNKNOWN_WORD
        return token.text[:1].isupper() and (token.form in ("capital", "code") or opens)

    def _opens_a_name(self, place: int) -> bool:
        """The 7 of "7 Wonders"."""
        following = self._tokens[place + 1] if self._is_capital(place + 1) else None
        plain = following is not None and following.form == "capital" and following.is_value
        return plain and self._word(place).isdigit() and not self._clause.changes

    def _is_participle(self, place: int) -> bool:
        """ "Written by", or any word ending like "ordered" in a question."""
        word = self._word(place)
        return (
            self._tokens[place].form == "word"
            and word.endswith(("ed", "ing"))
            and (not self._clause.changes or self._word(place + 1) == "by" or self._word(place - 1) in _SUBJECTS)
        )

    def _is_predicate(self, place: int) -> bool:
        """ "How tall", "who grows", and the "plant" of "what did the gardener plant"."""
        ends = all(not self._tokens[later].worth for later in range(place + 1, self._clause.span.stop))
        supported = self._clause.question and any(self._word(at) in ("do", "does", "did") for at in self._clause.span)
        asked = self._word(place - 2) in ("which", "what") and (
            self._tokens[place - 1].kind or self._tokens[place - 1].role
        )
        return (
            asked
            or self._word(place - 1) in _SUBJECTS
            or (ends and supported and self._word(place - 1) not in PREPOSITIONS)
        )

    def _is_noun(self, place: int) -> bool:
        """ "An order", "order 7" and "the shop northside" name no order and no shop, and "a gadget" names nothing."""
        following = self._tokens[place + 1] if place + 1 in self._clause.span else None
        named = following is not None and (
            following.form in ("number", "quoted") or following.worth == weights.UNKNOWN_WORD or following.role
        )
        token, article = self._tokens[place], self._word(place - 1)
        common = token.form == "word" and article in ("a", "an") and not (following and following.worth)
        return common or (token.kind and (named or article in ("a", "an", "all")))

    def _continues(self, place: int) -> bool:
        return self._is_capital(place - 1) and self._tokens[place - 1].worth != weights.WORD

    def _is_plain_and(self, place: int) -> bool:
        """ "Salt and Pepper" is a list, but "Beauty and the Beast" is a name."""
        return self._word(place) == "and" and self._word(place + 1) != "the"
