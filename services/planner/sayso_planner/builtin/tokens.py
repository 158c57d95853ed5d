"""Splits a request into tokens, and gives each its senses."""

import re
from collections.abc import Collection
from dataclasses import dataclass, field
from itertools import islice
from typing import Literal

from sayso.openapi.search import stem, words
from sayso_planner.builtin import weights
from sayso_planner.builtin.english import ARTICLES, AUXILIARIES, FILLER, MINOR, NEGATIONS, SELF, names_a_role
from sayso_planner.builtin.vocabulary import Senses, Vocabulary

Form = Literal["quoted", "date", "number", "code", "capital", "word", "mark"]

# In a request. As many again are read of its context.
MOST_TOKENS = 200
MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = rf"(?i:(?:{'|'.join(MONTHS)})[a-z]{{0,6}})"
_DAY = r"\d\d?(?:st|nd|rd|th)?"
_TOKEN = re.compile(
    r"""(?P<quoted>"[^"]*"|\u201c[^\u201d]*\u201d|`[^`]*`|(?<!\w)['\u2018](?!s\b).{1,500}?['\u2019](?!\w))"""
    rf"|(?P<date>(?:\d{{4}}-\d\d-\d\d|(?:{_DAY} (?:of )?{_MONTH}|{_MONTH} {_DAY}),? \d{{4}})(?![\w:-]))"
    r"|(?P<word>https?://\S*[^\s.,;!?)]|(?i:let's|today's|\w+n['\u2019]t)\b|(?i:(?<=\bi)|(?<=\bwe)|(?<=\byou))['\u2019]d\b|['\u2019](?:s|m|ll|re|ve)\b"
    r"|(?:(?<!\w)[#@+.-]|#(?=\d))?\w+(?:(?:[-./:@+&]+|['\u2019](?i:(?<!\bi.)(?<!\bwe.)(?<!\byou.))(?!(?:s|m|ll|re|ve)\b))\w+)*(?:\+\+|[\u2640\u2642])?)"
    r"|(?P<mark>[^\s\w]|\n)"
)
_NUMBER = re.compile(r"#\d{1,5}|-?\d{1,30}(\.\d{1,30})?")
_ORDINAL = re.compile(r"(?:top-)?(\d{1,3})(?:st|nd|rd|th)|top-(\d{1,3})")
_CONTRACTIONS = {"'d": "would", "'m": "am", "'ll": "will", "'re": "are", "'ve": "have"}


@dataclass(eq=False)
class Token:
    text: str
    form: Form
    start: int
    end: int
    # In lower case. Empty for a quotation, whose words are never the request's own.
    word: str
    senses: Senses = field(default_factory=dict)
    # What explaining the token is worth. Nothing for articles and the like.
    worth: float = 0
    # Stands for a person without naming a kind, as "who" does.
    role: bool = False
    # The noun for a kind of thing that the API holds.
    kind: bool = False

    @property
    def is_value(self) -> bool:
        return self.worth == weights.NAME

    @property
    def rank(self) -> int | None:
        """The 3 of "3rd"."""
        found = _ORDINAL.fullmatch(self.word)
        return int(found[1] or found[2]) if found else None

    def means(self, wanted: Collection[str]) -> float:
        return max((strength for sense, strength in self.senses.items() if sense in wanted), default=0)


def tokenize(text: str, vocabulary: Vocabulary) -> list[Token]:
    tokens: list[Token] = []
    for found in islice(_TOKEN.finditer(text), 2 * MOST_TOKENS):
        initial = re.search(r"\w [A-Z]\. $", text[max(found.start() - 5, 0) : found.start()])
        opens = not tokens or (tokens[-1].text in ".!?;\n" and not initial)
        tokens.append(_token(found, opens, shouted=text.isupper()))
    for place, token in enumerate(tokens):
        _weigh(token, vocabulary, mine=place > 0 and tokens[place - 1].word in ("my", "your"))
    for place in range(len(tokens)):
        _read_in_context(tokens, place, vocabulary)
    roots = [stem(token.word) for token in tokens]
    for phrase, meant in vocabulary.phrases.items():
        for place in range(len(tokens)):
            if phrase and tuple(roots[place : place + len(phrase)]) == phrase:
                for token in tokens[place : place + len(phrase)]:
                    token.senses, token.worth, token.role = dict.fromkeys(meant, 1), weights.WORD, False
    return tokens


