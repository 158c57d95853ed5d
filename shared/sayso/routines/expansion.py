"""Turns a workflow and its inputs into the steps of one plan. A workflow that it calls is written out in place."""

import functools
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from sayso import limits
from sayso.errors import StepError
from sayso.model.steps import PlannedStep, check_json
from sayso.openapi import Catalog
from sayso.openapi.encode.pending import unmark
from sayso.openapi.hints import suggestion
from sayso.openapi.shapes import conform
from sayso.render.text import shorten
from sayso.routines import calls, criteria
from sayso.routines.document import Document, Parameter, Workflow, WorkflowStep
from sayso.routines.errors import WorkflowError, within
from sayso.routines.expressions import Absent, Budget, Outputs, Scope, Sent
from sayso.routines.inputs import Inputs
from sayso.routines.phrases import Phrase


@dataclass(frozen=True)
class Routine:
    workflow: Workflow
    document: Document
    inputs: Inputs
    phrases: list[Phrase] = field(default_factory=list)

    @property
    def id(self) -> str:
        return self.workflow.workflow_id


class Expansion:
    """Raises WorkflowError, InputError for an input that turns out to be needed, and ApiUnavailableError."""

    def __init__(self, routines: Mapping[str, Routine], catalog: Catalog, routine: Routine, values: dict[str, Any]):
        self.steps: list[PlannedStep] = []
        # For each step, where it is written: its id, after those of the steps that called its workflow.
        self.places: list[str] = []
        # The values of the secret inputs, of the workflows that it calls too.
        self.secrets: list[str] = []
        self._routines = routines
        self._catalog = catalog
        self._budget = Budget()
        self._sent: Sent | None = None
        self._calling: list[str] = []
        self._within: list[str] = []
        self._workflow(routine, {name: Absent(name) for name in routine.inputs.properties} | values)

    def _workflow(self, routine: Routine, values: dict[str, Any]) -> Outputs:
        if routine.id in self._calling:
            raise WorkflowError(f"{routine.id} calls itself, and a fixed plan cannot loop")
        if len(self._calling) >= limits.ROUTINE_DEPTH:
            raise WorkflowError(f"workflows call each other more than {limits.ROUTINE_DEPTH} deep")
        self._calling.append(routine.id)
        self.secrets += routine.inputs.secret_values(values)
        scope = Scope(values, self._budget)
        shared = [_resolved(routine.document, parameter) for parameter in routine.workflow.parameters]
        taken: set[str] = set()
        for step in routine.workflow.steps:
            self._within.append(f"step {shorten(step.step_id, 80)}")
            with within(self._within[-1]):
                taken |= self._step(routine, step, shared, scope)
            self._within.pop()
        if unused := [parameter.name for parameter in shared if parameter.name not in taken]:
            raise WorkflowError(f"no step takes the workflow's parameter {shorten(unused[0], 80)}; remove it")
        self._calling.pop()
        return _outputs(routine.workflow.outputs, scope)

    def _step(self, routine: Routine, step: WorkflowStep, shared: list[Parameter], scope: Scope) -> set[str]:
        """Adds the step's calls and outputs. Gives the names of the workflow's own parameters that it took."""
        own = [_resolved(routine.document, parameter) for parameter in step.parameters]
        # A copy of the steps, so that an output cannot refer to its own step or a later one.
        before, called = replace(scope, steps=dict(scope.steps)), None
        if step.workflow_id:
            callee = self._callee(step.workflow_id, routine.document)
            taken = [parameter for parameter in shared if parameter.name in callee.inputs.properties]
            called = self._workflow(callee, _passed(callee, [*taken, *own], before))
        else:
            sources = [source.name for source in routine.document.source_descriptions if source.type == "openapi"]
            operation = calls.find_operation(step, sources, self._catalog)
            taken = [parameter for parameter in shared if calls.location_of(parameter, operation)]
            if len(self.steps) >= limits.STEPS:
                raise WorkflowError(f"the plan would have more than {limits.STEPS} steps; split the routine")
            self.steps.append(calls.planned_call(step, operation, [*taken, *own], before))
            self.places.append(": ".join(self._within))
            self._sent = Sent(len(self.steps), {"location", "etag", *map(str.lower, operation.reply_headers)})
        # For a step that calls a workflow, the reply is that of the workflow's last call.
        after = replace(before, sent=self._sent, called=called)
        last, added = self.steps[-1], [criteria.planned(each, after) for each in step.success_criteria]
        self.steps[-1] = last.model_copy(update={"criteria": list(dict.fromkeys(last.criteria + added))})
        self._budget.spend([criterion.condition for criterion in added])
        scope.steps[step.step_id] = _outputs(step.outputs, after)
        return {parameter.name for parameter in taken}

    def _callee(self, name: str, document: Document) -> Routine:
        for source in document.source_descriptions:
            name = name.removeprefix(f"$sourceDescriptions.{source.name}.")
        if name not in self._routines:
            advice = suggestion(name, self._routines)
            raise WorkflowError(f"no workflow that loads from [routines] files is called {shorten(name, 80)}; {advice}")
        return self._routines[name]


def _resolved(document: Document, parameter: Parameter) -> Parameter:
    if parameter.reference:
        component: Parameter = document.component(parameter.reference, "parameters")
        overrides = "value" in parameter.model_fields_set
        parameter = component.model_copy(update={"value": parameter.value}) if overrides else component
    if not parameter.name or "value" not in parameter.model_fields_set:
        raise WorkflowError("each parameter needs a `name` and a `value`")
    return parameter


def _outputs(expressions: dict[str, str], scope: Scope) -> Outputs:
    return {name: functools.cache(functools.partial(scope.fill, text)) for name, text in expressions.items()}


def _passed(callee: Routine, parameters: list[Parameter], scope: Scope) -> dict[str, Any]:
    """The inputs of a workflow that a step calls."""
    properties = callee.inputs.properties
    filled = {parameter.name: scope.fill(parameter.value) for parameter in parameters}
    absent = {name: value for name, value in filled.items() if isinstance(value, Absent)}
    for name in absent.keys() & set(callee.inputs.required):
        raise absent[name].needed(f"$inputs.{name}")
    given = {name: conform(value, properties.get(name, {})) for name, value in filled.items() if name not in absent}
    try:
        check_json(unmark(given))
        return {name: Absent("") for name in properties} | absent | callee.inputs.complete(given)
    except StepError as error:
        raise WorkflowError(f"{callee.id}'s {error}") from None
    except ValueError as error:
        raise WorkflowError(f"a parameter {error}") from None
