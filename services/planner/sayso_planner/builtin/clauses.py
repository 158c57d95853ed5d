"""Splits a request into the things that it asks for, and finds each one's verb."""

import re
from dataclasses import dataclass, field, replace
from itertools import pairwise

from sayso.openapi.search import stem
from sayso_planner.builtin import weights
from sayso_planner.builtin.english import (
    AUXILIARIES,
    COURTESIES,
    EFFECTS,
    FILLER,
    NAMING,
    NEGATIONS,
    PHRASES,
    PREPOSITIONS,
    PRONOUNS,
    QUESTION_WORDS,
    UNDOING,
    listed,
)
from sayso_planner.builtin.idioms import ask_who, opens_contents
from sayso_planner.builtin.tokens import Token
from sayso_planner.builtin.vocabulary import Vocabulary

_POLITE = re.compile(
    r"((can|could|would|will) you|(i|we) (would like|would love|want|need|wish|have)( you)? to|(want|need) to"
    r"|let's|lets|let us|go ahead and|help me( to)?|be sure to|make sure to|try to|time to|after that)\b"
)
_WISH = re.compile(r"(i|we) (would like|want|need)\b|(can|could|may) i (have|get|see)\b")
_JOINERS = listed("and then but , ; . ! ? \n")
_ASIDES = listed("because since")
_REMARKS = listed("it it's we i they that thanks thank as")
_REPORTING = listed("file report raise")
_AMENDING = listed("make name call title")


@dataclass(eq=False)
class Clause:
    # Places in the request's tokens.
    span: range
    verb: int | None = None
    # What a general verb asks for. Empty for a verb that only the document can explain.
    effects: frozenset[str] = frozenset()
    # "Unpin", "stop sharing".
    undoes: bool = False
    question: bool = False
    negated: bool = False
    # Adds things to what the clause before creates, without saying so.
    fills: bool = False
    # A later "and name it X" that belongs here.
    name: range = range(0)
    # Places of tokens that only dress the request up.
    silent: set[int] = field(default_factory=set)

    @property
    def may_write(self) -> bool:
        return self.verb is not None and not self.question

    @property
    def changes(self) -> bool:
        return self.may_write and "read" not in self.effects


def split(tokens: list[Token], span: range, vocabulary: Vocabulary) -> list[Clause]:
    clauses: list[Clause] = []
    for part in _parts(tokens, span, vocabulary):
        clause = _read(tokens, part, vocabulary)
        previous = clauses[-1] if clauses else None
        if previous and opens_contents(tokens, part.start, span, vocabulary):
            tokens[part.start].senses, tokens[part.start].worth = {"add": 1}, weights.WORD
            clauses.append(
                replace(previous, span=part, verb=part.start, effects=listed("add"), fills=True, silent=set())
            )
        elif previous and previous.fills and _names_it(clause, tokens):
            clauses[-2].name = part
        elif previous and previous.verb is not None and _repeats_the_verb(clause, previous, tokens):
            verb = tokens[part.start]
            verb.senses, verb.worth = tokens[previous.verb].senses, weights.WORD
            clauses.append(replace(previous, span=part, verb=part.start, silent=set()))
        elif previous and not _stands_alone(clause, previous, tokens):
            previous.span = range(previous.span.start, part.stop)
            previous.silent |= _silenced(clause, tokens)
            previous.question |= clause.question and previous.verb is None
        elif previous and previous.verb is None and not previous.question and not previous.negated:
            # "In the shop, cancel order 7."
            clauses[-1] = replace(clause, span=range(previous.span.start, part.stop))
        else:
            # "Don't close it and delete it" forbids both.
            clause.negated |= bool(previous and previous.negated and tokens[part.start].word == "and")
            clauses.append(clause)
    for clause in clauses:
        polite = any(tokens[place].word == "you" for place in clause.silent)
        clause.question |= not polite and any(tokens[place].text == "?" for place in clause.span)
        aside = next((place for place in clause.span if _is_aside(tokens, place)), clause.span.stop)
        clause.silent.update(range(aside, clause.span.stop))
        for place in clause.silent:
            tokens[place].worth = 0
        if clause.question:
            ask_who(tokens[clause.span.start : clause.span.stop], vocabulary)
    return [part for clause in clauses for part in _into_a_new_thing(clause, tokens)]


def sharing(bare: Clause, following: Clause, tokens: list[Token]) -> Clause:
    """ "Close and lock 2": the first verb with the object of the second, as copies at the end of the tokens."""
    if bare.verb is None or following.verb is None or following.negated or not following.changes:
        return bare
    if tokens[following.span.start].word not in ("and", ",") and following.span.start != following.verb:
        return bare
    start = len(tokens)
    tokens += [replace(tokens[place]) for place in (bare.verb, *range(following.verb + 1, following.span.stop))]
    silent = {start + place - following.verb for place in following.silent if place > following.verb}
    return replace(bare, span=range(start, len(tokens)), verb=start, silent=silent)


