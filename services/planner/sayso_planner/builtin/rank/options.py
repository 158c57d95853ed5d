"""The ways to fill each slot from the request, each with the features that speak for or against it."""

import re
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime
from functools import cache

from sayso_planner.builtin.index import Index
from sayso_planner.builtin.index.actions import Action
from sayso_planner.builtin.index.slots import KEY_WORDS, Slot
from sayso_planner.builtin.index.vocabulary import ZONES
from sayso_planner.builtin.parse import english
from sayso_planner.builtin.parse.request import Part
from sayso_planner.builtin.parse.spans import Span, bits
from sayso_planner.builtin.rank.keywords import choice_options, entry_options, flag_options
from sayso_planner.builtin.rank.readings import Features, Fill, Found, Option
from sayso_planner.builtin.rank.values import fill_for

# The cues by which a word next to a value names its slot.
BESIDE = frozenset(f"cue:{how}" for how in ("before", "link", "linked", "after", "form", "kind", "pair"))
_LINKS = english.listed("to of is as = : be at") | english.NAMING
_PLAIN = ("word", "words", "text")
_PERSONAL = english.listed("him her his them their")
# A field of such a name takes one of a few terms, even if the document does not list them.
_TERMS = english.stemmed("type kind status state mode method")
_SIDES = {"into": "to", "onto": "to", "on": "in", "under": "in", "inside": "in", "off": "from", "says": "saying"}


