"""Changes steps that the planner did not make: a caller's own plan, or what remains of one after a failure."""

import re
from collections.abc import Iterator
from typing import Any

from sayso.model.steps import VALUE_FIELDS, PlannedStep, Reference, leaves, references, replace_references
from sayso.openapi.search import stem, stems
from sayso_planner.builtin.actions import Action, title_of
from sayso_planner.builtin.binding import as_field, as_thing
from sayso_planner.builtin.doubts import Doubt
from sayso_planner.builtin.drafting import put
from sayso_planner.builtin.english import FILLER, ORDINALS
from sayso_planner.builtin.index import Index
from sayso_planner.builtin.readings import Given, Option, Support
from sayso_planner.builtin.rewriting import LONGEST_CHANGE, as_setting, bare, read_change, swaps_in
from sayso_planner.builtin.scene import Scene
from sayso_planner.builtin.slots import Slot
from sayso_planner.builtin.values import converted, switched

_SKIP = re.compile(r"(?i)(?:skip|omit|leave out|without|(?:drop|remove|delete)(?= (?:the \w+ )?step\b)) (.+)")
_IN_STEP = re.compile(r"(?i),? ?\b(?:in|for|on) step (\d{1,3})\b,? ?|^step (\d{1,3})[:,] ?")


def edited(index: Index, steps: list[PlannedStep], message: str) -> list[PlannedStep] | None:
    """The steps with each line's change, or None if a line is no such change. Raises Doubt."""
    if len(message) >= LONGEST_CHANGE or not all(map(index.action_of, steps)):
        return None
    for line in filter(None, map(bare, re.split(r"\n|;", message))):
        skip = _SKIP.fullmatch(line)
        changed = _without(index, steps, skip[1]) if skip else _with_value(index, steps, line)
        if changed is None:
            return None
        steps = changed
    return steps


def _without(index: Index, steps: list[PlannedStep], what: str) -> list[PlannedStep] | None:
    said = [word for word in what.lower().split() if word not in FILLER | {"call"}]
    places = {**ORDINALS, "last": len(steps)}
    if found := re.fullmatch(r"step (\d{1,3})|(\w+)(?: step)?", " ".join(said)):
        number = int(found[1]) if found[1] else places.get(found[2], 0)
    else:
        number = 0
    wanted = {stem(word) for word in said} - {"step"}
    fitting = [number] if number else [n for n, step in enumerate(steps, 1) if wanted <= _words_of(index, step)]
    if len(fitting) != 1 or not 0 < fitting[0] <= len(steps):
        raise Doubt(f"Which step should I leave out? Say `skip step N`, with N from 1 to {len(steps)}.")
    gone = fitting[0]
    if len(steps) == 1 or any(reference.step == gone for step in steps for reference in references(step)):
        raise Doubt(
            f"Step {gone} cannot go: {'it is the only one' if len(steps) == 1 else 'a later step uses its reply'}."
        )

    def renumbered(reference: Reference) -> Any:
        return reference._replace(step=reference.step - (reference.step > gone)).as_json()

    return [replace_references(step, renumbered) for number, step in enumerate(steps, 1) if number != gone]


def _words_of(index: Index, step: PlannedStep) -> set[str]:
    action = index.action_of(step)
    title = title_of(action.operation) if action else ""
    values = {str(value).lower() for _, value in leaves(step)}
    return {*stems(f"{step.method} {step.path} {step.description} {title}"), *values, *map(stem, values)}


def _with_value(index: Index, steps: list[PlannedStep], change: str) -> list[PlannedStep] | None:
    only = 0
    if found := _IN_STEP.search(change):
        only, change = int(found[1] or found[2]), bare(change[: found.start()] + " " + change[found.end() :])
    for old, new in [*((old.split()[-1], new) for old, new in swaps_in(change) if old.split()), ("", change)]:
        tokens, clause, mentions = read_change(index, as_setting(new))
        scene = Scene(tokens, clause, mentions, index.vocabulary, {})
        edits = [
            (scene.score(option.support), number, slot, fill.values[0])
            for number, step in enumerate(steps, 1)
            if only in (0, number) and (action := index.action_of(step))
            for option in _options(scene, action, step, old)
            for slot, fill in option.fills.items()
            if isinstance(fill, Given) and len(fill.values) == 1 and all(map(option.support.credit.get, scene.places))
        ]
        if best := [edit for edit in edits if edit[0] == max(edit[0] for edit in edits)]:
            # Steps that hold the same value in the same place are about the same thing, and change together.
            if len({(slot.identity, repr(_value_at(steps[n - 1], slot))) for _, n, slot, _ in best}) > 1:
                raise Doubt("That fits more than one value. Say which, as in `use 8 instead of 7` or `in step 2, …`.")
            changes = {number: (slot, value) for _, number, slot, value in best}
            return [_set(step, *changes[n]) if n in changes else step for n, step in enumerate(steps, 1)]
    return None


def _options(scene: Scene, action: Action, step: PlannedStep, old: str) -> Iterator[Option]:
    for slot in action.slots:
        present = _value_at(step, slot)
        if old and str(present).lower() != old.lower().removeprefix("#"):
            continue
        if slot.is_switch and (option := switched(scene, slot, scene.places)):
            yield option
        for mention in scene.mentions:
            support, cued = (
                as_thing(scene, slot, slot.kinds, mention) if slot.in_path else as_field(scene, action, slot, mention)
            )
            if not cued and slot.is_name and mention.named:
                cued = True
            alike = present is not None and (mention.form == "number") == str(present).isdigit()
            if (cued or old or (alike and mention.form != "word")) and (values := converted(slot, mention)):
                yield Option({slot: Given(values)}, support if cued else Support(support.taken, support.credit))


def _value_at(step: PlannedStep, slot: Slot) -> Any:
    return dict(leaves(step)).get("".join(f"/{key}" for key in slot.place))


def _set(step: PlannedStep, slot: Slot, value: Any) -> PlannedStep:
    root = {name: held for name, held in step.model_dump(include=set(VALUE_FIELDS)).items() if held is not None}
    put(root, slot.place_of(0), value)
    changed = "".join(f"/{key}" for key in slot.place)
    sources = {pointer: source for pointer, source in step.sources.items() if pointer != changed}
    # The old description may name the old value.
    stale = str(_value_at(step, slot)) in step.description
    return step.model_copy(update={**root, "sources": sources, "description": "" if stale else step.description})