def _parts(tokens: list[Token], span: range, vocabulary: Vocabulary) -> list[range]:
    starts = [place for place in span[1:] if tokens[place].word in _JOINERS and tokens[place - 1].word not in _JOINERS]
    if fill := next((place for place in span[1:] if opens_contents(tokens, place, span, vocabulary)), None):
        # The name of the new thing may come after its contents.
        names = [place for place in range(fill, span.stop) if tokens[place].word in ("named", "called")]
        late = [place for place in names[-1:] if not any(token.word in NAMING for token in tokens[span.start : fill])]
        starts = sorted({*starts, fill, *(place for place in late if tokens[place - 1].word not in _JOINERS)})
    edges = [span.start, *(place for place in starts if place > _after_courtesies(tokens, span)), span.stop]
    return [range(start, stop) for start, stop in pairwise(edges) if start < stop]


def _into_a_new_thing(clause: Clause, tokens: list[Token]) -> list[Clause]:
    """ "Put X in a new list called Y" and "turn X into a list" ask to create it, and then to add X."""
    if clause.verb is None or not clause.changes or clause.fills or clause.effects.isdisjoint(("add", "update")):
        return [clause]
    verb = tokens[clause.verb]
    for place in range(clause.verb + 2, clause.span.stop - 1):
        ahead = tokens[place + 1 : min(place + 5, clause.span.stop)]
        noun = next((at for at, token in enumerate(ahead) if token.kind), None)
        if tokens[place].word not in ("a", "an") or noun is None:
            continue
        new = ahead[0].word == "new" or any(token.word in NAMING for token in ahead[noun + 1 : noun + 2])
        led = tokens[place - 1].word in ("to", "into", "in", "as")
        if new and (led or verb.word == "make") and any(token.worth for token in tokens[clause.verb + 1 : place]):
            tokens[place].senses, tokens[place].worth = {stem("create"): 1}, weights.WORD
            verb.senses = {"add": 1}
            return [
                Clause(range(place, clause.span.stop), place, listed("create"), negated=clause.negated),
                replace(clause, span=range(clause.span.start, place - led), effects=listed("add"), fills=True),
            ]
    return [clause]


def _is_aside(tokens: list[Token], place: int) -> bool:
    following = tokens[place + 1].word if place + 1 < len(tokens) else ""
    return tokens[place].word == "because" or (tokens[place].word in _ASIDES and following in _REMARKS)


def _names_it(clause: Clause, tokens: list[Token]) -> bool:
    said = " ".join(tokens[place].word for place in clause.span)
    return re.match(r"[, ]*(and )?((name|call) it|named|called) ", said + " ") is not None


def _repeats_the_verb(clause: Clause, previous: Clause, tokens: list[Token]) -> bool:
    """ "Delete the order 7 and the customer Kim": the "and" stands for the verb."""
    said = tokens[clause.span.start : clause.span.stop]
    listing = any(tokens[place].word == "with" for place in previous.span) or "read" in previous.effects
    nouns = (
        len(said) > 3
        and said[0].word == "and"
        and said[1].word in ("the", "a", "an")
        and (said[2].kind or said[3].kind)
    )
    # "All my saved orders and saved carts."
    plurals = [token.kind and token.word.endswith("s") for token in (tokens[clause.span.start - 1], *said[1:4])]
    nouns |= said[0].word == "and" and plurals[0] and any(plurals[1:]) and previous.effects == {"delete"}
    return nouns and not listing and clause.verb is None


def _stands_alone(clause: Clause, previous: Clause, tokens: list[Token]) -> bool:
    if clause.verb is None:
        return clause.question and tokens[clause.span.start].word != ","
    verb, rest = tokens[clause.verb], tokens[clause.verb + 1 : clause.span.stop]
    if verb.word in _AMENDING and rest and rest[0].word == "it" and "create" in previous.effects:
        return False
    listed_verb = previous.verb == previous.span.stop - 1
    if verb.form == "capital" or not (rest or clause.effects or listed_verb or tokens[clause.span.start].word != ","):
        return False
    # A noun that can be a verb continues the list before it: "with title A and label B".
    opener = {tokens[place].word for place in range(clause.span.start, clause.verb)}
    lists = any(tokens[place].word == "with" for place in previous.span) and not opener & {"then", ".", ";"}
    acts = any(token.word in PRONOUNS | PREPOSITIONS for token in rest)
    return bool(clause.effects) or clause.negated or (not previous.question and (acts or not lists))


def _silenced(clause: Clause, tokens: list[Token]) -> set[int]:
    """What adds nothing when a part is joined to the clause before it."""
    said = [place for place in clause.span if tokens[place].word not in _JOINERS]
    opening = [tokens[place].word for place in said[:2]]
    if opening[1:] == ["it"] and opening[0] == "make":
        return set(said[:2])
    remark = opening and opening[0] in _REMARKS - {"as"} and tokens[clause.span.start].word in (",", ".", ";")
    doubts = any(tokens[place].word in NEGATIONS | {"if", "unless"} or tokens[place].is_value for place in said)
    return set(said) if remark and not doubts else set()