class Options:
    """For one part of a request."""

    def __init__(self, index: Index, part: Part, now: datetime) -> None:
        self._index, self._part, self._now = index, part, now
        self._request, self._tokens = part.request, part.request.tokens
        self.of = cache(self._of)
        self._shape = cache(self._shape_of)
        self._naming = cache(self._naming_of)

    def _of(self, action: Action, slot: Slot) -> list[Option]:
        if slot.role == "flag":
            return list(flag_options(self._part, action, slot))
        if slot.role == "map":
            return list(entry_options(self._part, slot))
        chosen = list(choice_options(self._part, action, slot)) if slot.role in ("choice", "string") else []
        return chosen if slot.role == "choice" else [*chosen, *self._written(action, slot)]

    def _written(self, action: Action, slot: Slot) -> Iterator[Option]:
        naming = self._naming(_names(slot))
        described = self._naming(slot.about - set(action.title_stems)) if slot.role in ("number", "moment") else []
        is_usual = slot.role in ("name", "text", "search", "thing") and len(slot.around) <= 2 and len(slot.words) <= 3
        numeric = [each for each in action.slots if each.role == "number"] if slot.role == "number" else []
        for span in self._request.spans:
            zone = self._part.zones[span.start]
            if zone != "own" and not self._may_borrow(action, slot, span, zone):
                continue
            by_form = span.form == slot.format or (span.form == "moment" and slot.role == "moment")
            by_unit = bool(span.amount and span.amount.unit and (slot.role == "moment" or slot.unit(span.amount)))
            by_words = naming or (described and span.amount)
            by_type = bool(span.amount) and action.operation.write and numeric == [slot]
            if not (slot.required_in is not None or by_words or by_form or by_unit or by_type or is_usual):
                continue
            if not self._suits(action, slot, span) or not (fill := self._fill(action, slot, span)):
                continue
            if slot.role == "thing" and not self._could_name(slot, span, fill):
                continue
            cues, explained = self._cues(action, slot, span)
            is_offered = slot.required_in is not None or (is_usual and self._is_marked(action, slot, span))
            if slot.opaque and span.form in _PLAIN and not (cues or slot.required or isinstance(fill, Found)):
                continue
            if isinstance(fill, Found) and (author := self._author_of(span)):
                fill, explained = replace(fill, hint=author.text), explained | author.mask
            if self._index.default(action, slot) is not None and not self._overrides(slot, span, fill, cues):
                continue
            if by_form or by_unit or by_type or self._is_supported(slot, span, cues, is_offered=is_offered):
                features = self._features(action, slot, span, fill, cues) | {
                    "by-form": by_form,
                    "by-unit": by_unit,
                    "by-type": by_type,
                }
                yield Option(slot, fill, span.mask, explained, {k: v for k, v in features.items() if v})

    def _could_name(self, slot: Slot, span: Span, fill: Fill) -> bool:
        """In "the author of Emma", Emma is no author, and "the newest author" is no name."""
        kinds, before = {*slot.kind[-1:], *slot.other_kinds}, self._part.word_before(span)
        if before and self._tokens[before].word == "of" and self._request.means(before - 1, kinds):
            return False
        inside = range(span.start, span.end) if isinstance(fill, Found) and span.form in _PLAIN else ()
        return not any(self._tokens[at].word in english.SELECTORS or kinds & self._request.exact[at] for at in inside)

    def _author_of(self, name: Span) -> Span | None:
        """The "Austen" of "Emma by Austen"."""
        is_by = name.form not in _PLAIN and [token.word for token in self._tokens[name.end :][:1]] == ["by"]
        after = (each for each in self._request.spans if each.start == name.end + 1 and each.form[:7] == "capital")
        return next(after, None) if is_by else None

    def _is_supported(self, slot: Slot, span: Span, cues: Features, *, is_offered: bool) -> bool:
        """Ordinary words are a value only beside a word that names the slot, or where a value is expected."""
        beside = bool(cues.keys() & BESIDE)
        before = self._part.word_before(span)
        if slot.role == "string" and span.form in ("text", "words", "quantity") and not slot.format:
            return beside or "cue:head" in cues
        if slot.role == "string" and slot.words[-1:] and slot.words[-1] in _TERMS:
            return beside and " " not in span.text
        if slot.role in ("name", "text") and span.form in ("number", "quantity", "moment"):
            return beside or "cue:assigned" in {name for name in cues if cues[name]}
        if span.form not in _PLAIN:
            return bool(cues) or is_offered
        introduced = before is not None and self._tokens[before].word in english.PREPOSITIONS | english.NAMING | {":"}
        if self._part.zones[span.start] != "own":
            return beside or (is_offered and (introduced or self._is_subject(span)))
        if slot.role in ("name", "text") and slot.required_in is None and not introduced:
            return beside or "cue:verb" in cues
        return beside or is_offered or bool(cues.keys() & {"cue:verb", "cue:head"})

    def _overrides(self, slot: Slot, span: Span, fill: Fill, cues: Features) -> bool:
        """Whether the span may take the place of the operator's default."""
        if cues.keys() & {"cue:before", "cue:after", "cue:linked"} or span.form in ("left", "right"):
            return True
        before = self._part.word_before(span)
        is_place = before is not None and self._tokens[before].word in ("in", "on", "of", "from", "to", "for")
        return is_place and not isinstance(fill, Found) and span.form not in ("text", "words")

    def _is_subject(self, span: Span) -> bool:
        before = self._part.word_before(span)
        return before is None or self._tokens[before].form == "mark"

    def _fill(self, action: Action, slot: Slot, span: Span) -> Fill | None:
        can_look_up = slot.role == "thing" and bool(self._index.suppliers(action, slot))
        return fill_for(slot, span, self._now, can_look_up=can_look_up)

    def _may_borrow(self, action: Action, slot: Slot, span: Span, zone: str) -> bool:
        """A reason may name the things, and so may another command, but its object only where this one has none."""
        if span.form in ("text", "self", "ordinal") or not (slot.role == "thing" or slot.format or slot.required):
            return False
        if zone == "reason":
            return True
        is_object = slot is action.target and action.on_one and self._part.head is not None
        refers = self._part.points_back and (zone == "before" or not self._part.content)
        return (
            (slot.role == "thing" and slot.required_in is not None) or refers
            if not is_object
            else refers and self._is_pronoun()
        )

    def _is_pronoun(self) -> bool:
        return not {"it", "them", "him", "her"}.isdisjoint(self._part.words)

    def _suits(self, action: Action, slot: Slot, span: Span) -> bool:
        if span.form in ("left", "right"):
            pattern = "{%s}/{" if span.form == "left" else "}/{%s}"
            return slot.in_path and pattern % slot.name in action.operation.path
        if span.form == "self":
            return bool(slot.kind) and slot.kind[-1] in english.PEOPLE
        if span.form == "ordinal":
            return "number" in slot.words and span.end < len(self._tokens) and self._request.means(span.end, slot.kind)
        return not span.items or 0 in slot.place or slot.joins or slot.role == "thing"

    def _is_marked(self, action: Action, slot: Slot, span: Span) -> bool:
        """Whether a value that no word assigns to an optional slot could still be meant for it."""
        if slot.role == "thing":
            return action.operation.write and (
                span.form not in _PLAIN
                or slot.kind[-1] in english.PEOPLE
                or (action.effect in ("add", "act") and len(action.slots) < 6)
            )
        if slot.role == "text":
            return span.form in ("quoted", "text")
        return action.effect != "read" or slot.role == "search"

    def _naming_of(self, names: frozenset[str]) -> list[int]:
        """The tokens that say any of the stems."""
        return [
            at
            for at, token in enumerate(self._tokens)
            if self._request.means(at, names) or not names.isdisjoint(english.IMPLIED.get(token.word, ()))
        ]

    def _cues(self, action: Action, slot: Slot, span: Span) -> tuple[Features, int]:
        """How the words around the span name the slot, and the mask of those words."""
        part, names = self._part, _names(slot)
        naming = [at for at in self._naming(names) if not span.start <= at < span.end]
        if (
            span.form in ("id", "handle")
            and slot.role == "thing"
            and not names.isdisjoint(self._request.near[span.start])
        ):
            return {"cue:form": 1}, bits(*naming)
        before = part.word_before(span)
        link = self._tokens[before].word if before is not None else ""
        linked = before - 1 if before and (link in _LINKS or link in ("number", "id")) else None
        after = span.end + (span.end < len(self._tokens) and self._tokens[span.end].word == "as")
        after += after > span.end and after < len(self._tokens) and self._tokens[after].word in english.DETERMINERS
        clause = next(each for each in self._request.clauses if span.start in each.places)
        own = [at for at in naming if part.zones[at] == "own" and not self._tokens[at].is_filler]
        places = {
            "before": [at for at in naming if at == before and at >= clause.start and not self._tokens[at].is_filler],
            "link": [at for at in naming if at == before and self._tokens[at].is_filler],
            "linked": [at for at in naming if at == linked],
            "after": [
                at
                for at in naming
                if at in (after, after + 1)
                and at < clause.end
                and not any(t.is_filler for t in self._tokens[after : at + 1])
            ],
            "verb": [at for at in own if at in part.clause.verb_at],
            "head": [at for at in own if at < span.start and link in ("to", "as") and at <= (part.head or 0)],
            "far": own,
        }
        if slot.words[-1:] in (("key",), ("name",)) and any(each.name == "value" for each in action.slots):
            # The name of a pair, as in "region = eu" and "region set to eu".
            following = [token.word for token in self._tokens[span.end : span.end + 2]]
            places["pair"] = [span.end] if following[:1] == ["="] or following == ["set", "to"] else []
        if slot.role == "name" and action.effect in ("create", "upsert", "add") and len(slot.around) <= 1:
            # In "create a milestone v4", the kind of thing says that its name follows.
            beside = [at for at in (before, span.end) if at is not None and at in clause.places]
            places["kind"] = [at for at in beside if self._request.means(at, action.noun)]
        found = [(how, places) for how, places in places.items() if places]
        near = [at for at in (before, linked, after) if at is not None and at < len(self._tokens)]
        hinted = [at for at in near if not slot.about.isdisjoint(self._request.exact[at] - set(action.noun))]
        if not found:
            return ({"cue:described": 1}, bits(*hinted)) if hinted else ({}, 0)
        how, (at, *_) = found[0]
        cues: Features = {f"cue:{how}": 1, f"{_group(action, slot)}:cue:{how}": 1, "cue:described": bool(hinted)}
        cues["cue:near"] = names.isdisjoint(self._request.exact[at]) and how not in ("link", "kind")
        cues["cue:assigned"] = how in ("verb", "head") and link in ("to", "as")
        cues["cue:twice"] = len([how for how, _ in found if how in ("link", "verb", "head", "linked")]) > 1
        run = [place for place in naming if abs(place - at) <= 2 or place in part.clause.verb_at]
        keys = [at for at in near if self._request.means(at, KEY_WORDS)] if slot.role == "thing" else []
        return cues, bits(*run, *keys, *self._naming(frozenset(slot.around)))

    def _features(self, action: Action, slot: Slot, span: Span, fill: Fill, cues: Features) -> Features:
        request, group, shape = self._request, _group(action, slot), self._shape(span)
        names = _names(slot) | set(slot.around)
        inside = [at for at in range(span.start, span.end) if self._tokens[at].is_word]
        naming = {
            at for at in inside if any(action.zones.get(w) in ZONES[:3] for w in request.exact[at] | request.near[at])
        }
        before = self._part.word_before(span)
        beside = [
            at for at in (span.start - 1, span.end) if 0 <= at < len(self._tokens) and self._tokens[at].form == "word"
        ]
        rivals = [at for at in beside if request.means(at, request.vocabulary.nouns) and not request.means(at, names)]
        side = self._tokens[before].word if before is not None else ""
        side = (
            "verb"
            if before in self._part.clause.verb_at[:1]
            else "naming"
            if side in english.NAMING - {"saying", "says"}
            else _SIDES.get(side, side)
        )
        side = (
            side
            if side in ("verb", "naming", "saying", ":", "to", "in", "from", "of", "for", "with", "as", "by", "it")
            else "none"
        )
        case = "plain" if span.form in _PLAIN else "marked"
        looked_up, is_own = isinstance(fill, Found), self._part.zones[span.start] == "own"
        is_person = bool(slot.kind) and slot.kind[-1] in english.PEOPLE
        return {
            **cues,
            **shape,
            f"{group}:{span.form}": 1,
            f"{group}:after={side}": 1,
            f"{group}:{action.effect}": 1,
            f"{group}:{'own' if is_own else 'borrowed'}": 1,
            f"{group}:possessive": span.end < len(self._tokens) and self._tokens[span.end].word == "'s",
            f"{group}:list": bool(span.items) and 0 not in slot.place,
            f"{group}:indefinite": self._part.is_indefinite,
            f"{case}:{'own' if is_own else 'borrowed'}:{'cued' if cues else 'uncued'}": 1,
            f"length:after={side}": (span.end - span.start - 1) * (span.form in _PLAIN) / 2,
            "borrowed:subject": not is_own and self._is_subject(span),
            "borrowed:pronoun": not is_own and self._part.points_back,
            "borrowed:person": not is_own and is_person == bool(_PERSONAL & set(self._part.words)),
            "over-default": self._index.default(action, slot) is not None and not cues,
            "example": not looked_up and _is_like_example(slot, span),
            f"path:{span.form}": slot.in_path,
            f"looked-up:{span.form}": looked_up,
            "opaque:not-id": slot.opaque and not looked_up and span.form not in ("id", "number", "ordinal"),
            f"{group}:rare-field": slot.required_in is None and len(action.slots) > 12 and not cues.keys() & BESIDE,
            f"by:{is_person}": side == "by" and slot.role == "thing",
            f"person:{span.form if span.end - span.start < 3 else 'long'}": is_person,
            "uncued:optional": not cues and slot.required_in is None,
            "required": slot.required,
            "deprecated": slot.deprecated,
            "depth": len(slot.place) - 2 if slot.place[0] == "body" else 0,
            "pattern": bool(slot.stated("pattern")) and not looked_up,
            "slot:unsaid": sum(not self._naming(frozenset({w})) for w in {*slot.words} - KEY_WORDS - {*action.noun})
            * (not slot.in_path),
            "slot:outer-unsaid": sum(not self._naming(frozenset({w})) for w in {*slot.around} - {*action.noun})
            * (not slot.in_path),
            "rival:before": any(at < span.start and at not in self._part.clause.verb_at for at in rivals),
            "rival:after": any(at >= span.end for at in rivals),
            f"{case}:operation-words": sum(at in naming for at in inside)
            / (span.end - span.start)
            * (side != "naming"),
            f"{case}:field-words": sum(action.zones.get(self._tokens[at].stem) == "field" for at in inside)
            / (span.end - span.start)
            * (side != "naming"),
            "sentence": span.form == "text"
            and self._tokens[span.start].form == "capital"
            and slot.role in ("name", "text"),
            "id-fits": span.form in ("id", "number") and slot.role == "thing" and not looked_up,
            "named": side == "naming" and (slot.role == "name" or (slot is action.target and action.effect != "read")),
            "format-fits": span.form == slot.format,
            "format-unfit": span.form in ("email", "url", "phone", "ip") and span.form != slot.format,
            f"{case}:slot-words": any(request.means(at, names) for at in inside),
            "pair:whole": span.form == "pair" and self._index.has_pairs and not cues,
            "pair:apart": self._index.has_pairs
            and f"{{{slot.name}}}/{{" in action.operation.path
            and span.form != "left",
            "dictated": bool(self._part.dictated)
            and set(range(span.start, span.end)) >= self._part.dictated - {span.start - 1},
            "order": self._in_order(action, slot, span),
        }

    def _in_order(self, action: Action, slot: Slot, span: Span) -> float:
        """A request tends to name the thing first and its container later."""
        if not slot.in_path or not self._part.content or self._part.zones[span.start] != "own":
            return 0
        share = (span.start - self._part.clause.start) / len(self._part.clause.places)
        return share if slot is not action.target else -share

    def _shape_of(self, span: Span) -> Features:
        """What speaks for the span's being one whole value, whatever the slot."""
        request, tokens = self._request, self._tokens
        inside = range(span.start, span.end)
        outside = [at for at in (span.start - 1, span.end) if 0 <= at < len(tokens)]
        verbs = {at for clause in request.clauses for at in (*clause.verb_at, *clause.idle)}
        loose = [at for at in outside if not tokens[at].is_filler and at not in verbs]
        strange = [at for at in loose if tokens[at].form == "word" and not request.means(at, request.vocabulary.known)]
        plain = [at for at in inside if tokens[at].form == "word" and not tokens[at].is_filler]
        is_phrase = span.form in (*_PLAIN, "capital", "capitals")
        return {
            "span:length": min(len(inside) - 1, 4) * (span.form in _PLAIN),
            "span:cuts-capitals": is_phrase and any(tokens[at].is_word and tokens[at].text.istitle() for at in loose),
            **{f"span:holds={tokens[at].word}": 1 for at in inside if span.form == "capitals" and tokens[at].is_filler},
            "span:cuts-list": any(span in each.items for each in request.spans),
            "span:cuts-phrase": is_phrase and bool(strange),
            "span:cuts-quantity": span.form == "number"
            and any(s.start == span.start and s.end > span.end and not s.items for s in request.spans if s.amount),
            "span:nouns": sum(request.means(at, request.vocabulary.nouns) for at in plain) / len(inside),
            "span:known": sum(tokens[at].stem in request.vocabulary.known for at in plain) / len(inside),
            "span:function-words": sum(
                tokens[at].word in english.SELECTORS | english.NEGATIONS | english.CONDITIONS for at in plain
            ),
            "span:inflected": any(tokens[at].word.endswith(("ed", "ing", "ly")) for at in plain)
            and span.form != "text",
            "span:product": any(tokens[at].stem in self._index.product for at in inside) and len(inside) == 1,
            "span:holds-value": span.form in _PLAIN and any(not tokens[at].is_word for at in inside),
            "span:holds-preposition": span.form == "text"
            and any(tokens[at].word in english.PREPOSITIONS | english.NAMING | {","} for at in inside),
        }


def _names(slot: Slot) -> frozenset[str]:
    """The stems by which a request would name the slot."""
    if slot.role != "thing":
        return frozenset(slot.words)
    outer = (
        slot.around
        if (slot.in_path and set(slot.words) & set(slot.around)) or slot.words[-1] in ("username", "usernam")
        else ()
    )
    return frozenset(
        {*slot.kind, *slot.other_kinds, *outer, *slot.aliases, *(word for word in slot.words if word not in KEY_WORDS)}
    )


def _is_like_example(slot: Slot, span: Span) -> bool:
    """Whether it has the same runs of letters, digits and marks as the document's example or default."""

    def outline(text: str) -> str:
        return re.sub(r"\d+", "0", re.sub(r"[a-z]+", "a", re.sub(r"[A-Z]+", "A", text[:60])))

    shown = [slot.stated("example"), slot.stated("default"), *(slot.stated("examples") or ())]
    return span.form not in _PLAIN and any(
        isinstance(each, str) and outline(each) == outline(span.text) for each in shown
    )


def _group(action: Action, slot: Slot) -> str:
    """Slots of one group share their weights."""
    if slot.in_path and slot.role != "name":
        return "target" if slot is action.target else "parent"
    return slot.role
