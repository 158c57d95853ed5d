"""Checks steps against one API's document, and turns them into calls and requests."""

import functools
from typing import Any

from sayso.config.apis import ApiConfig
from sayso.errors import StepError
from sayso.model.plans import Call
from sayso.model.steps import VALUE_FIELDS, PlannedStep, Step, check_json
from sayso.openapi.check.routing import Router
from sayso.openapi.check.validation import Validator
from sayso.openapi.encode import wire
from sayso.openapi.encode.pending import Pending, holds_pending, mark_references, unmark
from sayso.openapi.hints import listed, quoted, suggestion
from sayso.openapi.model import Api, Body, Operation, Parameter, WireRequest
from sayso.openapi.paging import may_have_pages, picks_a_page
from sayso.openapi.reserved import Reserved
from sayso.openapi.shapes import choices_of, conform, types_of
from sayso.render.text import shorten

_EMPTY: tuple[Any, ...] = (None, [], {})
# What a planner or the approval service added to the step, and the call keeps.
_CARRIED = tuple(PlannedStep.model_fields.keys() - Step.model_fields.keys())


class Checker:
    def __init__(self, api: Api, config: ApiConfig) -> None:
        self._max_pages = config.max_pages
        self._reserved = Reserved(config, api.security_schemes)
        self._validator = Validator()
        self._paged = functools.cache(may_have_pages)
        self.router = Router(api, self._validator)

    def check(self, step: Step, number: int) -> Call:
        match = self.router.find(step.method, step.path)
        operation = match.operation
        if not operation.base_url:
            raise StepError("api", f"the document names no usable server; add base_url to [apis.{operation.api}]")
        given = {
            "path": _combined("path_params", match.path_params, step.path_params),
            "query": _combined("query", match.query, step.query),
            "header": step.headers,
        }
        values: dict[str, wire.Values] = {location: {} for location in given}
        for location, named in given.items():
            if not (declared := self._declared(operation, location, named)):
                continue
            values[location] = self._checked(
                {
                    parameter: mark_references(value, wire.field_of(parameter), number)
                    for parameter, value in declared.items()
                    if parameter.required or not self._says_nothing(parameter, value)
                }
            )
        body = self._check_body(operation, mark_references(step.body, "body", number))
        query = _by_name(values["query"])
        paged = self._paged(operation) and not picks_a_page(operation, query)
        return Call.model_construct(
            api=operation.api,
            method=operation.method,
            path=operation.path,
            description=step.description,
            path_params=_by_name(values["path"]),
            query=query,
            headers=_by_name(values["header"]),
            body=step.body if body else None,
            **{name: getattr(step, name) for name in _CARRIED if hasattr(step, name)},
            base_url=operation.base_url,
            target=self._target(operation, values),
            content_type=body.content_type if body else None,
            write=operation.write,
            max_pages=self._max_pages if paged else 1,
        )

    def recheck(self, call: Call) -> Call:
        operation = self._operation_of(call)
        for name in VALUE_FIELDS:
            try:
                check_json(getattr(call, name))
            except ValueError as error:
                raise StepError(name, str(error)) from None
        values = {
            location: self._checked(self._declared(operation, location, getattr(call, name)))
            for location, name in wire.FIELDS.items()
        }
        filled = {name: _by_name(values[location]) for location, name in wire.FIELDS.items()}
        content = call.body
        if body := _body_of(operation, call):
            if content is None:
                raise StepError("body", "is null, so there is nothing to send")
            if not self._validator.fits(content, body.schema):
                content = conform(content, body.schema)
                self._validator.check(content, body.schema, "body")
            wire.encode_body(body, content)
        return call.model_copy(update={**filled, "body": content, "target": self._target(operation, values)})

    def request(self, call: Call) -> WireRequest:
        operation = self._operation_of(call)
        if "{" in call.target:
            raise StepError("path", "still holds a reference, so it cannot be sent")
        headers = wire.header_texts(self._declared(operation, "header", call.headers))
        if operation.accept and "accept" not in map(str.lower, headers):
            headers["Accept"] = operation.accept
        content = None
        if body := _body_of(operation, call):
            headers["Content-Type"], content = wire.encode_body(body, call.body)
        return WireRequest(call.method, call.base_url + call.target, headers, content)

    def _operation_of(self, call: Call) -> Operation:
        operation = self.router.find(call.method, call.path).operation
        if operation.base_url != call.base_url:
            raise StepError("api", "its base URL has changed since the plan was made; make a new plan")
        return operation

    def _declared(self, operation: Operation, location: str, named: dict[str, Any]) -> wire.Values:
        """The values by their parameters. None may be unknown, and none that is required may be missing."""
        if not named and not operation.parameters:
            return {}
        fold = str.lower if location == "header" else str
        known = {fold(each.name): each for each in operation.parameters if each.location == location}
        values = {}
        for name, value in named.items():
            field = f"{wire.FIELDS[location]}.{shorten(name, 80)}"
            if (parameter := known.get(fold(name))) is None:
                raise StepError(field, self._reserved.reason(location, name) or _unknown(operation, location, name))
            if parameter in values:
                raise StepError(field, "is given twice")
            values[parameter] = value
        for parameter in known.values():
            if parameter.required and parameter not in values:
                choices = listed([quoted(choice) for choice in choices_of(parameter.schema)])
                raise StepError(
                    wire.field_of(parameter), f"is required; it takes {choices}" if choices else "is required"
                )
        return values

    def _says_nothing(self, parameter: Parameter, value: Any) -> bool:
        return parameter.style != "json" and value in _EMPTY and self._validator.fits(value, parameter.schema)

    def _checked(self, values: wire.Values) -> wire.Values:
        checked = {}
        for parameter, value in values.items():
            if parameter.style != "json":
                # A filter that an empty reply filled in must not vanish, or the call would reach everything.
                if value in _EMPTY:
                    raise StepError(wire.field_of(parameter), f"needs a value, not {quoted(value)}")
                if not isinstance(value, dict | list | Pending) and types_of(parameter.schema) - {"null"} == {"array"}:
                    value = [value]
                value = conform(value, parameter.schema)
            self._validator.check(value, parameter.schema, wire.field_of(parameter))
            checked[parameter] = value
        return checked

    def _check_body(self, operation: Operation, value: Any) -> Body | None:
        """How the body is sent, or None if there is none."""
        body = operation.patch if operation.patch and isinstance(value, list) else operation.body
        if body is None:
            if value not in (None, {}):
                raise StepError("body", f"{operation.method} {operation.path} takes no body; leave it out")
            return None
        if value is None:
            if body.required:
                if "object" in types_of(body.schema):
                    self._validator.check({}, body.schema, "body")
                raise StepError("body", "is required")
            return None
        self._validator.check(value, body.schema, "body")
        wire.encode_body(body, value)
        return body

    def _target(self, operation: Operation, values: dict[str, wire.Values]) -> str:
        """Also refuses the values that could not be written as they are."""
        wire.header_texts(values["header"])
        texts = wire.path_texts(values["path"])
        segments = wire.path_segments(self.router.templates[operation], texts)
        entries = wire.query_entries(operation, values["query"], texts, self._reserved)
        target = wire.target(segments, entries)
        settled = not holds_pending(list(values["path"].values()))
        if settled and (rival := self.router.rival(operation, segments, [e for e in entries if "{" not in e])):
            raise StepError(
                self._field_to_blame(operation, rival),
                f"would make this a call to {rival.method} {rival.path}; use that operation, or another value",
            )
        return target

    def _field_to_blame(self, operation: Operation, rival: Operation) -> str:
        own, other = self.router.templates[operation], self.router.templates[rival]
        differing = zip(own.segments, own.rank, other.rank, strict=True)
        return next((f"path_params.{parts[1]}" for parts, a, b in differing if a != b and len(parts) > 1), "query")


def _combined(field: str, from_path: dict[str, Any], given: dict[str, Any]) -> dict[str, Any]:
    for name in from_path.keys() & given.keys():
        if str(from_path[name]) != str(given[name]):
            raise StepError(f"{field}.{name}", f"differs from {quoted(from_path[name])} in the path; give it once")
    return from_path | given


def _by_name(values: wire.Values) -> dict[str, Any]:
    return {parameter.name: unmark(value) for parameter, value in values.items()}


def _body_of(operation: Operation, call: Call) -> Body | None:
    for body in (operation.body, operation.patch):
        if body and body.content_type == call.content_type:
            return body
    if call.content_type or call.body is not None:
        raise StepError("body", "no longer fits the API's document; make a new plan")
    return None


def _unknown(operation: Operation, location: str, name: str) -> str:
    elsewhere = [wire.FIELDS[each.location] for each in operation.parameters if each.name == name]
    names = [each.name for each in operation.parameters if each.location == location]
    advice = f"it belongs in {elsewhere[0]}" if elsewhere else suggestion(name, names)
    return f"is not a {location} parameter of {operation.method} {operation.path}; {advice}"
