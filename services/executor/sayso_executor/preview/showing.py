"""Builds the preview of a plan, and later compares it with the state that the API then has."""

import asyncio
from dataclasses import dataclass

from sayso.model.changes import PlanWarning, Preview, StepChange
from sayso.openapi import Catalog
from sayso_executor.preview.describing import change_of, subject_text, warnings_of
from sayso_executor.preview.effects import Effect, effect_of
from sayso_executor.preview.names import Named, names_in_body, names_in_path
from sayso_executor.preview.ordering import Foreseen, in_order
from sayso_executor.preview.staleness import Baseline, baseline_of, differences
from sayso_executor.preview.states import State, chosen_read, read_state
from sayso_executor.preview.undo import checked, creations, reversal_of
from sayso_executor.preview.writes import Write


@dataclass(frozen=True)
class Observed:
    """What the API says of one write now, whatever the plan's earlier writes will do."""

    write: Write
    state: State
    effect: Effect
    names: dict[str, Named]

    def baseline(self, *, as_shown: bool) -> Baseline:
        return baseline_of(self.write, self.state, self.effect, self.names, as_shown=as_shown)


async def observe(writes: list[Write]) -> list[Observed]:
    # The states are asked for first, so that names are what goes unread when the reads or the time run out.
    states = asyncio.gather(*map(read_state, writes))
    names = await asyncio.gather(*map(_names, writes))
    return [
        Observed(write, state, effect_of(write, state), named)
        for write, state, named in zip(writes, await states, names, strict=True)
    ]


async def _names(write: Write) -> dict[str, Named]:
    if chosen_read(write) is False:
        return {}
    in_path, in_body = await asyncio.gather(names_in_path(write), names_in_body(write))
    return in_path | in_body


async def preview_of(catalog: Catalog, writes: list[Write]) -> Preview:
    observed = await observe(writes)
    steps = in_order(writes, [each.state for each in observed])
    changes = (_change(catalog, step, each.names) for step, each in zip(steps, observed, strict=True))
    preview = Preview(changes=await asyncio.gather(*changes))
    for step, each, change in zip(steps, observed, preview.changes, strict=True):
        preview.warnings += warnings_of(step, change.subject)
        if labels := {pointer: named.name for pointer, named in each.names.items() if named.name}:
            preview.labels[change.step] = labels
        baseline = each.baseline(as_shown=True)
        if not change.known:
            baseline.fields, baseline.exists = {}, baseline.exists or None
        if stored := baseline.model_dump(exclude_defaults=True):
            preview.baseline[str(change.step)] = stored
    return preview


async def _change(catalog: Catalog, step: Foreseen, names: dict[str, Named]) -> StepChange:
    write = step.write
    change = await change_of(step, names, may_read=chosen_read(write) is not False)
    if not step.effect.known:
        return change
    if step.effect.kind == "create":
        change.undoable, note = creations.foresee(write)
    else:
        reversal = checked(catalog, reversal_of(write, step.state, step.effect))
        change.undoable, note = bool(reversal.steps), "" if step.effect.needless else reversal.note
    change.note = f"{change.note} {note}".strip()
    return change


def stale_warning(now: Observed, then: Baseline) -> PlanWarning | None:
    subject = subject_text(Foreseen(now.write, now.state, now.effect), now.names)
    comparable = now.state.found == "present"
    if not (found := differences(then, now.baseline(as_shown=False), comparable=comparable)):
        return None
    number = now.write.number
    text = f"Since step {number} was shown, {subject} has changed: {'; '.join(found)}."
    return PlanWarning(kind="stale", step=number, text=text)
