"""A routine's phrases, such as `restock {name} with {count}`, and the values that a request gives their inputs."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from sayso.model import jsontext
from sayso.model.steps import check_json
from sayso.openapi.hints import suggestion
from sayso.openapi.model import Schema
from sayso.openapi.shapes import branches, choices_of, conform, items_of, types_of
from sayso.render.text import shorten
from sayso.routines.errors import WorkflowError
from sayso.routines.inputs import Inputs

_SLOT = re.compile(r"\{([^{}]*)\}")
_QUOTED = re.compile(
    r"""(?<!\w)(?:"[^"]*"|“[^“”]*”|`[^`]*`|'[^']*'|\u2018[^\u2018\u2019]*\u2019)(?!\w)""",
)
_PLEASE_FIRST = re.compile(r"((can|could|would|will) you\s+)?(please,?\s+)?", re.IGNORECASE)
_PLEASE_LAST = re.compile(r"[\s,]please$", re.IGNORECASE)
# A request may stop short of the words that only lead up to an input, and is then asked for that input.
_LEADING_WORDS = re.compile(
    r"(\W|\b(a|an|the|about|as|at|by|called|for|from|in|into|named|of|on|saying|titled|to|with)\b)*", re.IGNORECASE
)
_FLAGS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
_THOUSANDS = re.compile(r"-?[1-9][0-9]{0,2}(,[0-9]{3})+(\.[0-9]+)?")
_SEPARATOR = re.compile(r",\s*(?:and\s+)?|\sand\s+")
# Each way of dividing a request among a phrase's inputs reads it again, so a long one gets fewer tries.
_CHARACTERS_TRIED = 100_000
_MISFIT_WORDS = 2


@dataclass(frozen=True)
class Match:
    values: dict[str, Any]
    # Inputs of the phrase that the request gave no value for, or one that does not fit.
    lacking: dict[str, Any]
    # How many of the phrase's own characters it matched.
    strength: int


class Phrase:
    def __init__(self, text: str, inputs: Inputs) -> None:
        """Raises WorkflowError."""
        self.text = " ".join(text.split())
        self._inputs = inputs
        parts = _SLOT.split(_bare(self.text))
        self._words, self._names = parts[::2], [name.strip() for name in parts[1::2]]
        for name in self._names:
            if name not in inputs.properties:
                raise WorkflowError(f"{shorten(name, 80)} is no input; {suggestion(name, inputs.properties, 'add it')}")
        if len(set(self._names)) < len(self._names) or not all(self._words[1:-1]):
            raise WorkflowError("name each input once, with a space or a word between two")
        if re.search("[{}]", "".join(self._words)) or not re.search(r"\w", "".join(self._words)):
            raise WorkflowError("needs a word of its own, and each input written as {name}")
        self._patterns = [_pattern(words) for words in self._words]

    def match(self, request: str) -> Match | None:
        request = _bare(request)
        for count in range(len(self._names), -1, -1):
            if divisions := list(self._divisions(request, count)):
                return self._best(divisions, count)
            if not (count and self._may_stop_before(count - 1)):
                break
        return None

    def _may_stop_before(self, index: int) -> bool:
        """Whether a request that has only the inputs before this one is still this phrase."""
        dropped = self._words[max(index, 1) :]
        return bool(self._words[0] and all(map(_LEADING_WORDS.fullmatch, dropped)))

    def _divisions(self, request: str, count: int) -> Iterator[list[str]]:
        """Each way in which the request gives the first `count` inputs their words."""
        if not (start := self._patterns[0].match(request + " " * (count == 0))):
            return
        # The phrase's own words are not looked for inside quotes.
        outside = _QUOTED.sub(lambda quoted: "\0" * len(quoted[0]), request)
        pending, tries = [(start.end(), list[str]())], len(self._names) + _CHARACTERS_TRIED // (len(request) + 200)
        while pending:
            position, texts = pending.pop()
            if len(texts) == count:
                if position >= len(request):
                    yield texts
                continue
            following = len(texts) + 1
            if following == count < len(self._names):
                # It may end with the words that lead up to the next input.
                last = self._patterns[following].search(f"{outside} ", position + 1)
                ends = [(last.start() if last and last.end() >= len(request) else len(request), len(request))]
            elif following == count and not self._words[count]:
                ends = [(len(request), len(request))]
            else:
                found = self._patterns[following].finditer(outside, position + 1)
                ends = [each.span() for each, _ in zip(found, range(tries), strict=False)]
                tries -= len(ends)
            pending += [(after, [*texts, request[position:end]]) for end, after in reversed(ends) if end > position]

    def _best(self, divisions: list[list[str]], count: int) -> Match | None:
        strength = sum(map(len, self._words[: max(count, 1) + (count == len(self._names))]))
        best = None
        for texts in divisions:
            given = dict(zip(self._names, texts, strict=False))
            values = {name: value_of(text, self._inputs.properties[name]) for name, text in given.items()}
            misfits = {name: values.pop(name) for name in given if not self._inputs.fits(name, values[name])}
            match = Match(values, dict.fromkeys(self._names[count:]) | misfits, strength)
            if not misfits:
                return match
            # A name where an id belongs makes it another request, which a planner may know how to look up.
            is_slip = values or all(type(value) in (int, float) for value in misfits.values())
            if best is None and is_slip and all(len(given[name].split()) <= _MISFIT_WORDS for name in misfits):
                best = match
        return best


def _bare(request: str) -> str:
    request = request.strip().rstrip(".!?").rstrip()
    request = _PLEASE_LAST.sub("", request).rstrip(", ")
    return _PLEASE_FIRST.sub("", request, count=1)


def _pattern(words: str) -> re.Pattern[str]:
    pattern = r"\s+".join(map(re.escape, words.split(" ")))
    # The look-behind keeps a long run of spaces from being searched again at each of them.
    return re.compile(rf"(?<!\s){pattern}" if words.startswith(" ") else pattern, re.IGNORECASE)


def value_of(words: str, schema: Schema) -> Any:
    """What a person's words mean as a value of this schema. They may still not fit it."""
    words, types = words.strip(), types_of(schema)
    if words.startswith(("[", "{")) and types & {"array", "object"}:
        try:
            value = jsontext.loads(words)
            check_json(value)
        except (ValueError, RecursionError):
            return words
        return value
    if "array" in types and "string" not in types:
        outside = _QUOTED.sub(lambda quoted: "\0" * len(quoted[0]), words)
        cuts = [0, *(end for found in _SEPARATOR.finditer(outside) for end in found.span()), len(words)]
        items = (words[start:end] for start, end in zip(cuts[::2], cuts[1::2], strict=True))
        return [_scalar(item.strip(), items_of(schema)) for item in items]
    return _scalar(words, schema)


def _scalar(words: str, schema: Schema) -> Any:
    text, types = words[1:-1] if _QUOTED.fullmatch(words) else words, types_of(schema)
    choices = [choice for branch in branches(schema) for choice in choices_of(branch) if isinstance(choice, str)]
    if text in choices or not types:
        return text
    if same := [choice for choice in choices if choice.casefold() == text.casefold()]:
        return same[0]
    if "string" in types:
        return conform(text, schema)
    if "boolean" in types and text.lower() in _FLAGS:
        return _FLAGS[text.lower()]
    digits = text.replace(",", "") if _THOUSANDS.fullmatch(text) else text.removeprefix("#")
    return text if isinstance(number := conform(digits, schema), str) else number
