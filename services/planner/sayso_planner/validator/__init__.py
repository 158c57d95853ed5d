"""What every planner's draft must pass. It trusts no planner: each value's source is found here, or the draft fails."""

from collections.abc import Sequence

from sayso.config import Config
from sayso.contracts.planning import Ask, Draft
from sayso.errors import StepError
from sayso.model.steps import Route, Step
from sayso.openapi import Catalog
from sayso_planner.interface import Lookup
from sayso_planner.validator.sources import Evidence, UnsourcedError

__all__ = ["UnsourcedError", "validate"]


def validate(draft: Draft, ask: Ask, lookups: Sequence[Lookup], catalog: Catalog, config: Config) -> Draft:
    """The draft with its steps normalised and a source on every value. Raises StepError."""
    if draft.kind != "plan":
        return draft.model_copy(update={"steps": [], "next": []})
    calls = catalog.check(draft.steps)
    for number, call in enumerate(calls, 1):
        if call.write and draft.phase == "resolution":
            problem = f"{call.method} {call.path} is a write, and a resolution plan holds only lookups"
            raise StepError("method", problem, number)
    routes = [_known(route, catalog) for route in draft.next]
    steps = [call.as_step() for call in calls]
    evidence = Evidence(steps, ask, lookups, catalog, config)
    sourced = [evidence.sourced(step, number) for number, step in enumerate(steps, 1)]
    return draft.model_copy(update={"steps": sourced, "next": routes})


def _known(route: Route, catalog: Catalog) -> Route:
    try:
        operation = catalog.find(Step(api=route.api, method=route.method, path=route.path))
    except (StepError, ValueError):
        raise StepError("next", f"{route.method} {route.path} is not an operation of {route.api}") from None
    return Route(api=operation.api, method=operation.method, path=operation.path)
