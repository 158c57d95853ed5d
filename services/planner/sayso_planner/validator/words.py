"""Finds a value in what the user typed."""

import re
import unicodedata
from collections.abc import Iterable
from functools import cached_property

from sayso.openapi.search import stem
from sayso_planner.validator.fields import Field, name_words

_UNITS = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen"
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_ORDINALS = "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth"
_SMALL = {word: value for value, word in enumerate(f"{_UNITS} seventeen eighteen nineteen".split())}
_ROUND = {word: value * 10 for value, word in enumerate(_TENS.split(), 2)} | {"dozen": 12, "hundred": 100}
_PLACES = {word: value for value, word in enumerate(_ORDINALS.split(), 1)}
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")

_NUMBER = re.compile(r"-?\d{1,40}(\.\d+)?")
# Not the 1 of 11, v1, 1.5, 1.2.3 or 2030-01-05. The last group is a unit or an ordinal's ending.
_NUMERAL = re.compile(
    r"(?<![\w.])(?<!\d[-:])(-?)(\d{1,3}(?:,\d{3})+(?!\d)|\d+)(\.\d+)?(?![\d_]|[-.:]\d)([^\W\d]*)(?!\w)"
)
_DATE = re.compile(r"(\d{4})-(0[1-9]|1[0-2])-(\d\d)(t(00:00:00|23:59:59)z?)?")
_PRONOUN = re.compile(rf"\b(the|that|this|which|each|any|no|other|last|next|same|new|old|{'|'.join(_PLACES)}) one\b")


def _fold(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).casefold().replace("\u2019", "'").split())


class Words:
    """The user's own messages. A value counts only as whole tokens."""

    def __init__(self, messages: Iterable[str]) -> None:
        self._text = "\n".join(map(_fold, messages))

    def hold(self, value: str, field: Field) -> bool:
        value = _fold(value)
        if _NUMBER.fullmatch(value):
            return self._hold_number(value, field)
        if not value:
            return False
        return self._hold_phrase(value, field) or self._hold_date(value) or self._hold_inflection(value, field)

    def _hold_number(self, value: str, field: Field) -> bool:
        wanted = _plain(value)
        if wanted in self._numerals or (not field.identifies and wanted in self._measures):
            return True
        if wanted in self._spelt:
            return True
        # "The second floor" gives a floor's number. "The second order" does not give an order's id.
        counted = self._counted.get(wanted, set())
        return (
            bool(counted) and not field.holds_id and (not field.identifies or bool(counted & {*name_words(field.name)}))
        )

    def _hold_phrase(self, value: str, field: Field) -> bool:
        # A name may be written as its slug. `old` is a word of `old-stock`, but it does not name the same thing.
        spelling = "[-_ ]".join(map(re.escape, re.split("[-_ ]", value)))
        joined = r"[-.@]" if field.identifies else r"(?!)"
        before = rf"(?<!\w)(?<!\w{joined})" if value[0].isalnum() else ""
        after = rf"(?!\w|{joined}\w)" if value[-1].isalnum() else ""
        if _unspaced(value):
            before = after = ""
        return re.search(before + spelling + after, self._text) is not None

    def _hold_date(self, value: str) -> bool:
        if not (date := _DATE.fullmatch(value)):
            return False
        year, month, day = date[1], _MONTHS[int(date[2]) - 1] + r"[a-z]*\.?", rf"0?{int(date[3])}(st|nd|rd|th)?"
        spelling = rf"\b({value[:10]}|({day} (of )?{month}|{month} {day}),? {year})\b"
        return re.search(spelling, self._text) is not None

    def _hold_inflection(self, value: str, field: Field) -> bool:
        """`closed` from "close", for a value that aims the call at nothing."""
        return not field.identifies and value.isalpha() and len(value) < 30 and stem(value) in self._stems

    @cached_property
    def _tokens(self) -> list[str]:
        return re.findall(r"\w+", _PRONOUN.sub(r"\1", self._text))

    @cached_property
    def _stems(self) -> set[str]:
        return {stem(word) for word in set(self._tokens) if word.isalpha() and len(word) < 30}

    @cached_property
    def _numerals(self) -> set[str]:
        return {number for number, unit in self._written if not unit}

    @cached_property
    def _measures(self) -> set[str]:
        return {number for number, _ in self._written}

    @cached_property
    def _written(self) -> list[tuple[str, str]]:
        found = []
        for sign, whole, fraction, unit in _NUMERAL.findall(self._text):
            found.append((_plain(sign + whole.replace(",", "") + fraction), unit))
        return found

    @cached_property
    def _spelt(self) -> set[str]:
        numbers: list[int] = []
        before = ""
        for word in self._tokens:
            if before in _TENS.split() and 0 < _SMALL.get(word, 0) < 10:
                numbers[-1] += _SMALL[word]
            elif word == "hundred" and before in _SMALL:
                numbers[-1] *= 100
            elif word in _SMALL or word in _ROUND:
                numbers.append((_SMALL | _ROUND)[word])
            before = word
        return set(map(str, numbers))

    @cached_property
    def _counted(self) -> dict[str, set[str]]:
        """Each ordinal's number, with the words that follow it."""
        counted: dict[str, set[str]] = {}
        for word, following in zip(self._tokens, [*self._tokens[1:], ""], strict=False):
            numeral = re.fullmatch(r"(\d+)(st|nd|rd|th)", word)
            if numeral or word in _PLACES:
                counted.setdefault(numeral[1] if numeral else str(_PLACES[word]), set()).add(following)
        return counted


def _plain(number: str) -> str:
    """Without the zeros that change nothing, so that 07, 7.0 and 7 agree."""
    return re.sub(r"^(-?)0+(?=\d)", r"\1", number.rstrip("0").rstrip(".") if "." in number else number)


def _unspaced(text: str) -> bool:
    """Whether the text is in a script that puts no spaces between words."""
    return unicodedata.east_asian_width(text[0]) == "W" or "\u0e00" <= text[0] <= "\u0eff"
