"""Turns of phrase that ask for more than their words say."""

import re

from sayso_planner.builtin import weights
from sayso_planner.builtin.english import AUXILIARIES, NUMBERS, listed
from sayso_planner.builtin.tokens import Token
from sayso_planner.builtin.vocabulary import Vocabulary

# Over the letters of `_letter`: an auxiliary, full names, a verb or so, "in", and another name.
_WHETHER_IN = re.compile(r"(x(?:&?N(?:\.?N){1,2})+w{0,3})(?:it?k{0,2}|(?<=w)tk{1,2})[NT]")
_DETERMINERS = listed("the this that a an")


def opens_contents(tokens: list[Token], place: int, span: range, vocabulary: Vocabulary) -> bool:
    """ "Make a list containing X", or "with my five best orders", also asks to add them to it."""
    word, ahead = tokens[place].word, tokens[place + 1 : min(place + 6, span.stop)]
    if word not in ("containing", "with", "of", "from") or not ahead:
        return False
    counted = ahead[0].word in {*NUMBERS, "my", "some", "all"} or ahead[0].form == "number"
    noun = next((token for token in ahead if token.kind), None)
    # A kind that nothing is created with can only be added afterwards.
    apart = noun is not None and not noun.means(vocabulary.initial)
    if word in ("of", "from"):
        made = tokens[place - 1].kind or tokens[place - 1].form == "quoted"
        opens = made and noun is not None and apart and noun.word.endswith("s") and (counted or ahead[0].word == "the")
    else:
        opens = word == "containing" or (noun is not None and (counted or (apart and ahead[0].word in _DETERMINERS)))
    before = [token.word for token in tokens[span.start : place]]
    makes = any(verb in before for verb in ("create", "make", "build", "generate", "new")) and not {
        "containing",
        "add",
    } & set(before)
    return opens and makes


def ask_who(said: list[Token], vocabulary: Vocabulary) -> None:
    """ "Does Kim Lee work in North?" is answered by who does."""
    if vocabulary.people and (found := _WHETHER_IN.search("".join(map(_letter, said)))):
        for token in said[found.start() : found.end(1)]:
            token.form, token.word, token.senses, token.worth = "word", "is", {}, 0
        who = said[found.start() + 1]
        who.word, who.role, who.worth = "who", True, weights.WORD
        who.senses = dict.fromkeys(vocabulary.people, weights.ROLE)


def _letter(token: Token) -> str:
    if token.form in ("capital", "quoted"):
        return "k" if token.kind else "T" if token.word in ("the", "") else "N"
    if token.word in AUXILIARIES:
        return "x"
    return {"in": "i", "and": "&", ".": ".", "the": "t"}.get(token.word) or (
        "k" if token.kind else "p" if token.word.endswith(("ed", "able")) else "w"
    )
