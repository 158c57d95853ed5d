"""Changes steps that the planner did not make: a caller's own plan, or what remains of one after a failure."""

import re
from copy import deepcopy
from datetime import datetime
from functools import partial
from typing import Any

from sayso.model.steps import VALUE_FIELDS, PlannedStep, Reference, leaves, references, replace_references
from sayso.openapi.search import stem, stems
from sayso.openapi.shapes import conform
from sayso_planner.builtin import changes
from sayso_planner.builtin.draft.keeping import put
from sayso_planner.builtin.draft.questions import in_words
from sayso_planner.builtin.index import Index
from sayso_planner.builtin.index.slots import Slot
from sayso_planner.builtin.parse.english import FILLER, ORDINALS
from sayso_planner.builtin.rank.weights import Weights

_SKIP = re.compile(r"(?i)(?:skip|omit|leave out|without|(?:drop|remove|delete)(?= (?:the \w+ )?step\b)) (.+)")
_IN_STEP = re.compile(r"(?i),? ?\b(?:in|for|on) step (\d{1,3})\b,? ?|^step (\d{1,3})[:,] ?")

Edit = tuple[int, Slot, Any]


class Editor:
    def __init__(self, index: Index, weights: Weights, now: datetime) -> None:
        self._index, self._weights, self._now = index, weights, now

    def edited(self, steps: list[PlannedStep], message: str) -> list[PlannedStep] | None:
        """The steps with each line's change, or None if a line is no such change. Raises QuestionError."""
        lines = changes.lines_of(message) if len(message) < changes.LONGEST else []
        for line in lines:
            skip = _SKIP.fullmatch(line)
            changed = self._without(steps, skip[1]) if skip else self._with_value(steps, line)
            if changed is None:
                return None
            steps = changed
        return steps if lines else None

    def _without(self, steps: list[PlannedStep], what: str) -> list[PlannedStep]:
        said = [word for word in what.lower().split() if word not in FILLER | {"call"}]
        found = re.fullmatch(r"step (\d{1,3})|(\w+)(?: step)?", " ".join(said))
        number = 0 if not found else int(found[1]) if found[1] else {**ORDINALS, "last": len(steps)}.get(found[2], 0)
        wanted = set(map(stem, said)) - {"step"}
        fitting = [number] if number else [n for n, step in enumerate(steps, 1) if wanted <= self._words_of(step)]
        if len(fitting) != 1 or not 0 < fitting[0] <= len(steps):
            raise in_words(f'Which step should I leave out? Say "skip step N", with N from 1 to {len(steps)}.')
        gone = fitting[0]
        if len(steps) == 1 or any(reference.step == gone for step in steps for reference in references(step)):
            why = "it is the only one" if len(steps) == 1 else "a later step uses its reply"
            raise in_words(f"Step {gone} cannot go: {why}.")

        def renumbered(reference: Reference) -> Any:
            return reference._replace(step=reference.step - (reference.step > gone)).as_json()

        return [replace_references(step, renumbered) for number, step in enumerate(steps, 1) if number != gone]

    def _words_of(self, step: PlannedStep) -> set[str]:
        values = {stem(str(value).lower()[:40]) for _, value in leaves(step)}
        return {*stems(f"{step.method} {step.path} {step.description} {self._index.action_of(step).title}"), *values}

    def _with_value(self, steps: list[PlannedStep], change: str) -> list[PlannedStep] | None:
        only = 0
        if found := _IN_STEP.search(change):
            only, change = int(found[1] or found[2]), changes.bare(f"{change[: found.start()]} {change[found.end() :]}")
        chosen = {number: step for number, step in enumerate(steps, 1) if only in (0, number)}
        settings = [] if self._swapped(chosen, change, named=True) else self._set(chosen, change)
        edits = settings or self._swapped(chosen, change, named=True) or self._swapped(chosen, change, named=False)
        # Steps that hold the same value in the same place are about the same thing, and change together.
        places = {(slot.name, repr(_value_at(chosen[number], slot))) for number, slot, _ in edits}
        if len(places) > 1 and len({number for number, _, _ in settings}) != 1:
            raise in_words('That fits more than one value. Say which, as in "use 8 instead of 7" or "in step 2, …".')
        for number, slot, value in edits:
            chosen[number] = _with(chosen[number], slot, value)
        return [chosen.get(number, step) for number, step in enumerate(steps, 1)] if edits else None

    def _set(self, steps: dict[int, PlannedStep], change: str) -> list[Edit]:
        settings = partial(changes.settings_in, self._index, self._weights, self._now)
        found = {number: settings(self._index.action_of(step), change) for number, step in steps.items()}
        return [(number, slot, value) for number in found for slot, value in found[number].items()]

    def _swapped(self, steps: dict[int, PlannedStep], change: str, *, named: bool) -> list[Edit]:
        """With no old value named, a number stands in for any number, perhaps of the kind that is said."""
        edits = []
        for swap in (swap for swap in changes.swaps_in(change) if bool(swap.old) == named and swap.new.strip()):
            *nouns, new = swap.new.split()
            for number, step in steps.items():
                action = self._index.action_of(step)
                for slot in action.slots:
                    present, old = str(_value_at(step, slot)).lower(), swap.old.lower().strip('"#')
                    is_old = named and old in (present, f"{slot.name.lower()} {present}")
                    is_kind = set(stems(" ".join(nouns))) <= {*slot.kind, *(action.title_stems if slot.kind else ())}
                    is_alike = not named and new.isdigit() and present.isdigit() and is_kind
                    if is_old or is_alike:
                        edits.append((number, slot, changes.typed(slot, swap.new if is_old else new)))
        return edits


def _value_at(step: PlannedStep, slot: Slot) -> Any:
    return dict(leaves(step)).get(slot.pointer)


def _with(step: PlannedStep, slot: Slot, value: Any) -> PlannedStep:
    root = {name: deepcopy(held) for name in VALUE_FIELDS if (held := getattr(step, name)) is not None}
    put(root, slot.place[:-1] if slot.place[-1] == 0 else slot.place, conform(value, slot.schema))
    sources = {pointer: source for pointer, source in step.sources.items() if pointer != slot.pointer}
    # The old description may name the old value, or the thing behind it.
    return step.model_copy(update={**root, "sources": sources, "description": "", "described_by": ""})
