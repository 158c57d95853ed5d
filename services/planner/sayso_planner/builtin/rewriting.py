"""Changes one thing in a request, as feedback asks, and keeps the rest."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from sayso_planner.builtin import weights
from sayso_planner.builtin.choosing import Part, understand
from sayso_planner.builtin.clauses import Clause
from sayso_planner.builtin.index import Index
from sayso_planner.builtin.mentions import Mention, mentions_in
from sayso_planner.builtin.paths import head_noun
from sayso_planner.builtin.readings import Given, Reading
from sayso_planner.builtin.slots import Slot
from sayso_planner.builtin.tokens import Token, tokenize

LONGEST_CHANGE = 1000

_OPENING = re.compile(
    r"^(?:(?:yes|yeah|yep|no|nope|ok|okay|sure|oops|sorry|wait|hmm|actually|but|and|also|now|please|rather|instead|just"
    r"|then|i meant?|i said|use|try|(?:what|how) about|(?:do )?(?:the )?same (?:thing )?(?:for|with|in)"
    r"|make (?:it|that)|(?:change|switch) (?:it|that) to|(?:it|that) should be|it's|it is)(?![\w/-])[\s,.:;!-]*)+",
    re.IGNORECASE,
)
_CLOSING = re.compile(r"(?:,? (?:instead|too|as well|also|please|then|thanks)){0,3}[ .!?]{0,5}$", re.IGNORECASE)
_SWAPS = (
    r"(?P<new>.+?),? (?:instead of|rather than|and not|not) (?P<old>.+)",
    r"not (?P<old>.+?)(?:,|,? but) (?:use )?(?P<new>.+)",
    r"(?:replace|change|swap) (?P<old>.+?) (?:with|to|for) (?P<new>.+)",
)


def bare(message: str) -> str:
    """Without the "yes, but use" and the "instead"."""
    return _CLOSING.sub("", _OPENING.sub("", message.strip())) if len(message) < LONGEST_CHANGE else message


def as_setting(change: str) -> str:
    """A change without its verb: "set the size to 5" gives "the size to 5"."""
    change = re.sub(r"(?i)^(?:call|name|title|rename) it (?:to )?", "called ", change)
    return re.sub(r"(?i)^(?:(?:set|change|make|give it|put it) |add (?=an? |the ))", "", change)


def swaps_in(change: str) -> Iterator[tuple[str, str]]:
    """The old and the new of "8 instead of 7"."""
    for pattern in _SWAPS:
        if found := re.fullmatch(pattern, change, re.IGNORECASE):
            yield found["old"].strip("\"'"), found["new"]


def quoted(value: str) -> str:
    if re.fullmatch(r"#?\w[\w./:@-]*\w|\w", value) and not value.isalpha():
        return value
    return f"\u201c{value}\u201d" if '"' in value else f'"{value}"'


def read_change(index: Index, change: str) -> tuple[list[Token], Clause, list[Mention]]:
    # With no opening word of its own, a capital would count as the start of a sentence.
    text = f"and {change}"
    tokens = tokenize(text, index.vocabulary)
    clause = Clause(range(1, len(tokens)))
    return tokens, clause, mentions_in(clause, tokens, text)


class _Replacement(NamedTuple):
    likeness: float
    # The old value's tokens.
    start: int
    stop: int
    text: str


@dataclass
class Rewriter:
    index: Index
    request: str
    context: str
    pins: dict[str, str]

    def changed(self, change: str, keep: bool) -> str | None:
        """The request with the change in it, if it still reads as well. With `keep`, a value joins the old one."""
        for old, new in swaps_in(change):
            if swapped := _swapped(self.request, old, new):
                return swapped
        parts = self._read(self.request)
        if not parts or self._stands_alone(change):
            return None
        for request in self._rewritings(parts, as_setting(change), keep):
            after = self._read(request)
            if len(after) == len(parts) and all(map(_keeps, parts, after)):
                return request
        return None

    def _read(self, request: str) -> list[Part]:
        return [part for part in understand(self.index, request, self.context, self.pins) if part.readings]

    def _stands_alone(self, change: str) -> bool:
        parts = understand(self.index, change)
        if not any(part.is_request for part in parts) or re.search(r"\b(it|its)\b", change):
            return False
        lacks = any(None in part.readings[0].node.fills.values() for part in parts if part.readings)
        sets_a_field = as_setting(change) != change or not parts[0].clause.effects
        return len(parts[0].clause.span) > 1 and not (sets_a_field and (lacks or not parts[0].is_whole))

    def _rewritings(self, parts: list[Part], change: str, keep: bool) -> Iterator[str]:
        """Ways to work a change into the request, the likeliest first."""
        request, end = self.request, parts[-1].end
        tokens = tokenize(request, self.index.vocabulary)
        ranked = sorted(set(self._replacements(parts, tokens, change)), reverse=True)
        appended = f"{request[:end]}, {change}{request[end:]}"
        if not ranked or ranked[0].likeness < 0 or self._sets_a_switch(appended, parts[-1].readings[0]):
            yield appended
        if ranked and all(other.start == ranked[0].start for other in ranked if other.likeness == ranked[0].likeness):
            best = ranked[0]
            start, stop = tokens[best.start].start, tokens[best.stop - 1].end
            needs_quotes = tokens[best.start].form == "quoted" and best.text[0].isalpha()
            text = quoted(best.text) if needs_quotes else best.text
            yield f"{request[:stop]} and {text}{request[stop:]}" if keep else f"{request[:start]}{text}{request[stop:]}"

    def _replacements(self, parts: list[Part], old_tokens: list[Token], change: str) -> Iterator[_Replacement]:
        tokens, _, mentions = read_change(self.index, change)
        # In "delete it", the verb is no new value.
        if any(token.word in ("it", "them") for token in tokens):
            return
        olds = [
            used for part in parts for used in part.readings[0].node.mentions() if used[1].span.stop <= len(old_tokens)
        ]
        for slot, old in olds:
            cues = {*slot.kinds, *slot.words, *(() if old.before is None else old_tokens[old.before].senses)}
            for new in mentions:
                others = [token for place, token in enumerate(tokens) if token.worth and place not in new.span]
                if all(token.means(cues) for token in others) and not (tokens[new.span.start].kind and not others):
                    text = f"and {change}"[tokens[new.span.start].start : tokens[new.span.stop - 1].end]
                    likeness = len(others) + _likeness(slot, old, new) - new.cost
                    yield _Replacement(likeness, old.span.start, old.span.stop, text)

    def _sets_a_switch(self, appended: str, before: Reading) -> bool:
        def switches(reading: Reading) -> set[tuple[str, Any]]:
            fills = reading.node.fills.items()
            return {(slot.name, fill.values) for slot, fill in fills if isinstance(fill, Given) and not fill.mention}

        after = self._read(appended)
        return bool(after) and switches(after[-1].readings[0]) != switches(before)


def _keeps(before: Part, after: Part) -> bool:
    old, new = before.readings[0].node.action, after.readings[0].node.action
    alike = (old.operation.method, head_noun(old.operation.path)) == (
        new.operation.method,
        head_noun(new.operation.path),
    )
    return (alike or not before.is_whole or not old.operation.write) and not after.readings[0].leftover


def _swapped(request: str, old: str, new: str) -> str | None:
    # "Order 8, not 7" repeats the noun.
    if new.split()[1:] and (longer := f"{new.split()[0]} {old}").lower() in request.lower():
        old = longer
    whole = rf"[\"']?(?<![\w/-]){re.escape(old)}(?![\w/-])[\"']?"
    swapped, count = re.subn(whole, lambda _: new, request, flags=re.IGNORECASE)
    return swapped if count == 1 else None


def _likeness(slot: Slot, old: Mention, new: Mention) -> float:
    """How far a new value looks like the one that it would replace."""
    if old.is_pair != new.is_pair and slot.in_path and (slot.partner or new.is_pair):
        return -2 * weights.SAME_FORM
    form = 1 if old.form == new.form else -0.5 if "number" in (old.form, new.form) else 0.5
    role = (new.named and (old.named or slot.is_name)) + (old.is_pair and bool(slot.partner)) / 2
    place = 1 if old.preposition == new.preposition else -bool(new.preposition)
    return weights.SAME_FORM * (form + role) + weights.FITTING_PREPOSITION * place
