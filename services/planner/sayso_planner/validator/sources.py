"""Gives each value of a step its source, or refuses it."""

import json
import re
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

from sayso.config import Config
from sayso.contracts.planning import Ask
from sayso.errors import StepError
from sayso.model.steps import PlannedStep, Source, as_reference, leaves
from sayso.openapi import Catalog
from sayso.render.text import shorten
from sayso_planner.interface import Lookup
from sayso_planner.validator.document import document_note
from sayso_planner.validator.fields import Field, field_at, name_words, text_of
from sayso_planner.validator.results import Results
from sayso_planner.validator.words import Words

_PROSE = frozenset(
    name_words(
        "name title subject headline caption summary description body text content message comment note remark reason"
        " bio memo details feedback topic status greeting"
    )
)
_COMPOSED = Source(kind="model", note="written by the model")
_SUBMITTED = Source(kind="request", note="from the plan that you gave")


class UnsourcedError(StepError):
    """A value that nobody supplied."""

    def __init__(self, pointer: str, value: Any, field: Field, step: int) -> None:
        shown = shorten(json.dumps(value, ensure_ascii=False), 80)
        problem = f"{shown} is not in the request, a lookup's result, the document or the defaults"
        super().__init__(pointer[1:].replace("/", "."), f"{problem}; look it up or ask for it", step)
        self.number = step
        self.place = field


class Evidence:
    """All that a value of these steps may come from."""

    def __init__(
        self, steps: Sequence[PlannedStep], ask: Ask, lookups: Sequence[Lookup], catalog: Catalog, config: Config
    ) -> None:
        said = [ask.message, ask.goal, *(turn.content for turn in ask.history if turn.role == "user")]
        texts = [text_of(value) for step in steps for _, value in leaves(step)]
        pieces = [piece for text in texts for piece in _pieces(text)]
        wanted = {*texts, *pieces, *(_without_prefix(piece)[1] for piece in (*texts, *pieces))}
        self._words = Words(said)
        self._results = Results(lookups, wanted, "\n".join(said))
        self._previous = ask.previous
        self._catalog = catalog
        self._config = config

    def sourced(self, step: PlannedStep, number: int) -> PlannedStep:
        operation = self._catalog.find(step)
        sources = {}
        for pointer, value in leaves(step):
            field = field_at(operation, pointer)
            source = self._source(value, field, step.sources.get(pointer))
            if source is None:
                raise UnsourcedError(pointer, value, field, number)
            sources[pointer] = source
        return step.model_copy(update={"sources": sources})

    def _source(self, value: Any, field: Field, claim: Source | None) -> Source | None:
        if reference := as_reference(value):
            return claim or Source(kind="lookup", note=f"from the reply of step {reference.step}")
        if isinstance(value, bool) or (value in (None, "") and not field.identifies):
            # These say nothing of the world, so they cannot be made up.
            return claim or Source(kind="document", note="one of the document's choices")
        text = text_of(value)
        found = self._direct(text, field, claim) or self._derived(text, field, claim)
        if found:
            return claim if claim and claim.kind == found.kind else found
        by_model = self._config.planner.provider != "builtin"
        return _COMPOSED if by_model and isinstance(value, str) and _is_free_text(value, field) else None

    def _direct(self, text: str, field: Field, claim: Source | None) -> Source | None:
        finders: dict[str, Callable[[], str | None]] = {
            "request": lambda: "from your request" if self._words.hold(text, field) else None,
            "lookup": lambda: self._results.note(text, field),
            "defaults": lambda: self._default_note(text, field),
            "document": lambda: document_note(text, field, self._catalog.apis[field.operation.api]),
        }
        # The planner's claim is tried first, so that a true note is kept.
        for kind in sorted(finders, key=lambda kind: not claim or kind != claim.kind):
            if note := finders[kind]():
                return Source.model_validate({"kind": kind, "note": note})
        carried = (source for was, source in self._carried.get(text, []) if was.identifies or not field.identifies)
        return next(carried, None)

    def _derived(self, text: str, field: Field, claim: Source | None) -> Source | None:
        """A list or a pair of sourced values, each perhaps behind a prefix that the document shows."""
        found = []
        for piece in _pieces(text):
            prefix, rest = _without_prefix(piece)
            source = self._direct(piece, field, claim) if piece != text else None
            if not source and prefix and (prefix == "#" or prefix in field.description):
                source = self._direct(rest, field, claim)
            if not source:
                return None
            found.append(source)
        notes = "; ".join(dict.fromkeys(source.note for source in found))
        return Source(kind=found[-1].kind, note=shorten(notes, 300)) if found else None

    def _default_note(self, text: str, field: Field) -> str | None:
        defaults = self._config.apis[field.operation.api].defaults
        for name, value in defaults.items():
            if text_of(value) == text and name_words(name) == name_words(field.name):
                return f"the operator's default for {name}"
        return None

    @cached_property
    def _carried(self) -> dict[str, list[tuple[Field, Source]]]:
        """What the user or a lookup gave to the session's latest plan. Only a caller's own plan lacks sources."""
        carried: dict[str, list[tuple[Field, Source]]] = {}
        for step in self._previous:
            try:
                operation = self._catalog.find(step)
            except StepError:
                continue
            for pointer, value in leaves(step):
                source = step.sources.get(pointer) if step.sources else _SUBMITTED
                if source and source.kind in ("request", "lookup"):
                    carried.setdefault(text_of(value), []).append((field_at(operation, pointer), source))
        return carried


def _pieces(text: str) -> list[str]:
    return [piece.strip() for piece in re.split(r"[,|]|(?<![:/])/(?!/)", text) if piece.strip()]


def _without_prefix(text: str) -> tuple[str, str]:
    cut = max(text.rfind(":"), text.rfind("#")) + 1
    return text[:cut], text[cut:]


def _is_free_text(value: str, field: Field) -> bool:
    """Whether a model may compose the value: prose, a date, or the words of a search."""
    if field.identifies or field.location == "headers" or not re.search(r"[^\W\d]|\d-\d\d-\d", value):
        return False
    formats = set(map(str, field.stated("format")))
    if formats & {"email", "uri", "url", "hostname", "ipv4", "ipv6", "password"}:
        return False
    if formats & {"date", "date-time"} or not field.operation.write:
        return True
    if field.location != "body" or field.operation.method == "DELETE":
        return False
    words = name_words(field.name)
    # `name` is a new thing's own. `owner_name` picks out a thing that exists.
    named = words[-1:] == ("name",) and words[0] not in ("name", "new", "display")
    return not named and (not _PROSE.isdisjoint(words[-1:]) or len(value.split()) > 3)
