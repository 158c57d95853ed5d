"""Finds the operation that a step's path names, whether it is the document's template or a concrete path."""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import unquote, urlsplit

from sayso.errors import StepError
from sayso.model.steps import check_json
from sayso.openapi.check.validation import Validator
from sayso.openapi.encode import styles
from sayso.openapi.hints import listed, nearest
from sayso.openapi.model import Api, Operation
from sayso.openapi.shapes import conform
from sayso.openapi.templates import VARIABLE, Template
from sayso.render.text import shorten

_LONGEST_PATH = 8192
_LAST_ADVICE = "; `sayso operations` lists them, and a / inside a value is written %2F"
_DEEP_NAME = re.compile(r"([^\[\]]+)\[([^\[\]]+)\]")


@dataclass(frozen=True)
class Match:
    """An operation, and the values that a concrete path spelt out for it."""

    operation: Operation
    path_params: dict[str, Any] = field(default_factory=dict)
    query: dict[str, Any] = field(default_factory=dict)


class Router:
    def __init__(self, api: Api, validator: Validator) -> None:
        self._api = api
        self._validator = validator
        self._exact = {(operation.method, operation.path): operation for operation in api.operations}
        self.templates = {
            operation: Template(operation.path, [each.name for each in operation.parameters if each.spans_segments])
            for operation in api.operations
        }
        # By method and number of segments, which is None for a template that fits paths of several lengths.
        self._by_shape: dict[tuple[str, int | None], list[Operation]] = defaultdict(list)
        for operation, template in self.templates.items():
            self._by_shape[operation.method, None if template.spanning else len(template.texts)].append(operation)
        self._rivals: dict[tuple[Operation, int], list[Operation]] = {}

    def find(self, method: str, path: str) -> Match:
        if operation := self._exact.get((method, path)):
            return Match(operation)
        if len(path) > _LONGEST_PATH:
            raise StepError("path", "is too long; write the document's template, and give the values as parameters")
        if not path.startswith("/") or path.startswith("//"):
            raise StepError("path", f"must start with one /, and a step cannot name a host{self._advice(method, path)}")
        matches = self._matches(method, path)
        if not matches:
            # Without the query, which may hold a secret.
            missing = f"{self._api.name} has no operation {shorten(method, 20)} {shorten(path.partition('?')[0], 200)}"
            raise StepError("path", missing + (self._advice(method, path) or _LAST_ADVICE))
        # If the values fit none of them, the refusal that follows should speak of the most specific.
        fitting = [match for match in matches if self._fits(match)] or matches[:1]
        equals = [match for match in fitting if self._rank(match.operation) == self._rank(fitting[0].operation)]
        equals = [match for match in equals if "#" not in match.operation.path] or equals
        if len(equals) > 1:
            paths = listed([match.operation.path for match in equals])
            raise StepError("path", f"fits several operations; write the one that you mean: {paths}")
        return equals[0]

    def rival(self, operation: Operation, segments: list[str], entries: list[str]) -> Operation | None:
        """The more specific operation that a server would give this request to, if there is one."""
        key = operation, len(segments)
        if key not in self._rivals:
            template, rank = self.templates[operation], self._rank(operation)
            self._rivals[key] = [
                other
                for other in self._candidates(operation.method, len(segments))
                if template.may_overlap(self.templates[other])
                and self._rank(other) > rank
                and other.base_url == operation.base_url
            ]
        for other in self._rivals[key]:
            if (match := self._match(other, segments, entries)) and self._fits(match):
                return other
        return None

    def _candidates(self, method: str, segments: int) -> list[Operation]:
        """The most specific first."""
        found = [*self._by_shape.get((method, segments), ()), *self._by_shape.get((method, None), ())]
        return sorted(found, key=self._rank, reverse=True)

    def _rank(self, operation: Operation) -> tuple[list[tuple[bool, int, bool]], int]:
        return self.templates[operation].rank, len(operation.fixed_query)

    def _matches(self, method: str, target: str) -> list[Match]:
        sent, mark, suffix = target.partition("#")
        path, _, query = sent.partition("?")
        segments, entries = path[1:].split("/"), [entry for entry in query.replace("+", "%20").split("&") if entry]
        candidates = [each for each in self._candidates(method, len(segments)) if each.path.endswith(mark + suffix)]
        return [match for operation in candidates if (match := self._match(operation, segments, entries))]

    def _match(self, operation: Operation, segments: list[str], entries: list[str]) -> Match | None:
        texts = self.templates[operation].match(segments)
        if texts is None:
            return None
        given: dict[str, list[str]] = defaultdict(list)
        for entry in entries:
            name, _, text = entry.partition("=")
            given[unquote(name)].append(text)
        for entry in operation.fixed_query:
            name, _, text = entry.partition("=")
            values = given.pop(unquote(name), [])
            if len(values) == 1 and (variable := VARIABLE.fullmatch(text)):
                texts[variable[1]] = values[0]
            elif [unquote(value) for value in values] != [unquote(text)]:
                return None
        path_params = _read(operation, "path", {name: [text] for name, text in texts.items()})
        return Match(operation, path_params, _read(operation, "query", given))

    def _fits(self, match: Match) -> bool:
        return all(
            self._validator.fits(match.path_params[parameter.name], parameter.schema)
            for parameter in match.operation.parameters
            if parameter.location == "path" and parameter.name in match.path_params
        )

    def _advice(self, method: str, path: str) -> str:
        methods = dict.fromkeys(operation.method for operation in self._api.operations)
        if path.startswith("/") and (others := [other for other in methods if self._matches(other, path)]):
            return f"; that path takes {listed(others)}"
        bases = {urlsplit(operation.base_url).path for operation in self._api.operations}
        bare = re.sub(r"^(\w+:)?//[^/]*|^(?!/)", "/", path).replace("//", "/")
        for guess in (bare, bare.rstrip("/"), f"{bare}/", *(bare.removeprefix(base) for base in sorted(bases))):
            if guess != path and guess.startswith("/") and (found := self._matches(method, guess)):
                return f"; did you mean {method} {found[0].operation.path}?"
        close = nearest(f"{method} {bare}", [" ".join(route) for route in self._exact], most=3)
        spans = any(route.endswith("}") and bare.count("/") > route.count("/") for route in close)
        slashes = " A / inside a value is written %2F" if spans else ""
        return f"; did you mean {' or '.join(close)}?{slashes}" if close else ""


def _read(operation: Operation, location: str, given: dict[str, list[str]]) -> dict[str, Any]:
    parameters = {parameter.name: parameter for parameter in operation.parameters if parameter.location == location}
    values: dict[str, Any] = {}
    for name, texts in given.items():
        deep = _DEEP_NAME.fullmatch(name)
        try:
            if name in parameters:
                values[name] = conform(styles.read_value(parameters[name], texts), parameters[name].schema)
            elif deep and deep[1] in parameters and deep[1] not in given and len(texts) == 1:
                values.setdefault(deep[1], {})[deep[2]] = unquote(texts[0], errors="strict")
            else:
                values[name] = unquote(texts[0])
            check_json(values.get(name))
        except (ValueError, RecursionError):
            raise StepError(
                "path", f"the value of {shorten(name, 80)} cannot be read; give it as a parameter"
            ) from None
    return values