def _read_in_context(tokens: list[Token], place: int, vocabulary: Vocabulary) -> None:
    """Small words that mean one of the API's only beside certain others."""
    token, before, after = tokens[place], tokens[max(place - 1, 0) : place], tokens[place + 1 : place + 2]
    if token.form == "capital" and token.word in FILLER - ARTICLES and any(other.kind for other in before):
        token.worth = weights.NAME
    if token.form != "word":
        return
    if token.word == "base" and any(other.word == "on" for other in after):
        token.senses, token.worth = {}, 0
    if token.word == "this" and vocabulary.has_current and any(other.kind for other in after):
        meant, worth = "current", weights.WORD
    elif token.word == "when" and any(other.word in AUXILIARIES for other in after):
        meant, worth = "date", weights.MINOR_WORD
    elif token.word == "like" and any(other.kind for other in before):
        meant, worth = "similar", weights.WORD
    elif (
        token.word == "most"
        and any(other.word == "my" for other in before)
        and any(other.word.endswith("ed") for other in after)
    ):
        meant, worth = "top", weights.WORD
    elif token.word == "off" and any(other.word == "to" for other in before):
        meant, worth = "off", weights.WORD
    else:
        return
    if senses := vocabulary.senses(meant):
        token.senses, token.worth = senses, worth


def _token(found: re.Match[str], opens: bool, shouted: bool) -> Token:
    text = found[0]
    word = text.lower().replace("\u2019", "'")
    form: Form = "word"
    if found.lastgroup == "quoted":
        form, text, word = "quoted", text[1:-1], ""
    elif found.lastgroup in ("date", "mark"):
        form = "date" if found.lastgroup == "date" else "mark"
    elif _NUMBER.fullmatch(text):
        form = "number"
    elif re.search(r"[\d_./:@#+-]", text) and not _ORDINAL.fullmatch(word):
        form = "code"
    elif text != text.lower() and text != "I" and not opens and not shouted:
        form = "capital"
    return Token(text, form, found.start(), found.end(), _CONTRACTIONS.get(word, word))


def _weigh(token: Token, vocabulary: Vocabulary, mine: bool) -> None:
    """`mine` says that it follows "My", whose capital may be the API's own, as in "My Account"."""
    if token.word.startswith(("re-", "un-")) and vocabulary.senses(token.word[3:]).keys() & vocabulary.verbs:
        token.form, token.word = "word", token.word.replace("-", "", 1)
    if token.form in ("word", "capital"):
        token.senses = vocabulary.senses(token.word)
    elif token.form == "code" and re.fullmatch(r"[a-z]+([-_][a-z]+)+", token.word):
        # `top-rated` and `due_date` are the API's words. `top-secret` is a name.
        parts = [vocabulary.senses(part) for part in words(token.word) if part not in FILLER and len(part) > 2]
        token.senses = {sense: strength for part in parts for sense, strength in part.items()} if all(parts) else {}
    token.kind = token.means(vocabulary.kinds) == 1
    if token.form == "mark" or (token.form == "word" and token.word in FILLER):
        token.worth = 0
    elif token.form == "capital" and token.word in FILLER | SELF:
        token.worth = weights.MINOR_WORD
    elif token.form == "word" and (token.word in MINOR or token.rank):
        token.worth = weights.MINOR_WORD
        token.senses |= vocabulary.senses("top") if token.word.startswith("top-") else {}
    elif token.form == "word" or (token.form == "capital" and (token.kind or (mine and token.senses))):
        vague = max(token.senses.values(), default=0) <= weights.SAME_ROOT
        token.role = vague and names_a_role(token.word) and bool(vocabulary.people)
        if token.role:
            token.senses |= dict.fromkeys(vocabulary.people, weights.ROLE)
        token.worth = weights.WORD if token.senses or token.word in NEGATIONS else weights.UNKNOWN_WORD
    else:
        token.worth = weights.NAME
