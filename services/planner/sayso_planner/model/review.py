"""Turns a model's answer into a validated draft, keeping the lookups of a plan that runs ahead of what is known."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from sayso.config import Config
from sayso.contracts.planning import Draft
from sayso.errors import StepError
from sayso.model.plans import Phase
from sayso.model.steps import VALUE_FIELDS, PlannedStep, Route, references
from sayso.openapi import Catalog
from sayso_planner.interface import Lookup
from sayso_planner.model.answers import Answer, route_of
from sayso_planner.model.describing import inputs
from sayso_planner.model.task import Task
from sayso_planner.validator import UnsourcedError, validate
from sayso_planner.validator.fields import Field


@dataclass(frozen=True)
class Review:
    task: Task
    lookups: Sequence[Lookup]
    catalog: Catalog
    config: Config

    def draft(self, answer: Answer, blocked: Route | None) -> Draft:
        """`blocked` is the call for which an earlier answer made a value up. Raises StepError."""
        answer = replace(answer, steps=[self._with_defaults(step) for step in answer.steps])
        answer = replace(answer, steps=self._without_repeated_reads(answer.steps))
        operations = [self.catalog.find(step) for step in answer.steps]
        if blocked and not answer.next and blocked not in (route_of(step, self.catalog) for step in answer.steps):
            answer = replace(answer, next=[blocked])
        steps, later = answer.steps, answer.next
        reads = next((at for at, operation in enumerate(operations) if operation.write), len(steps))
        # What a read can find now is shown to the reviewer as a literal later, not hidden behind a reference.
        waiting = [at for at, step in enumerate(steps) if any(0 < to.step <= min(at, reads) for to in references(step))]
        if waiting:
            return self._lookups_only(answer, min(waiting[0], reads))
        # A request for a change never ends with reads, and a question's reads come back to be answered.
        unfinished = later or self.task.wants_change(answer.new_task) or (not answer.phase and self._will_answer())
        if answer.phase == "resolution" or (unfinished and reads == len(steps)):
            return self._lookups_only(answer, reads or len(steps))
        try:
            return self._validated(answer, "execution", steps, [])
        except UnsourcedError as error:
            if not (known := min(reads, error.number - 1)):
                raise
            return self._lookups_only(answer, known)

    def _will_answer(self) -> bool:
        return self.task.ask.message.rstrip().endswith("?") and not self.lookups and not self.config.planner.lean

    def _with_defaults(self, step: PlannedStep) -> PlannedStep:
        operation = self.catalog.find(step)
        defaults = self.config.apis[operation.api].defaults
        filled = {}
        for place, schema in inputs(operation).items():
            if place != "body" and operation.path == step.path:
                filled[place] = {name: defaults[name] for name in schema["required"] if name in defaults}
                filled[place] |= getattr(step, place)
        return step.model_copy(update=filled)

    def _without_repeated_reads(self, steps: list[PlannedStep]) -> list[PlannedStep]:
        """Small models stutter. Where steps refer to each other by number, or write, a repeat may be meant."""
        if any(references(step) or self.catalog.find(step).write for step in steps):
            return steps
        return list({repr(_essence(step)): step for step in steps}.values())

    def _lookups_only(self, answer: Answer, count: int) -> Draft:
        later = [*(route_of(step, self.catalog) for step in answer.steps[count:]), *answer.next]
        try:
            draft = self._validated(answer, "resolution", answer.steps[:count], list(dict.fromkeys(later)))
        except UnsourcedError as error:
            if error.number == 1:
                raise
            return self._lookups_only(answer, error.number - 1)
        done = [_essence(lookup.step) for lookup in self.lookups]
        if self.task.ask.cause == "lookups" and all(_essence(step) in done for step in draft.steps):
            raise StepError("steps", "these lookups have already run; use their results, or ask the user")
        return draft

    def _validated(self, answer: Answer, phase: Phase, steps: list[PlannedStep], later: list[Route]) -> Draft:
        goal, left_out = self.task.goal(answer.new_task), answer.left_out if phase == "execution" else []
        draft = Draft(kind="plan", goal=goal, phase=phase, steps=steps, next=later, left_out=left_out, by_model=True)
        try:
            return validate(draft, self.task.for_validator(), self.lookups, self.catalog, self.config)
        except UnsourcedError as error:
            at = error.number - 1
            if not (trimmed := _without_page_size(steps[at], error.place)):
                raise
            return self._validated(answer, phase, [*steps[:at], trimmed, *steps[at + 1 :]], later)


def _without_page_size(step: PlannedStep, field: Field) -> PlannedStep | None:
    """Models like to add `limit=10` to a read. That is dropped, not argued over."""
    operation = field.operation
    paging = (operation.paging.parameter, operation.paging.size_parameter) if operation.paging else ()
    if operation.write or field.location != "query" or field.name not in paging or field.name not in step.query:
        return None
    return step.model_copy(update={"query": {key: value for key, value in step.query.items() if key != field.name}})


def _essence(step: PlannedStep) -> list[Any]:
    return [getattr(step, name) for name in ("api", "method", "path", *VALUE_FIELDS)]