def _read(tokens: list[Token], span: range, vocabulary: Vocabulary) -> Clause:
    clause = Clause(span)
    place = _after_courtesies(tokens, span)
    rest = " ".join(token.word for token in tokens[place : span.stop])
    if wish := _WISH.match(rest):
        place += len(wish[0].split())
        if re.match(r" an? (.* )?(new|called|named|titled)\b", rest[wish.end() :]):
            tokens[place - 1].senses, tokens[place - 1].worth = {stem("create"): 1}, weights.WORD
            return Clause(span, place - 1, listed("create"), silent=set(range(span.start, place - 1)))
        clause.question = True
    clause.silent.update(range(span.start, place))
    if negation := re.match(r"(do not|don't|dont|never|no need to|(i|we) (do not|don't) want( you)? to) ", rest):
        clause.negated = True
        place = _after_courtesies(tokens, range(place + len(negation[0].split()), span.stop))
    if place < span.stop and not clause.question:
        clause.question = tokens[place].word in QUESTION_WORDS | AUXILIARIES
        if not clause.question:
            _find_verb(clause, tokens, _verb_after_place(tokens, range(place, span.stop)), vocabulary)
    return clause


def _after_courtesies(tokens: list[Token], span: range) -> int:
    place = span.start
    while place < span.stop:
        ahead = " ".join(token.word for token in tokens[place : min(place + 6, span.stop)])
        if polite := _POLITE.match(ahead):
            place += len(polite[0].split())
        elif (
            ahead.startswith(("yes ,", "no ,", "yes but", "sorry ,", "wait ,"))
            or tokens[place].form == "mark"
            or (_is_courtesy(tokens[place].word) and place + 1 < span.stop)
        ):
            place += 1
        else:
            break
    return place


def _is_courtesy(word: str) -> bool:
    return word in COURTESIES or (word in FILLER and word.endswith("ly"))


def _verb_after_place(tokens: list[Token], span: range) -> int:
    """The "cancel" of "in shop/north cancel order 7"."""
    if tokens[span.start].word in PREPOSITIONS:
        for place in span[2:6]:
            if tokens[place - 1].is_value and stem(tokens[place].word) in EFFECTS:
                return place
    return span.start


def _find_verb(clause: Clause, tokens: list[Token], place: int, vocabulary: Vocabulary) -> None:
    verb = tokens[place]
    said = tuple(token.word for token in tokens[place : clause.span.stop])
    for phrase, meant in PHRASES.items():
        if said[: len(phrase)] == phrase:
            verb.senses = {stem(meant): 1}
            clause.silent.update(range(place + 1, place + len(phrase)))
    if verb.word in UNDOING and said[1:] and said[1].endswith("ing") and tokens[place + 1].means(vocabulary.undoable):
        clause.silent.add(place)
        clause.verb, clause.undoes = place + 1, True
        return
    for token in tokens[place : clause.span.stop] if verb.word in ("turn", "switch") else ():
        if token.word == "off":
            token.senses, token.worth = {"off": 1}, weights.WORD
    undone = vocabulary.senses(verb.word[2:].lstrip("-")) if verb.word.startswith("un") else {}
    if undone.keys() & vocabulary.verbs:
        verb.senses, clause.undoes = verb.senses | undone, True
    general = [sense for sense, strength in verb.senses.items() if strength == 1 and sense in EFFECTS]
    if not clause.undoes:
        clause.effects = frozenset(effect for sense in general for effect in EFFECTS[sense])
    _read_idiom(clause, tokens, place, vocabulary)
    # "Orders of today" begins with a noun, as does "pending orders".
    inflected = re.search(r"[^su]s$|[^e]ed$|...ing$", verb.word) is not None
    if inflected or verb.form == "quoted":
        clause.effects = frozenset()
    elif clause.effects or verb.means(vocabulary.verbs):
        clause.verb, verb.worth = place, weights.WORD


def _read_idiom(clause: Clause, tokens: list[Token], place: int, vocabulary: Vocabulary) -> None:
    """Verbs whose meaning hangs on what follows."""
    verb, *rest = tokens[place : clause.span.stop]
    indefinite = len(rest) > 1 and rest[0].word in ("a", "an")
    if verb.word == "make" and indefinite:
        clause.effects = listed("create")
    if verb.word == "open" and any(token.word == "again" for token in rest):
        clause.effects = frozenset()
    if verb.word in _REPORTING and indefinite and vocabulary.numbered and not any(token.kind for token in rest[:3]):
        # Whatever is filed, be it a fault or a complaint, is filed as the thing that gets a number.
        noun = rest[2] if rest[1].word == "new" and rest[2:] else rest[1]
        if noun.worth == weights.UNKNOWN_WORD:
            noun.senses, noun.worth, noun.kind = {vocabulary.numbered: 1}, weights.WORD, True
