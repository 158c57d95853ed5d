"""Every configured API, and the one gate through which a step becomes a call."""

import json
from collections.abc import Sequence

from sayso import limits
from sayso.config import Config
from sayso.config.apis import ApiConfig
from sayso.errors import StepError
from sayso.model.plans import Call
from sayso.model.steps import VALUE_FIELDS, Step
from sayso.openapi.check.checker import Checker
from sayso.openapi.hints import listed, quoted, suggestion
from sayso.openapi.load.api import load_api
from sayso.openapi.model import Api, Operation, WireRequest

_WRITTEN = ("method", "path", "description", *VALUE_FIELDS)


class Catalog:
    def __init__(self, configs: dict[str, ApiConfig]) -> None:
        self.apis: dict[str, Api] = {name: load_api(name, config) for name, config in configs.items()}
        self.operations = tuple(operation for api in self.apis.values() for operation in api.operations)
        self.warnings = tuple(warning for api in self.apis.values() for warning in api.warnings)
        self._checkers = {name: Checker(api, configs[name]) for name, api in self.apis.items()}

    def find(self, step: Step) -> Operation:
        return self._checker(step).router.find(step.method, step.path).operation

    def check(self, steps: Sequence[Step]) -> list[Call]:
        """The calls that the steps make. Checking their `as_step()` gives the same calls again."""
        if not steps:
            raise StepError("steps", "is empty; a plan needs at least one step")
        if len(steps) > limits.STEPS:
            raise StepError("steps", f"has {len(steps)} steps, and the limit is {limits.STEPS}; split the plan")
        _check_size(steps, _WRITTEN)
        calls = []
        for number, step in enumerate(steps, 1):
            try:
                calls.append(self._checker(step).check(step, number))
            except StepError as error:
                raise StepError(error.field, error.problem, number) from None
        # Calls are what is stored and published, and escaping can make them much larger than their steps.
        _check_size(calls, (*_WRITTEN, "target"))
        return calls

    def recheck(self, call: Call) -> Call:
        """Check a call whose references are filled in. Whatever still looks like one is data."""
        return self._checker(call).recheck(call)

    def request(self, call: Call) -> WireRequest:
        return self._checker(call).request(call)

    def _checker(self, step: Step) -> Checker:
        if step.api is None:
            if len(self._checkers) != 1:
                raise StepError("api", f"is required when several APIs are configured; use one of {listed(self.apis)}")
            return next(iter(self._checkers.values()))
        if step.api not in self._checkers:
            raise StepError("api", f"no API is called {quoted(step.api)}; {suggestion(step.api, self.apis)}")
        return self._checkers[step.api]


def load_catalog(config: Config) -> Catalog:
    """Raises ConfigError if an API cannot be loaded."""
    return Catalog(config.apis)


def _check_size(steps: Sequence[Step], fields: tuple[str, ...]) -> None:
    written = [[getattr(step, name) for name in fields] for step in steps]
    try:
        size = len(json.dumps(written, ensure_ascii=False, separators=(",", ":")).encode())
    except ValueError:
        raise StepError("steps", "holds a number too long to write; send it as a string") from None
    if size > limits.PLAN_BYTES:
        raise StepError("steps", f"takes {size:,} bytes, and the limit is {limits.PLAN_BYTES:,}; split the plan")
